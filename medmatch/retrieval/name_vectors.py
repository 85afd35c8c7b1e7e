"""Embeds a terminology's names, and encodes as few of them as it can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import xxhash
from tqdm import tqdm

from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.vectors.table import unit

NAMES_PER_CHUNK = 8192  # embedded at once, which bounds the memory
NAMES_PER_UPDATE = 1024  # of the progress bar: a second or two of MiniLM's work
REPEATED_ENDING = 20_000  # characters in all its repeats; a rarer ending would save little time

# Given the keys of names, returns the embeddings that other indexes hold for any of them.
Earlier = Callable[[np.ndarray], dict[int, np.ndarray]]
Compounds = dict[str, tuple[str, str]]
Sliced = TypeVar("Sliced", Sequence[str], np.ndarray)


def chunks(items: Sliced, size: int = NAMES_PER_CHUNK) -> list[Sliced]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def compounds_among(names: Sequence[str]) -> Compounds:
    """Return the stem and ending of each name that is another name with a much repeated ending.

    Half of ICD-10-CM's names have one, such as ", initial encounter". Such a name gets the
    length-weighted mean of its two parts' embeddings, which saves most of the work.
    """
    known = set(names)
    splits = {name: split for name in names if (split := _stem_and_ending(name, known))}
    endings = Counter(ending for _, ending in splits.values())
    repeated = {ending for ending, count in endings.items() if count * len(ending) >= REPEATED_ENDING}
    return {name: split for name, split in splits.items() if split[1] in repeated}


def _stem_and_ending(name: str, known: set[str]) -> tuple[str, str] | None:
    """The name cut at the last comma that follows another known name."""
    cut = name.rfind(", ")
    while cut > 0 and name[:cut] not in known:
        cut = name.rfind(", ", 0, cut)
    return (name[:cut], name[cut + 2 :]) if cut > 0 else None


def embed_names(
    names: Sequence[str], compounds: Compounds, encoder: SentenceEncoder, earlier: Earlier | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return half-precision embeddings, and for each a key: a hash of the text that it was made from."""
    parts = [compounds.get(name, (name,)) for name in names]
    keys = [xxhash.xxh3_64_intdigest("\0".join(name).encode(errors="surrogatepass")) for name in parts]
    vectors = earlier(np.array(keys, np.uint64)) if earlier else {}
    new = {key: name for key, name in zip(keys, parts, strict=True) if key not in vectors}
    phrases = sorted(set().union(*new.values()), key=lambda phrase: (len(phrase), phrase))
    encoded: dict[str, np.ndarray] = {}
    with tqdm(
        desc="Indexing", total=len(phrases), unit=" names", disable=len(phrases) < 2 * NAMES_PER_UPDATE
    ) as bar:
        for chunk in chunks(phrases, NAMES_PER_UPDATE):
            encoded |= zip(chunk, encoder(chunk).astype(np.float16), strict=True)
            bar.update(len(chunk))
    for key, name in new.items():
        pieces = [encoded[part] for part in name]
        vectors[key] = unit(np.array([*map(len, name)], np.float32) @ pieces) if name[1:] else pieces[0]
    return np.array([vectors[key] for key in keys], np.float16), np.array(keys, np.uint64)
