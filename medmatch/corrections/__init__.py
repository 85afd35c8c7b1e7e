"""A reviewer's verdicts: the sheet that holds them, and the rulings and examples that they become."""

from medmatch.corrections.rules import Corrections
from medmatch.corrections.sheet import Correction, read_corrections

__all__ = ["Correction", "Corrections", "read_corrections"]
