"""Aligns the words of a terminology's names with the words of a text."""
