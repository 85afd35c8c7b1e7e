"""Gathers what the term vectors learn from: concepts with their texts, and teams with their messages."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets

import dataset_scripts
from dataset_scripts.medmatch_corpus import NOTHING
from dataset_scripts.terminologies import packaged
from medmatch.errors import InputError
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import tokenize
from medmatch.lexicon.classifications import as_said, clinical_names
from medmatch.lexicon.concepts import concepts as built_in_concepts
from medmatch.lexicon.names import shared_form
from medmatch.terminology import load_terminology

Row = dict[str, Any]

MESH_TREES = ("A", "C", "E", "F")  # anatomy, diseases, procedures and psychology
# The corpus's files whose concepts people bring up in everyday care, beside the built-in ones.
EVERYDAY = ("requests", "care")
COMMONEST_BRAND = 3.0  # a Zipf frequency, above which a brand is an ordinary word too
LONGEST_DEFINITION = 25  # words
SENTENCE_END = re.compile(r"(?<=[a-z)])\.(?:\s|$)")
CLAUSE_END = re.compile(r"[.,;:!?，。；：！？]| (?:and|but|so|because) ")
OBO_DEFINITION = re.compile(r'^id: (\S+)\n(?:.+\n)*?def: "(.*)" \[', re.MULTILINE)


@dataclass(eq=False)
class Synonymy:
    """
    Args:
        descriptions: Ways to put it that are no names.
        parents: What it has in common with its siblings.
        is_everyday: Whether people bring it up in messages, so that detection should know it.
        ids: What `parents` call it, in each source that has it.
    """

    names: list[str]
    descriptions: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    is_everyday: bool = False
    ids: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Team:
    """
    Args:
        categories: Each one's name and description.
        examples: Evidence with the positions of its categories, and other clauses with none.
    """

    categories: list[tuple[str, str]]
    examples: list[tuple[str, list[int]]]


@dataclass(frozen=True)
class Sources:
    """`nothing` has clauses that state no problem."""

    concepts: list[Synonymy]
    teams: list[Team]
    nothing: list[str]
    medicines: list[str]

    def texts(self) -> Iterator[tuple[str, bool]]:
        """Yield the text of each concept, team and clause, and whether it is everyday language."""
        for concept in self.concepts:
            yield " ".join(concept.names + concept.definitions), concept.is_everyday
            yield from ((text, True) for text in concept.descriptions)
        for team in self.teams:
            yield from ((" ".join(category), True) for category in team.categories)
            yield from ((text, True) for text, _ in team.examples)
        yield from ((text, True) for text in self.nothing + self.medicines)


class Concepts:
    """Concepts from several sources. One whose name an earlier source has joins that one's concept."""

    def __init__(self) -> None:
        self.all: list[Synonymy] = []
        self._named: dict[str, Synonymy] = {}

    def find(self, name: str) -> Synonymy | None:
        return self._named.get(shared_form(name))

    def add(self, concepts: Iterable[Synonymy]) -> None:
        """Add one source's concepts, of which none joins another."""
        for concept, known in [(concept, self.find(concept.names[0])) for concept in concepts]:
            if known:
                fresh = [name for name in concept.names if self.find(name) in (None, known)]
                known.names = list(dict.fromkeys(known.names + fresh))
                known.descriptions += concept.descriptions
                known.definitions += concept.definitions
                known.parents += concept.parents
                known.ids += concept.ids
                known.is_everyday |= concept.is_everyday
            else:
                self.all.append(concept)
        for concept in self.all:
            self._named.setdefault(shared_form(concept.names[0]), concept)
        for concept in self.all:
            for name in concept.names:
                self._named.setdefault(shared_form(name), concept)


def gather(
    corpus: str | Path, knowledge: str | Path | None, share: float = 1.0, hold_out: bool = False
) -> Sources:
    """
    Args:
        knowledge: The folder with MONDO, MeSH and the medicines, if they are wanted.
        share: How much of the corpus to use.
        hold_out: Leave out the corpus's validation teams.
    """

    def rows(config: str, key: str, with_validation: bool) -> list[Row]:
        splits = dataset_scripts.load("medmatch_corpus", config, corpus)
        every = [
            row for name in splits if with_validation or name == "train" for row in splits[name].to_list()
        ]
        return [row for row in every if zlib.crc32(row[key].encode()[::-1]) < share * 2**32]

    described = rows("descriptions", "text", with_validation=True)
    terms, messages = (rows(config, "team", not hold_out) for config in ("terms", "messages"))
    concepts = Concepts()
    concepts.add(_built_in())
    medicines: list[str] = []
    if knowledge:
        concepts.add(_hpo())
        concepts.add(map(_published, _rows(knowledge, "mondo")))
        concepts.add(map(_published, filter(_is_clinical, _rows(knowledge, "mesh"))))
        concepts.add(Synonymy([as_said(title), *names]) for title, names in clinical_names().items())
        drugs = list(_medicines(_rows(knowledge, "medicines")))
        concepts.add(drugs)
        medicines = [name for drug in drugs for name in drug.names]
    concepts.add(_described(row for row in described if row["concept"] != NOTHING))
    for row in messages:
        for mention in row["mentions"]:
            if (
                not mention["listed"]
                and mention["status"] != "absent"
                and (known := concepts.find(mention["term"]))
            ):
                known.descriptions.append(row["text"][mention["start"] : mention["end"]])
    nothing = [row["text"] for row in described if row["concept"] == NOTHING]
    nothing += [clause for row in messages for clause in _unmarked(row)]
    return Sources(concepts.all, list(_teams(terms, messages)), nothing, medicines)


