"""Texts as callers pass them, and as documents of turns, sentences and words."""
