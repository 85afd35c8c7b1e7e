"""The stage that proposes: words and term vectors pair spans of a text with names that they may express."""
