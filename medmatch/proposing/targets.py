"""A terminology as the term vectors see it: a vector for each term, and the known concepts that it covers."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from medmatch import resources
from medmatch.files.arrays import Arrays, map_arrays, save_arrays
from medmatch.files.cache import made_once
from medmatch.files.checksums import is_intact
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import acronym_of, tokenize
from medmatch.lexicon import store
from medmatch.lexicon.categories import category_parts
from medmatch.lexicon.lexicon import is_in_capitals
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.proposing.clusters import Clusters
from medmatch.proposing.words import Aligner
from medmatch.retrieval.name_vectors import NAMES_PER_CHUNK
from medmatch.vectors.table import TermVectors, unit

BUILD = 6  # raised when the same terms and vectors would give other targets, so that none is stale


class Cover(IntEnum):
    """How a term stands to a known concept."""

    OTHER = 0  # another term of the list names it
    NONE = 1  # another term is nearer to it
    NEAREST = 2  # no term names it, and this one is nearest
    NARROWER = 3  # it is a kind of what the term names, or a part of the category
    SAME = 4


@dataclass(frozen=True)
class Targets:
    """
    Args:
        rows: A vector for each term, in order, and then one for each part of a category.
        terms: Each row's term.
        is_concept, is_described: Whether each term is a known concept, and whether it has a description.
        holders, covers: For each known concept, the term that stands closest to it, and their `Cover`.
    """

    rows: Clusters
    terms: np.ndarray
    is_concept: np.ndarray
    is_described: np.ndarray
    holders: np.ndarray
    covers: np.ndarray

    @classmethod
    def of(cls, arrays: Arrays) -> Targets:
        rows = Clusters(*(arrays[field.name] for field in fields(Clusters)))
        return cls(rows, *(arrays[field.name] for field in fields(cls)[1:]))

    @cached_property
    def concepts_listed(self) -> int:
        return int(self.is_concept.sum())

    def cover(self, terms: np.ndarray, concepts: np.ndarray) -> np.ndarray:
        covers = self.covers[concepts]
        return np.where(
            self.holders[concepts] == terms,
            covers,
            np.where(covers == Cover.NEAREST, Cover.NONE, Cover.OTHER),
        )


def open_targets(aligner: Aligner, vectors: TermVectors, digest: str | None) -> Targets:
    """Return the cached targets of the terminology with this digest, or new ones. None caches nothing."""
    if digest is None:
        return Targets.of(_arrays(aligner, vectors))

    def read(path: Path) -> Targets | None:
        return Targets.of(map_arrays(path)) if is_intact(path) else None

    def make(path: Path) -> Targets:
        save_arrays(_arrays(aligner, vectors), path)
        return Targets.of(map_arrays(path))

    key = hashlib.sha256(repr((BUILD, store.BUILD, digest, vectors.digest, resources.digest())).encode())
    return made_once(f"targets/{key.hexdigest()[:32]}.safetensors", read, make)


def _arrays(aligner: Aligner, vectors: TermVectors) -> Arrays:
    """A term's vector is the sum of its names', its description's, and that of the concept which it is."""
    terminology, known = aligner.lexicon.terminology, vectors.known
    rows = _of_names(aligner, vectors)
    described = {
        n: f"{term.term} {term.description}" for n, term in enumerate(terminology) if term.description
    }
    rows[list(described)] += vectors(list(described.values()))
    holders, covers = _named(aligner, known.names)
    same = np.flatnonzero(covers == Cover.SAME)
    concepts = np.zeros_like(rows[: len(same)])
    terms, places = np.unique(holders[same], return_inverse=True)
    np.add.at(concepts, places, known.vectors[same])
    rows[terms] += unit(concepts[: len(terms)])
    parts = category_parts(terminology, aligner.lexicon.language)
    owners = np.array([*range(len(terminology)), *(term for term, _ in parts)], np.int32)
    rows = unit(rows)
    of_parts = unit(vectors([part for _, part in parts]) + rows[owners[len(terminology) :]] / 2)
    clusters = Clusters.of(np.concatenate([rows, of_parts]))
    unnamed = covers == Cover.NEAREST
    holders[unnamed] = owners[clusters.nearest(known.vectors[unnamed], 1)[:, 0]]
    positions = np.arange(len(terminology))
    return vars(clusters) | {
        "terms": owners,
        "is_concept": np.isin(positions, terms),
        "is_described": np.isin(positions, list(described)),
        "holders": holders,
        "covers": covers,
    }


def _of_names(aligner: Aligner, vectors: TermVectors) -> np.ndarray:
    """Return each term's unit vector, of which its preferred name is half, and its synonyms the other."""
    lexicon = aligner.lexicon
    rows = np.zeros((len(lexicon.terminology), vectors.rows.shape[1]), np.float32)
    is_readable = np.array([not _is_a_word_in_capitals(name) for name in lexicon.texts])
    is_readable |= is_in_capitals(lexicon.terminology)
    for origin in (Origin.SYNONYM, Origin.TERM):
        names = np.flatnonzero((lexicon.origins == origin) & is_readable)
        for start in range(0, len(names), NAMES_PER_CHUNK):
            chunk = names[start : start + NAMES_PER_CHUNK]
            np.add.at(rows, lexicon.terms[chunk], vectors([lexicon.texts[name] for name in chunk.tolist()]))
        rows = unit(rows)
    return rows


def _is_a_word_in_capitals(name: str) -> bool:
    """The vectors see no case, and would take the acronym ARM for an arm."""
    return bool(acronym_of(name)) and ENGLISH.is_ordinary(name.lower())


def _named(aligner: Aligner, concepts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the term that each concept's name spells as a whole, and their `Cover`, or else `NEAREST`."""
    holders = np.zeros(len(concepts), np.int32)
    covers = np.full(len(concepts), Cover.NEAREST, np.int8)
    passages = [Passage(tokenize(name), aligner.dictionary, ENGLISH) for name in concepts]
    for number, candidates in enumerate(aligner(passages)):
        best = max((one for one in candidates if one.is_whole), key=lambda one: one.fit, default=None)
        if best and best.name.origin is not Origin.UNLISTED:
            holders[number] = best.name.term
            covers[number] = Cover.NARROWER if best.name.origin is Origin.NARROWER else Cover.SAME
    return holders, covers
