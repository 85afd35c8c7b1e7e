"""The UMLS Metathesaurus. A term is a CUI of MRCONSO, and its slot is a semantic type from MRSTY."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from dataset_scripts.terminologies import former_ids
from medmatch.errors import InputError
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import Release
from medmatch.terminology.selection import Selection

SYSTEM = "http://terminology.hl7.org/CodeSystem/umls"
NAMES = "MRCONSO.RRF"
TYPES = "MRSTY.RRF"
RETIRED = "MRCUI.RRF"
ABOUT = "release.dat"
FILES = (NAMES, TYPES, RETIRED, ABOUT)
OPENINGS = {
    rb"CL?\d{6,7}\|[A-Z]{3}\|[PS]\|": NAMES,
    rb"C\d{7}\|T\d{3}\|": TYPES,
}
WIDTHS = {NAMES: 18, TYPES: 4, RETIRED: 6}  # the fields that a line must have


def read(release: Release, selection: Selection) -> Terminology:
    if not release.file(NAMES):
        raise InputError(f"{release.name}: UMLS is read from {NAMES}. Pass that, or its folder.")
    slots = _slots(release, selection)
    language = selection.language()
    vocabulary = selection.vocabulary()
    names: dict[str, list[str]] = defaultdict(list)
    codes: dict[str, dict[str, None]] = defaultdict(dict)
    has_preferred = set()
    for fields in _rows(release, NAMES):
        cui, lat, term_status, _, string_type, _, is_preferred = fields[:7]
        source, _, code, name, _, suppress = fields[11:17]
        is_chosen = all([language(lat), vocabulary(source), cui in slots or not selection.domains])
        if not is_chosen or suppress != "N" or not name:
            continue
        if code not in ("", "NOCODE"):
            codes[cui][f"{source}:{code}"] = None
        if (term_status, string_type, is_preferred) == ("P", "PF", "Y") and cui not in has_preferred:
            has_preferred.add(cui)
            names[cui].insert(0, name)
        else:
            names[cui].append(name)
    language.check()
    vocabulary.check()
    merged = {fields[0]: fields[5] for fields in _rows(release, RETIRED) if fields[2] == "SY"}
    former = former_ids(merged, names)
    terms = (
        Term(
            cui,
            name,
            slots.get(cui),
            tuple(synonyms),
            former_ids=tuple(former.get(cui, ())),
            source_codes=tuple(codes[cui]),
        )
        for cui, (name, *synonyms) in names.items()
    )
    return Terminology(terms, SYSTEM, _version(release))


def _rows(release: Release, kind: str) -> Iterator[list[str]]:
    return release.fields(kind, "|", WIDTHS[kind])


def _slots(release: Release, selection: Selection) -> dict[str, str]:
    """Return each concept's first semantic type among those that were asked for, by name or by TUI."""
    if selection.domains and not release.file(TYPES):
        raise InputError(f"--terms-domain needs the semantic types. Put {TYPES} beside {NAMES}.")
    domain = selection.domain()
    slots: dict[str, str] = {}
    for cui, tui, _, name, *_ in _rows(release, TYPES):
        if domain(name, tui):
            slots.setdefault(cui, name)
    domain.check()
    return slots


def _version(release: Release) -> str | None:
    for file in release.files(ABOUT):
        for line in release.lines(file):
            if line.startswith("umls.release.name="):
                return line.partition("=")[2].strip()
    return None
