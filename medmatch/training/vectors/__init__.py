"""The recipe behind `medmatch train vectors`."""

from medmatch.training.vectors.recipe import train_vectors

__all__ = ["train_vectors"]
