"""Keeps indexes on disk, one file each, under a digest of all that they were made from."""

from __future__ import annotations

import hashlib
import json
import logging
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save
from scipy import sparse

from medmatch.errors import InputError
from medmatch.files.cache import made_once
from medmatch.files.checksums import checksummed_file, is_intact
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.index import Index, Mentions
from medmatch.retrieval.ngrams import FEATURES
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
BUILD = 2  # raised when the same terms would give another index, so that none is stale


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
    with checksummed_file(path) as scratch:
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
            Term(id, name, slot, tuple(synonyms)) for id, name, slot, synonyms in terms
        )
        counts = sparse.csr_matrix((get("counts"), get("ngrams"), get("starts")), (len(names), FEATURES))
        return Index(terminology, names, get("owners"), get("bonuses"), get("vectors"), counts)


def _intact_index(path: Path) -> Index | None:
    return load_index(path) if is_intact(path) else None


def open_index(
    terms: Terminology | TerminologyFile, encoder: SentenceEncoder, mentions: Mentions | None = None
) -> Index:
    """The cached index, or else a new one."""
    content = repr((BUILD, terms.digest, encoder.digest, sorted((mentions or {}).items())))

    def build(path: Path) -> Index:
        if path.exists():
            logger.warning("The index %s is damaged, and will be built again.", path)
        index = Index.build(load_terminology(terms), encoder)
        index = index.with_mentions(mentions, encoder) if mentions else index
        save_index(index, path)
        return index

    digest = hashlib.sha256(content.encode()).hexdigest()
    return made_once(f"indexes/{digest[:32]}.safetensors", _intact_index, build)
