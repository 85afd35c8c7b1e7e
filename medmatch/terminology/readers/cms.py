"""CMS's yearly files of ICD-10-CM: the order file, and the codes file, which has no headings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import PurePath

from rapidfuzz.distance import Prefix

from dataset_scripts.terminologies import packaged, read_tabular
from medmatch.errors import InputError
from medmatch.files.source import Source
from medmatch.terminology.icd10cm_codes import stem_of, with_point
from medmatch.terminology.model import ICD10CM, Term, Terminology
from medmatch.terminology.release import Release, opening
from medmatch.terminology.selection import Selection

ORDER = r"icd10cm[-_]order(?!.*addenda).*\.txt"
FILES = (ORDER,)
OPENINGS: dict[bytes, str] = {}  # either file is read by itself
CODE = r"(?P<code>[A-Z](?:\d[\dA-Z]|A\d)[\dA-Z]{0,4})"
ORDER_LINE = re.compile(
    rf"\d{{5}} (?=.{{7}} [01] ){CODE} +(?P<billable>[01]) .{{60}} (?P<title>\S.*)", re.ASCII
)
CODES_LINE = re.compile(rf"(?=.{{7}} \S){CODE} +(?P<title>\S.*)", re.ASCII)
ENCOUNTER = re.compile(r", (?:initial encounter|subsequent encounter|sequela)")
LINES_TO_TELL = 3  # one or two lines of a user's list may fit the columns by chance


def recognises(source: Source) -> bool:
    if not re.match(rb"\d{5} [A-Z]|[A-Z][\dA-Z]{2,6} ", opening(source)):
        return False
    lines = list(islice(filter(None, map(_plain, source.lines())), LINES_TO_TELL))
    is_evident = year_of(source.name) or len(lines) == LINES_TO_TELL or "  " in "".join(lines)
    return bool(ORDER_LINE.fullmatch(lines[0]) or (is_evident and all(map(CODES_LINE.fullmatch, lines))))


def _plain(line: str) -> str:
    return line.replace("\N{NO-BREAK SPACE}", " ").strip()


def year_of(file: str) -> str | None:
    """Return the release's year, which only the file's name gives."""
    year = re.search(r"(?<!\d)20\d\d(?!\d)", PurePath(file).name)
    return year[0] if year else None


def read(release: Release, selection: Selection) -> Terminology:
    """Return the order file's terms, from the zip file that CMS publishes or from its folder."""
    file = release.file(ORDER) or ""
    return selection.of_slots(read_lines(release.lines(file), release.where(file)))


def read_lines(lines: Iterable[str], file: str) -> Terminology:
    listed = list(_listed(lines, file))
    if all(term.billable for term in listed):
        listed = sorted([*listed, *_stems(listed)], key=lambda term: term.id)
    headings = {term.id for term in listed if not term.billable}
    terms = (replace(term, parents=_parents(term.id, headings)) for term in listed)
    return Terminology(_with_tabular_notes(terms), ICD10CM, year_of(file))


def _listed(lines: Iterable[str], file: str) -> Iterator[Term]:
    for number, line in enumerate(map(_plain, lines), 1):
        if found := ORDER_LINE.fullmatch(line) or CODES_LINE.fullmatch(line):
            is_billable = found.groupdict().get("billable") != "0"
            yield Term(with_point(found["code"]), found["title"], billable=is_billable)
        elif line:
            raise InputError(
                f"{file}, line {number}: not in the columns of CMS's ICD-10-CM files, as the lines above "
                "are. Pass the file as published, or a table with the columns id and term."
            )


def _stems(terms: Iterable[Term]) -> Iterator[Term]:
    """Yield the headings that seventh characters extend, since it is their titles that people say."""
    titles = defaultdict(list)
    for term in terms:
        if stem := stem_of(term.id):
            titles[stem].append(term.term)
    for stem, extended in titles.items():
        if shared := _shared_title(extended):
            yield Term(stem, shared, billable=False)


def _shared_title(titles: list[str]) -> str:
    """
    >>> _shared_title(["Sprain, sequela"]), _shared_title(["Glaucoma, mild stage", "Glaucoma, severe stage"])
    ('Sprain', 'Glaucoma')
    """
    if encounter := ENCOUNTER.search(titles[0]):
        return titles[0][: encounter.start()]
    length = min(Prefix.similarity(titles[0], title) for title in titles)
    return titles[0][:length].rpartition(", ")[0]


def _parents(code: str, headings: Container[str]) -> tuple[str, ...]:
    """Return the longest heading that a code begins with, if there is any."""
    beginnings = (code[:end] for end in range(len(stem_of(code) or code[:-1]), 2, -1))
    return tuple(islice((beginning for beginning in beginnings if beginning in headings), 1))


def _with_tabular_notes(terms: Iterable[Term]) -> Iterator[Term]:
    """Add what these files lack from the built-in release: chapters, and unchanged codes' inclusion terms."""
    tabular = {entry["id"]: entry for entry in read_tabular(packaged("icd10cm"), seventh_characters=False)}
    for term in terms:
        entry = tabular.get(term.id, {})
        synonyms = entry["synonyms"] if entry.get("term") == term.term else ()
        yield replace(term, slot=tabular.get(term.id[:3], {}).get("slot"), synonyms=tuple(synonyms))
