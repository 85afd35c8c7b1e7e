"""Keeps indexes on disk, one file each, under a digest of all that they were made from."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy import sparse

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_file
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.index import Index, Mentions
from medmatch.retrieval.ngrams import FEATURES
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "medmatch")
    return Path(os.environ.get("MEDMATCH_CACHE") or default)


def save_index(index: Index, path: Path) -> None:
    terms = [(term.id, term.term, term.slot, term.synonyms) for term in index.terminology]
    arrays = {
        "strings": np.frombuffer(json.dumps([terms, index.names]).encode(), np.uint8),
        "owners": index.owners,
        "bonuses": index.bonuses,
        "vectors": index.vectors,
        "counts": index.counts.data,
        "ngrams": index.counts.indices,
        "starts": index.counts.indptr,
    }
    with atomic_file(path) as scratch:
        scratch.write_bytes(save(arrays, {"format_version": str(FORMAT_VERSION)}))


def load_index(path: Path) -> Index:
    with safe_open(path, "numpy") as file:
        if (version := int(file.metadata()["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"The index {path} has format version {version}, and this medmatch reads up to "
                f"{FORMAT_VERSION}. Upgrade medmatch, or delete that file."
            )
        get = file.get_tensor
        terms, names = json.loads(get("strings").tobytes())
        terminology = Terminology.of_distinct(
            Term(id, name, slot, tuple(own)) for id, name, slot, own in terms
        )
        counts = sparse.csr_matrix((get("counts"), get("ngrams"), get("starts")), (len(names), FEATURES))
        return Index(terminology, names, get("owners"), get("bonuses"), get("vectors"), counts)


def _cached(path: Path) -> Index | None:
    try:
        return load_index(path) if path.is_file() else None
    except (SafetensorError, json.JSONDecodeError, UnicodeError, KeyError, TypeError):
        logger.warning("The index %s is damaged, and will be built again.", path)
        path.unlink(missing_ok=True)
        return None


def open_index(
    terms: Terminology | TerminologyFile, encoder: SentenceEncoder, mentions: Mentions | None = None
) -> Index:
    """The cached index, or else a new one. Of two processes that need it, one builds and one waits."""
    content = repr((terms.digest, encoder.digest, sorted((mentions or {}).items())))
    path = cache_folder() / "indexes" / f"{hashlib.sha256(content.encode()).hexdigest()[:32]}.safetensors"
    if index := _cached(path):
        return index
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(path.with_suffix(".lock")):
        if index := _cached(path):
            return index
        for leftover in path.parent.glob(f".{path.name}.*.tmp"):
            leftover.unlink()
        index = Index.build(load_terminology(terms), encoder)
        index = index.with_mentions(mentions, encoder) if mentions else index
        save_index(index, path)
    return index
