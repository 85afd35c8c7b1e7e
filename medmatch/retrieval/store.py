"""Keeps indexes on disk, one file each, under a digest of all that they were made from."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy import sparse

from medmatch.errors import InputError
from medmatch.files.arrays import Arrays, Strings, map_arrays, save_arrays
from medmatch.files.cache import made_once
from medmatch.files.checksums import is_intact
from medmatch.retrieval.encoder import Encoder
from medmatch.retrieval.index import Index
from medmatch.retrieval.ngrams import FEATURES
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology, stored

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
BUILD = 3  # raised when the same terms would give another index, so that none is stale
EMBEDDING = 1  # raised when the same name and encoder would give another embedding, so that none is reused


def save_index(index: Index, path: Path) -> None:
    arrays = {
        **stored.to_arrays(index.terminology),
        **Strings.of(index.names).to_arrays("names"),
        **index.neighbours.to_arrays(),
        **index.ngram_table.arrays,
        "owners": index.owners,
        "bonuses": index.bonuses,
        "keys": index.keys,
        "counts": index.counts.data.astype(np.min_scalar_type(int(index.counts.data.max(initial=0)))),
        "ngrams": index.counts.indices,
        "starts": index.counts.indptr,
    }
    save_arrays(arrays, path, {"format_version": str(FORMAT_VERSION)})


def load_index(path: Path) -> Index:
    """Return the index, mapped: a part of the file is read when a search first needs it."""
    if (version := _version(path)) > FORMAT_VERSION:
        raise InputError(
            f"The index {path} has format version {version}, and this medmatch reads up to "
            f"{FORMAT_VERSION}. Upgrade medmatch, or delete that file."
        )
    arrays = map_arrays(path)
    if version == 1:
        arrays |= _strings_of_version_1(arrays)
    names = Strings.from_arrays(arrays, "names")
    return Index(
        terminology=stored.from_arrays(arrays),
        names=names,
        owners=arrays["owners"],
        bonuses=arrays["bonuses"],
        vectors=arrays["vectors"],
        counts=sparse.csr_matrix(
            (arrays["counts"], arrays["ngrams"], arrays["starts"]), (len(names), FEATURES)
        ),
        keys=arrays["keys"],
        tables=arrays if version > 1 else {},
    )


def _version(path: Path) -> int:
    with safe_open(path, "numpy") as file:
        return int(file.metadata()["format_version"])


def _strings_of_version_1(arrays: Arrays) -> dict[str, np.ndarray]:
    """Version 1 kept its terms and names as one piece of JSON, and had no keys."""
    terms, names = json.loads(arrays["strings"].tobytes())
    return {
        **stored.to_arrays(Terminology.of_distinct(Term(*fields) for fields in terms)),
        **Strings.of(names).to_arrays("names"),
        "keys": np.zeros(len(names), np.uint64),
    }


def _intact_index(path: Path) -> Index | None:
    return load_index(path) if is_intact(path) else None


def _earlier(folder: Path, family: str, keys: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the places of those keys that the encoder's other indexes have, with their embeddings."""
    missing = np.arange(len(keys))
    for path in sorted(folder.glob(f"{family}-*.safetensors")):
        try:
            with safe_open(path, "numpy") as file:
                found, rows = _matches(file.get_tensor("keys"), keys[missing])
            if len(rows) and is_intact(path) and _version(path) == FORMAT_VERSION:
                yield missing[found], map_arrays(path)["vectors"][rows]
                missing = missing[~found]
        except (SafetensorError, OSError):  # it is damaged, or has just been deleted
            continue
        if not len(missing):
            return


def _matches(held: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each wanted key is held, and the rows of those that are."""
    distinct, rows = np.unique(held, return_index=True)
    places = distinct.searchsorted(wanted).clip(max=len(distinct) - 1)
    is_held = distinct[places] == wanted
    return is_held, rows[places[is_held]]


def open_index(terms: Terminology | TerminologyFile, encoder: Encoder) -> Index:
    """Return the cached index, or else a new one, which encodes only names that no cached index has."""
    family = _short_digest(EMBEDDING, encoder.digest)
    content = _short_digest(BUILD, terms.digest)

    def build(path: Path) -> Index:
        if path.exists():
            logger.warning("The index %s is damaged, and will be built again.", path)
        earlier = partial(_earlier, path.parent, family)
        save_index(Index.build(load_terminology(terms), encoder, earlier), path)
        return load_index(path)

    return made_once(f"indexes/{family}-{content}.safetensors", _intact_index, build)


def _short_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
