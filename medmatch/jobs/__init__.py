"""Detect, match and link as jobs over rows, and the one runner that the command, page and evaluation use."""
