"""The stage that reads: texts as callers pass them, and as documents of turns, sections and sentences."""
