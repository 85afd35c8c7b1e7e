"""Chooses an encoder for the language of a terminology's names."""

from __future__ import annotations

import hashlib
from pathlib import Path

from medmatch import languages
from medmatch.files.atomic import atomic_file
from medmatch.files.cache import made_once
from medmatch.terminology import Terminology, TerminologyFile

CHINESE, OTHER = "chinese", "other"


def default_encoder_of(terms: Terminology | TerminologyFile) -> str:
    """Return the encoder's name. Synonyms count, so a Chinese translation brings the multilingual one."""
    language = _language(terms) if isinstance(terms, Terminology) else _language_of_file(terms)
    return languages.CHINESE_RETRIEVER if language == CHINESE else languages.ENGLISH_ENCODER


def _language(terminology: Terminology) -> str:
    return CHINESE if languages.is_chinese("".join(term.names) for term in terminology) else OTHER


def _language_of_file(file: TerminologyFile) -> str:
    """The answer is cached, so that a later start need not read the file."""
    if file.built_in and not file.synonyms:
        return OTHER

    def read(path: Path) -> str | None:
        language = path.read_text(errors="replace")
        return language if language in (CHINESE, OTHER) else None

    def make(path: Path) -> str:
        language = _language(file.read())
        with atomic_file(path) as scratch:
            scratch.write_text(language)
        return language

    return made_once(f"languages/{hashlib.sha256(file.digest.encode()).hexdigest()[:32]}.txt", read, make)
