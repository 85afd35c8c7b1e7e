"""Terminologies, and the files that they come from."""

from medmatch.terminology.file import TerminologyFile
from medmatch.terminology.icd10cm_codes import warn_if_ended
from medmatch.terminology.loading import load_terminology, terminology_source
from medmatch.terminology.model import ICD10CM, Term, Terminology, normalise
from medmatch.terminology.roll_up import RollUp
from medmatch.terminology.several import Terminologies
from medmatch.terminology.synonyms import SynonymFile

__all__ = [
    "ICD10CM",
    "RollUp",
    "SynonymFile",
    "Term",
    "Terminologies",
    "Terminology",
    "TerminologyFile",
    "load_terminology",
    "normalise",
    "terminology_source",
    "warn_if_ended",
]
