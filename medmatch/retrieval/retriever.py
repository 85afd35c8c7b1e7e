"""An encoder with the index of one terminology."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.linker_folder import LinkerFiles
from medmatch.retrieval.encoder import open_encoder
from medmatch.retrieval.index import Hit, Index, Mentions
from medmatch.retrieval.name_vectors import chunks
from medmatch.retrieval.store import open_index
from medmatch.terminology import Terminology, load_terminology, terminology_source


class Retriever:
    """
    Args:
        terms: Anything that `load_terminology` accepts.
        encoder: A sentence encoder, or term vectors. By default, those that ship.
        mentions: Labelled phrases, which are searched as further names. They are never cached.

    Attributes:
        digest: The one that the terminology's index is cached under.
    """

    def __init__(
        self,
        terms: Any,
        encoder: str | Path | None = None,
        mentions: Mentions | None = None,
        device: str | None = None,
    ) -> None:
        source = terminology_source(terms)
        self.encoder = open_encoder(encoder, device)
        self.index = open_index(source, self.encoder).with_mentions(mentions or {}, self.encoder)
        self.digest = source.digest

    @property
    def terminology(self) -> Terminology:
        return self.index.terminology

    def with_index(self, index: Index) -> Retriever:
        """Return a retriever that searches another index of the same encoder's embeddings."""
        other = copy.copy(self)
        other.index = index
        return other

    def with_mentions(self, mentions: Mentions) -> Retriever:
        """Return a retriever that also searches these labelled phrases."""
        return self.with_index(self.index.with_mentions(mentions, self.encoder))

    def __call__(self, phrases: Sequence[str], top_k: int, ngram_weight: float) -> list[list[Hit]]:
        """The closest terms to each phrase. `ngram_weight` is spelling's share of the similarity."""
        hits: dict[str, list[Hit]] = {}
        for chunk in chunks(list(dict.fromkeys(phrases))):
            hits |= zip(
                chunk, self.index.search(chunk, self.encoder(chunk), top_k, ngram_weight), strict=True
            )
        return [hits[phrase] for phrase in phrases]


def open_retriever(terms: Any, model: str | Path | None, device: str | None) -> tuple[Retriever, LinkerFiles]:
    """A retriever for these terms, or for the trained linker's own, with the mentions that it kept."""
    files = LinkerFiles() if model is None else LinkerFiles.read(Checkpoint.open(model).folder)
    terms = files.terminology if terms is None else terms
    if terms is None:
        raise InputError("Pass --terms: a file, hpo, clinical or icd10cm. Only a trained linker has its own.")
    if not files.mentions:
        return Retriever(terms, model, None, device), files
    terminology = load_terminology(terms)
    return Retriever(terminology, model, files.mentions_of(terminology), device), files
