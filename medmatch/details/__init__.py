"""The stage that reads what a text says about each mention: a dose, a result, a side, a duration."""

from medmatch.details.model import Kind, Qualified
from medmatch.details.reader import DetailReader

__all__ = ["DetailReader", "Kind", "Qualified"]
