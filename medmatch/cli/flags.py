"""Flags that several commands share."""

from __future__ import annotations

import argparse
from typing import Any

from medmatch.errors import InputError
from medmatch.terminology import SynonymFile, Terminologies, TerminologyFile
from medmatch.terminology.abbreviations import read_abbreviations
from medmatch.terminology.file import BUILT_IN
from medmatch.terminology.model import as_tuple

# The flags that change a terminology. Each takes several values, and may be repeated.
CHANGES = (
    ("--synonyms", "FILE", "further names: a table of id and term, a translation, or ICD-10-CM's index"),
    ("--under", "ID", "keep only these terms and those below them"),
    ("--terms-language", "CODE", "in SNOMED CT, UMLS, Athena or FHIR, the languages to read (default: en)"),
    ("--terms-vocabulary", "NAME", "UMLS's sources or Athena's vocabularies to read, such as MSH or SNOMED"),
    ("--terms-domain", "NAME", "the slots to keep, such as Athena's Condition or SNOMED CT's disorder"),
)
LAYOUT = {
    "--term-column": "its column with the terms",
    "--term-id-column": "its column with their ids",
    "--terms-sheet": "its sheet",
    "--terms-encoding": "its encoding",
}
SYNONYMS_LAYOUT = {"--synonyms-sheet": "the sheet with the synonyms", "--synonyms-encoding": "their encoding"}
ORDER = "With several --terms, put each one's flags right after it."


def add_layout_flags(parser: argparse.ArgumentParser, *roles: str) -> None:
    group = parser.add_argument_group("if the input's layout is not recognised")
    for role in roles:
        flag = f"--{role.replace('_', '-')}-column"
        group.add_argument(flag, metavar="NAME", help=f"the column with the {role}")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gb18030 or cp1252")


class _InOrder(argparse.Action):
    """Keeps the flags about terminologies in their order, since each belongs to the `--terms` before it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        namespace.terms_flags = [*namespace.terms_flags, (self.option_strings[0], values)]


def add_terms_flags(parser: argparse.ArgumentParser, default: str) -> None:
    in_order: dict[str, Any] = {"action": _InOrder, "dest": "terms_flags", "default": []}
    help = f"the terminology (default: {default}). Repeat it for several, each followed by its own flags"
    parser.add_argument("--terms", metavar="|".join(["FILE", *BUILT_IN]), help=help, **in_order)
    group = parser.add_argument_group("to add to the terminology, or use a part of it")
    for flag, metavar, help in CHANGES:
        group.add_argument(flag, nargs="+", metavar=metavar, help=help, **in_order)
    help = "the code system of a table's ids, for results"
    group.add_argument("--terms-system", metavar="URI", help=help, **in_order)
    group = parser.add_argument_group("if the terminology's layout is not recognised")
    for flag, help in (LAYOUT | SYNONYMS_LAYOUT).items():
        group.add_argument(flag, metavar="NAME", help=help, **in_order)


def terms_of(flags: argparse.Namespace) -> TerminologyFile | Terminologies | None:
    """With one `--terms`, its flags may stand anywhere. With several, each has those that follow it."""
    groups = _grouped(flags.terms_flags)
    if len(groups) > 1:
        return Terminologies.of([_one_of_several(group) for group in groups])
    (group,) = groups
    if "--terms" in group:
        return _terminology_file(group)
    if flag := next((flag for flag in group if flag not in LAYOUT | SYNONYMS_LAYOUT), None):
        raise InputError(f"{flag} goes with --terms. Pass that too: a file, {' or '.join(BUILT_IN)}.")
    return None


def files_of(flags: argparse.Namespace) -> list[str]:
    """Return the terminologies and the files of synonyms that were named."""
    named = (
        values for flag, values in vars(flags).get("terms_flags", ()) if flag in ("--terms", "--synonyms")
    )
    return [name for values in named for name in as_tuple(values)]


def _grouped(given: list[tuple[str, Any]]) -> list[dict[str, Any]]:
    are_several = sum(flag == "--terms" for flag, _ in given) > 1
    if are_several and given[0][0] != "--terms":
        raise InputError(f"{given[0][0]} stands before any --terms. {ORDER}")
    groups: list[dict[str, Any]] = [{}]
    for flag, values in given:
        if flag == "--terms" and flag in groups[-1]:
            groups.append({})
        groups[-1][flag] = [*groups[-1].get(flag, ()), *values] if isinstance(values, list) else values
    return groups


def _one_of_several(group: dict[str, Any]) -> TerminologyFile:
    file = _terminology_file(group)
    unused = [*(LAYOUT if file.built_in else ()), *(() if file.synonyms else SYNONYMS_LAYOUT)]
    if flag := next((flag for flag in unused if flag in group), None):
        raise InputError(f"{flag} does not apply to --terms {file.name}. {ORDER}")
    file.advice = f"The flag follows --terms {file.name}. {ORDER}"
    return file


def _terminology_file(group: dict[str, Any]) -> TerminologyFile:
    sheet, encoding = map(group.get, SYNONYMS_LAYOUT)
    return TerminologyFile(
        group["--terms"],
        term_column=group.get("--term-column"),
        id_column=group.get("--term-id-column"),
        sheet=group.get("--terms-sheet"),
        encoding=group.get("--terms-encoding"),
        synonyms=[SynonymFile(path, sheet, encoding) for path in group.get("--synonyms", ())],
        under=group.get("--under"),
        language=group.get("--terms-language"),
        vocabulary=group.get("--terms-vocabulary"),
        domain=group.get("--terms-domain"),
        system=group.get("--terms-system"),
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


def add_ranges_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ranges", nargs="+", default=[], metavar="FILE", help="your tests' ranges, in TOML")


def reading_of(flags: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of a detector or a linker that `add_reading_flags` stands for."""
    from medmatch.corrections import read_corrections

    return {
        "abbreviations": read_abbreviations(flags.abbreviations) if flags.abbreviations else None,
        "context_rules": flags.context_rules,
        "roll_up": flags.roll_up,
        "corrections": read_corrections(flags.corrections),
    }
