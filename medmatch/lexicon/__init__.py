"""A terminology as words: its names with the built-in wordings, and what a text's words mean in it."""
