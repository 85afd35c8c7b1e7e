"""Chooses an encoder for the language of a terminology's names."""

from __future__ import annotations

import hashlib
from pathlib import Path

from medmatch.files.atomic import atomic_file
from medmatch.files.cache import made_once
from medmatch.languages import DEFAULT_ENCODERS, ENGLISH_ENCODER, default_retriever
from medmatch.terminology import Terminology, TerminologyFile


def default_encoder_of(terms: Terminology | TerminologyFile) -> str:
    """Return the encoder's name. The choice for a file is cached, so that a later start need not read it.

    Synonyms count, so a Chinese translation of most terms brings the multilingual encoder.
    """
    if isinstance(terms, Terminology):
        return default_retriever("".join(term.names) for term in terms)
    if terms.built_in and not terms.synonyms:
        return ENGLISH_ENCODER

    def choose(path: Path) -> str:
        name = default_encoder_of(terms.read())
        with atomic_file(path) as scratch:
            scratch.write_text(name)
        return name

    digest = hashlib.sha256(terms.digest.encode()).hexdigest()
    return made_once(f"encoders/{digest[:32]}.txt", _chosen, choose)


def _chosen(path: Path) -> str | None:
    name = path.read_text(errors="replace")
    return name if name in DEFAULT_ENCODERS else None
