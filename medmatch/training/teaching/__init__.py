"""`medmatch teach`: a TSPMN learns from the detector that needs no labels, and then from any labels."""

from medmatch.training.teaching.recipe import teach

__all__ = ["teach"]
