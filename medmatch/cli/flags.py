"""Flags that several commands share."""

from __future__ import annotations

import argparse

from medmatch.terminology import TerminologyFile


def add_layout_flags(parser: argparse.ArgumentParser, *roles: str) -> None:
    group = parser.add_argument_group("if the input's layout is not recognised")
    for role in roles:
        names = f"--{role.replace('_', '-')}-column", f"--{role}_column"
        group.add_argument(*names, metavar="NAME", help=f"the column with the {role}")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030 or cp1252")


def add_terms_flags(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--terms", metavar="FILE|hpo|icd10cm", help=f"the terminology (default: {default})")
    group = parser.add_argument_group("if the terminology's layout is not recognised")
    group.add_argument("--term-column", metavar="NAME", help="its column with the terms")
    group.add_argument("--term-id-column", metavar="NAME", help="its column with their ids")
    group.add_argument("--terms-sheet", metavar="NAME", help="its sheet")
    group.add_argument("--terms-encoding", metavar="NAME", help="its encoding")


def terms_of(flags: argparse.Namespace) -> TerminologyFile | None:
    if flags.terms is None:
        return None
    return TerminologyFile(
        flags.terms,
        term_column=flags.term_column,
        id_column=flags.term_id_column,
        sheet=flags.terms_sheet,
        encoding=flags.terms_encoding,
    )
