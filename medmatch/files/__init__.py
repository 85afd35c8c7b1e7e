"""Users' files: one reader for every form they come in, and writers that lose nothing."""
