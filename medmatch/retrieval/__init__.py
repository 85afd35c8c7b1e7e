"""Finds the terms closest to a phrase, by sentence embeddings and character n-grams."""
