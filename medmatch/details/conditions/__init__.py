"""Reads the details of each symptom or disease: "3 days of severe left-sided headache, now easing"."""

from medmatch.details.conditions.reader import read_conditions

__all__ = ["read_conditions"]
