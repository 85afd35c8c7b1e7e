"""Reads how each medicine is taken, and whether it is: "stopped ramipril 5 mg od"."""

from medmatch.details.medicines.reader import read_medicines

__all__ = ["read_medicines"]
