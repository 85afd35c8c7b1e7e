"""Keeps lexicons in the cache, under a digest of the terminology and of the resources."""

from __future__ import annotations

import hashlib
import json
import logging
from pathlib import Path

from medmatch import resources
from medmatch.files.arrays import Strings, map_arrays, save_arrays
from medmatch.files.cache import made_once
from medmatch.files.checksums import is_intact
from medmatch.garbage import collection_paused
from medmatch.lexicon.lexicon import Lexicon
from medmatch.terminology import Terminology, TerminologyFile, load_terminology, stored
from medmatch.vectors.table import shipped_vectors

logger = logging.getLogger(__name__)

BUILD = 18  # raised when the same terms would give another lexicon, or another file, so that none is stale
ARRAYS = ("terms", "origins", "starts", "words")
STRINGS = ("strings", "rarity", "swaps", "long_forms", "code", "is_foreign", "verbatim")


def open_lexicon(terms: Terminology | TerminologyFile) -> Lexicon:
    """Return the cached lexicon, or else a new one."""

    def build(path: Path) -> Lexicon:
        if path.exists():
            logger.warning("The lexicon %s is damaged, and will be built again.", path)
        with collection_paused():
            lexicon = Lexicon.build(load_terminology(terms))
        _write(lexicon, path)
        return lexicon

    digest = hashlib.sha256(
        repr((BUILD, terms.digest, resources.digest(), shipped_vectors().digest)).encode()
    ).hexdigest()
    return made_once(f"lexicons/{digest[:32]}.safetensors", _read, build)


def _write(lexicon: Lexicon, path: Path) -> None:
    fields = json.dumps({name: getattr(lexicon, name) for name in STRINGS})
    arrays = {name: getattr(lexicon, name) for name in ARRAYS} | stored.to_arrays(lexicon.terminology)
    save_arrays(
        arrays | Strings.of(lexicon.texts).to_arrays("texts") | Strings.of([fields]).to_arrays("fields"), path
    )


def _read(path: Path) -> Lexicon | None:
    if not is_intact(path):
        return None
    arrays = map_arrays(path)
    fields = json.loads(Strings.from_arrays(arrays, "fields")[0]) | {name: arrays[name] for name in ARRAYS}
    return Lexicon(stored.from_arrays(arrays), Strings.from_arrays(arrays, "texts"), **fields)