def _built_in() -> Iterator[Synonymy]:
    for key, concept in built_in_concepts().items():
        names, parents = concept.names + concept.short_forms, [concept.broader] if concept.broader else []
        yield Synonymy(names, list(concept.wordings), [], parents, is_everyday=True, ids=[key])


def _hpo() -> Iterator[Synonymy]:
    definitions = dict(OBO_DEFINITION.findall(packaged("hpo").read_text(encoding="utf-8")))
    for term in load_terminology("hpo"):
        yield _published(term.to_dict() | {"parent": term.parents, "description": definitions.get(term.id)})


def _rows(folder: str | Path, name: str) -> list[Row]:
    path = Path(folder, f"{name}.jsonl.gz")
    if not path.is_file():
        raise InputError(f"--knowledge_dir {folder} has no {path.name}. docs/vectors.md has its layout.")
    return datasets.Dataset.from_json(str(path)).to_list()


def names_of_diseases(knowledge: str | Path) -> list[list[list[str]]]:
    """Return the names of each concept of MONDO, and of MeSH."""
    mesh = [row for row in _rows(knowledge, "mesh") if _is_clinical(row)]
    return [[_published(row).names for row in rows] for rows in (_rows(knowledge, "mondo"), mesh)]


def _is_clinical(heading: Row) -> bool:
    return any(tree.startswith(MESH_TREES) for tree in heading["trees"])


def _published(row: Row) -> Synonymy:
    """A definition is cut to its first sentence."""
    definition = SENTENCE_END.split(row.get("description") or "")[0]
    definitions = [definition] if 0 < len(definition.split()) <= LONGEST_DEFINITION else []
    return Synonymy(
        [row["term"], *row["synonyms"]], [], definitions, list(row["parent"] or ()), ids=[row["id"]]
    )


def _medicines(rows: Iterable[Row]) -> Iterator[Synonymy]:
    """Yield the medicines that MedlinePlus has a page for, with those brands that people write of."""
    for row in rows:
        if any(id.startswith("medlineplus") for id in row["xrefs"] or ()):
            brands = [
                name
                for name in row["synonyms"]
                if name.istitle() and 0 < ENGLISH.forms.commonness(name.lower()) < COMMONEST_BRAND
            ]
            yield Synonymy([row["term"], *brands])


def _described(rows: Iterable[Row]) -> Iterable[Synonymy]:
    concepts: dict[str, Synonymy] = {}
    for row in rows:
        concept = concepts.setdefault(shared_form(row["concept"]), Synonymy([row["concept"]]))
        concept.descriptions.append(row["text"])
        concept.is_everyday |= row["source"] in EVERYDAY
    return concepts.values()


def _unmarked(message: Row) -> list[str]:
    """Return a message's clauses that hold no evidence."""
    text, mentions = message["text"], message["mentions"]
    cuts = [0, *(place for found in CLAUSE_END.finditer(text) for place in found.span()), len(text)]
    clauses = zip(cuts[::2], cuts[1::2], strict=True)
    free = (
        text[a:b].strip() for a, b in clauses if not any(a < m["end"] and m["start"] < b for m in mentions)
    )
    return list(filter(None, free))


def _says_all_is_well(evidence: str) -> bool:
    """Return whether a denial's evidence holds the denial too, as "eating well" and "no rash" do."""
    units = {ENGLISH.forms.lemma(token.form) for token in tokenize(evidence)}
    return not units.isdisjoint(ENGLISH.units("negations", "normal"))


def _teams(terms: Iterable[Row], messages: Iterable[Row]) -> Iterator[Team]:
    listed: dict[str, dict[str, Row]] = defaultdict(dict)
    for term in terms:
        listed[term["team"]][term["id"]] = term
    examples: dict[str, list[tuple[str, list[int]]]] = defaultdict(list)
    for message in messages:
        ids = list(listed[message["team"]])
        evidence: dict[str, list[int]] = defaultdict(list)
        for mention in message["mentions"]:
            text = message["text"][mention["start"] : mention["end"]]
            if mention["status"] != "absent":
                evidence[text] += [ids.index(mention["term"])] if mention["listed"] else []
            elif _says_all_is_well(text):
                evidence[text] = []
        examples[message["team"]] += [*evidence.items(), *((clause, []) for clause in _unmarked(message))]
    for team, own in listed.items():
        yield Team([(term["term"], term["description"]) for term in own.values()], examples[team])
