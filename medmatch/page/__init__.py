"""The page that `medmatch demo` serves."""
