"""OMOP's vocabularies, as Athena gives them. A term is a valid concept, and its slot is its domain."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from dataset_scripts.terminologies import former_ids
from medmatch.errors import InputError
from medmatch.terminology.hierarchy import nearest_kept
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.release import Release
from medmatch.terminology.selection import Selection

logger = logging.getLogger(__name__)

SYSTEM = "https://fhir-terminology.ohdsi.org"
CONCEPTS = "CONCEPT.csv"
SYNONYMS = "CONCEPT_SYNONYM.csv"
RELATIONSHIPS = "CONCEPT_RELATIONSHIP.csv"
VOCABULARIES = "VOCABULARY.csv"
FILES = (CONCEPTS, SYNONYMS, RELATIONSHIPS, VOCABULARIES)
OPENINGS = {
    rb'(?i)"?concept_id\W+concept_name\W+domain_id\W+vocabulary_id': CONCEPTS,
    rb'(?i)"?concept_id\W+concept_synonym_name\W+language_concept_id': SYNONYMS,
    rb'(?i)"?concept_id_1\W+concept_id_2\W+relationship_id': RELATIONSHIPS,
}
ENGLISH = "4180186"  # its concept id
NULL = ("", "NULL")  # as Athena and as databases write it
CONCEPT_COLUMNS = (
    *("concept_id", "concept_name", "domain_id", "vocabulary_id"),
    *("concept_class_id", "standard_concept", "concept_code", "invalid_reason"),
)


@dataclass
class Relationships:
    """By concept id. `standard` has the concepts that map to one other concept, and to nothing more."""

    parents: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    replacements: dict[str, str] = field(default_factory=dict)
    standard: dict[str, str] = field(default_factory=dict)


def read(release: Release, selection: Selection) -> Terminology:
    if not release.file(CONCEPTS):
        raise InputError(f"{release.name}: OMOP's vocabularies are read from {CONCEPTS}. Pass its folder.")
    concepts, languages = _concepts(release, selection)
    related = _relationships(release)
    mapped = {
        id: target for id, target in related.standard.items() if id not in concepts and target in concepts
    }
    synonyms = _synonyms(release, {id: id for id in concepts} | mapped, selection, languages)
    former = former_ids(related.replacements | mapped, concepts)
    terms = (
        replace(
            term,
            synonyms=tuple(synonyms[id]),
            parents=nearest_kept(id, related.parents, concepts),
            former_ids=tuple(former.get(id, ())),
        )
        for id, term in concepts.items()
    )
    return Terminology(terms, SYSTEM, _version(release))


def _synonyms(
    release: Release, term_ids: Mapping[str, str], selection: Selection, languages: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return each term's further names. `term_ids` says which term each concept gives its names to."""
    language = selection.language()
    language("en")  # the concepts' own names
    synonyms = defaultdict(list)
    columns = ("concept_id", "concept_synonym_name", "language_concept_id")
    for id, name, code in _rows(release, SYNONYMS, *columns):
        if id in term_ids and name and language(code, languages.get(code, code)):
            synonyms[term_ids[id]].append(name)
    language.check()
    for id, name in _rows(release, CONCEPTS, "concept_id", "concept_name"):
        if name and term_ids.get(id, id) != id:
            synonyms[term_ids[id]].append(name)
    return synonyms


def _version(release: Release) -> str | None:
    """The vocabulary called "None" stands for the whole download."""
    rows = _rows(release, VOCABULARIES, "vocabulary_id", "vocabulary_version")
    return next((version for id, version in rows if id == "None"), None)


def _rows(release: Release, kind: str, *columns: str) -> Iterator[list[str]]:
    if file := release.file(kind):
        yield from release.rows(file, columns)


def _concepts(release: Release, selection: Selection) -> tuple[dict[str, Term], dict[str, str]]:
    """Return the standard concepts, or all of the chosen vocabularies; and the names of the languages."""
    vocabulary = selection.vocabulary()
    domain = selection.domain()
    concepts = {}
    languages = {ENGLISH: "English"}
    others = 0
    for id, name, slot, source, kind, standard, code, invalid in _rows(release, CONCEPTS, *CONCEPT_COLUMNS):
        if name.endswith(" language"):
            languages[id] = name.removesuffix(" language")
        if not all([vocabulary(source), domain(slot), invalid in NULL]):
            continue
        if name and (standard == "S" or selection.vocabularies):
            concepts[id] = Term(id, name, slot, billable=_billable(kind), source_codes=(f"{source}:{code}",))
        else:
            others += 1
    vocabulary.check()
    domain.check()
    if others:
        message = "%s: concepts that are not standard or have no name are no terms: %d. %s"
        logger.info(message, release.name, others, "--terms-vocabulary keeps those that are not standard.")
    return concepts, languages


def _billable(concept_class: str) -> bool | None:
    """ICD's classes are such as "4-char billing code" and "3-char nonbill code"."""
    if "nonbill" in concept_class:
        return False
    return True if "billing" in concept_class else None


def _relationships(release: Release) -> Relationships:
    related = Relationships()
    combinations = set()  # such as "diabetes with cataract", which is no name for either
    columns = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")
    for first, second, kind, invalid in _rows(release, RELATIONSHIPS, *columns):
        if invalid not in NULL or first == second:
            continue
        if kind == "Is a":
            related.parents[first].append(second)
        elif kind == "Concept replaced by":
            related.replacements[first] = second
        elif kind == "Maps to value" or (
            kind == "Maps to" and related.standard.setdefault(first, second) != second
        ):
            combinations.add(first)
    for id in combinations:
        related.standard.pop(id, None)
    return related
