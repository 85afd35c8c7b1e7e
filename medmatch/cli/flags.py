"""Flags that several commands share."""

from __future__ import annotations

import argparse
from typing import Any

from medmatch.errors import InputError
from medmatch.terminology import SynonymFile, TerminologyFile
from medmatch.terminology.abbreviations import read_abbreviations

# The flags that change a terminology. Each takes several values, and may be repeated.
CHANGES = (
    ("--synonyms", "FILE", "further names: a table of id and term, a translation, or ICD-10-CM's index"),
    ("--under", "ID", "keep only these terms and those below them"),
    ("--terms-language", "CODE", "in SNOMED CT, UMLS, Athena or FHIR, the languages to read (default: en)"),
    ("--terms-vocabulary", "NAME", "UMLS's sources or Athena's vocabularies to read, such as MSH or SNOMED"),
    ("--terms-domain", "NAME", "the slots to keep, such as Athena's Condition or SNOMED CT's disorder"),
)


def add_layout_flags(parser: argparse.ArgumentParser, *roles: str) -> None:
    group = parser.add_argument_group("if the input's layout is not recognised")
    for role in roles:
        flag = f"--{role.replace('_', '-')}-column"
        group.add_argument(flag, metavar="NAME", help=f"the column with the {role}")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030 or cp1252")


def add_terms_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--terms", metavar="FILE|hpo|icd10cm", help=f"the terminology (default: {default})")
    group = parser.add_argument_group("to add to the terminology, or use a part of it")
    for flag, metavar, help in CHANGES:
        group.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=help)
    group.add_argument("--terms-system", metavar="URI", help="the code system of a table's ids, for results")
    group = parser.add_argument_group("if the terminology's layout is not recognised")
    group.add_argument("--term-column", metavar="NAME", help="its column with the terms")
    group.add_argument("--term-id-column", metavar="NAME", help="its column with their ids")
    group.add_argument("--terms-sheet", metavar="NAME", help="its sheet")
    group.add_argument("--terms-encoding", metavar="NAME", help="its encoding")
    group.add_argument("--synonyms-sheet", metavar="NAME", help="the sheet with the synonyms")
    group.add_argument("--synonyms-encoding", metavar="NAME", help="their encoding")


def terms_of(flags: argparse.Namespace) -> TerminologyFile | None:
    if flags.terms is None:
        for flag in (*(flag for flag, _, _ in CHANGES), "--terms-system"):
            if getattr(flags, flag.removeprefix("--").replace("-", "_")):
                raise InputError(f"{flag} goes with --terms. Pass that too: a file, hpo or icd10cm.")
        return None
    return TerminologyFile(
        flags.terms,
        term_column=flags.term_column,
        id_column=flags.term_id_column,
        sheet=flags.terms_sheet,
        encoding=flags.terms_encoding,
        synonyms=[
            SynonymFile(path, flags.synonyms_sheet, flags.synonyms_encoding) for path in flags.synonyms
        ],
        under=flags.under,
        language=flags.terms_language,
        vocabulary=flags.terms_vocabulary,
        domain=flags.terms_domain,
        system=flags.terms_system,
    )


def add_corrections_flag(parser: argparse.ArgumentParser, help: str = "reviewed sheets of findings") -> None:
    parser.add_argument("--corrections", nargs="+", action="extend", default=[], metavar="FILE", help=help)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--abbreviations", metavar="FILE", help="a table of short and long forms")
    parser.add_argument(
        "--context-rules", nargs="+", default=[], metavar="FILE", help="further cues and headings, in TOML"
    )
    parser.add_argument("--roll-up", nargs="+", default=[], metavar="ID", help="also report these ancestors")
    add_corrections_flag(parser)


def reading_of(flags: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of a detector or a linker that `add_reading_flags` stands for."""
    from medmatch.corrections import read_corrections

    return {
        "abbreviations": read_abbreviations(flags.abbreviations) if flags.abbreviations else None,
        "context_rules": flags.context_rules,
        "roll_up": flags.roll_up,
        "corrections": read_corrections(flags.corrections),
    }
