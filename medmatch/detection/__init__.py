"""Finds the terms that a text expresses, with or without a trained model."""
