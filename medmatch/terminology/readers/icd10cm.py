"""ICD-10-CM's tabular list, in the publisher's XML."""

from __future__ import annotations

import re
from xml.etree.ElementTree import ParseError

from dataset_scripts.terminologies import read_tabular
from medmatch.files.source import Source
from medmatch.terminology.model import ICD10CM, Term, Terminology
from medmatch.terminology.readers import icd10cm_index
from medmatch.terminology.release import opening


def recognises(source: Source) -> bool:
    return source.suffix == ".xml" or opening(source).startswith((b"<?xml", b"<ICD10CM"))


def read(source: Source) -> Terminology:
    if b"<ICD10CM.index" in source.head:
        raise ValueError(icd10cm_index.NO_TERMINOLOGY)
    version = re.search(rb"<version>\s*([\w.-]+)", source.head)
    try:
        with source.binary() as file:
            terms = list(map(Term.from_dict, read_tabular(file)))
    except ParseError as error:
        raise ValueError(f"not valid XML ({error}). Pass ICD-10-CM's tabular file.") from error
    if not terms:
        raise ValueError("the only XML that is read is ICD-10-CM's tabular file. Pass JSON, OBO or a table.")
    return Terminology(terms, ICD10CM, version[1].decode() if version else None)
