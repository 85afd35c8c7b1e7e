"""Reads tests' results, and gives the finding that a result is: "sodium 121" is hyponatremia."""
