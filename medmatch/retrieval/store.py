"""Keeps indexes on disk, one file each, under a digest of all that they were made from."""

from __future__ import annotations

import hashlib
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy import sparse

from medmatch.errors import check_format
from medmatch.files.arrays import Strings, map_arrays, save_arrays
from medmatch.files.cache import made_once
from medmatch.files.checksums import is_intact
from medmatch.retrieval.encoder import Encoder
from medmatch.retrieval.index import ARRAYS, Index
from medmatch.retrieval.ngrams import FEATURES
from medmatch.terminology import Terminology, TerminologyFile, load_terminology, stored

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
BUILD = 3  # raised when the same terms would give another index, so that none is stale
EMBEDDING = 1  # raised when the same name and encoder would give another embedding, so that none is reused


def save_index(index: Index, path: Path) -> None:
    arrays = {
        **stored.to_arrays(index.terminology),
        **Strings.of(index.names).to_arrays("names"),
        **{name: getattr(index, name) for name in ARRAYS},
        **index.neighbours.to_arrays(),
        **index.ngram_table.arrays,
        "counts": index.counts.data.astype(np.min_scalar_type(int(index.counts.data.max(initial=0)))),
        "ngrams": index.counts.indices,
        "starts": index.counts.indptr,
    }
    save_arrays(arrays, path, {"format_version": str(FORMAT_VERSION)})


def load_index(path: Path) -> Index:
    """Return the index, mapped: a part of the file is read when a search first needs it."""
    check_format(f"The index {path}", _version(path), FORMAT_VERSION)
    arrays = map_arrays(path)
    names = Strings.from_arrays(arrays, "names")
    counts = sparse.csr_matrix((arrays["counts"], arrays["ngrams"], arrays["starts"]), (len(names), FEATURES))
    dense = {name: arrays[name] for name in ARRAYS}
    return Index(stored.from_arrays(arrays), names, counts, **dense, tables=arrays)


def _version(path: Path) -> int:
    with safe_open(path, "numpy") as file:
        return int(file.metadata()["format_version"])


def _intact_index(path: Path) -> Index | None:
    return load_index(path) if is_intact(path) and _version(path) >= FORMAT_VERSION else None


def _earlier(folder: Path, family: str, keys: np.ndarray) -> dict[int, np.ndarray]:
    """Return the embeddings that the encoder's other indexes have under any of these keys."""
    found: dict[int, np.ndarray] = {}
    for path in sorted(folder.glob(f"{family}-*.safetensors")):
        with suppress(SafetensorError, OSError), safe_open(path, "numpy") as file:  # damaged, or just deleted
            held = file.get_tensor("keys")
            is_wanted = np.isin(held, keys)
            if is_wanted.any() and is_intact(path) and _version(path) == FORMAT_VERSION:
                found |= zip(held[is_wanted].tolist(), map_arrays(path)["vectors"][is_wanted], strict=True)
                keys = keys[~np.isin(keys, held)]
    return found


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
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]  # 96 bits, in a short file name
