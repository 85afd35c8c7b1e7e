"""Reads tests' results, and gives the finding that a result is: "sodium 121" is hyponatremia."""

from medmatch.details.values.ranges import Ranges
from medmatch.details.values.reader import ValueReader

__all__ = ["Ranges", "ValueReader"]
