"""Terminologies, and the files that they come from."""

from medmatch.terminology.loading import TerminologyFile, load_terminology
from medmatch.terminology.model import Term, Terminology, normalise

__all__ = ["Term", "Terminology", "TerminologyFile", "load_terminology", "normalise"]
