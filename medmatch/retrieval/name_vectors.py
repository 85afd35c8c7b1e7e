"""Embeds a terminology's names, and encodes as few of them as it can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import xxhash
from tqdm import tqdm

from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.vectors.table import unit

NAMES_PER_CHUNK = 8192
REPEATED_ENDING = 20_000  # characters in all its repeats

# Given the keys of names, yields places among them with the embeddings that other indexes hold for those.
Earlier = Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]
Compounds = dict[str, tuple[str, str]]


def chunks(names: Sequence[str]) -> list[Sequence[str]]:
    return [names[start : start + NAMES_PER_CHUNK] for start in range(0, len(names), NAMES_PER_CHUNK)]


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
    keys = np.fromiter(map(_key, parts), np.uint64, len(names))
    pieces = list(earlier(keys)) if earlier else []
    is_new = np.ones(len(names), bool)
    for places, _ in pieces:
        is_new[places] = False
    if is_new.any():
        places = np.flatnonzero(is_new)
        pieces.append((places, _encoded([parts[place] for place in places], encoder)))
    vectors = np.empty((len(names), pieces[0][1].shape[1]), np.float16)
    for places, piece in pieces:
        vectors[places] = piece
    return vectors, keys


def _key(parts: Sequence[str]) -> int:
    return xxhash.xxh3_64_intdigest("\0".join(parts).encode(errors="surrogatepass"))


def _encoded(names: Sequence[Sequence[str]], encoder: SentenceEncoder) -> np.ndarray:
    """Return an embedding for each name, which is given as its one or two parts."""
    phrases = sorted(set().union(*names), key=lambda phrase: (len(phrase), phrase))
    quiet = len(phrases) < 2000
    with tqdm(desc="Indexing", total=len(phrases), unit=" names", disable=quiet, mininterval=1) as bar:
        table = np.concatenate([encoder(chunk, bar).astype(np.float16) for chunk in chunks(phrases)])
    rows = {phrase: row for row, phrase in enumerate(phrases)}
    vectors = table[[rows[parts[0]] for parts in names]]
    for number, parts in enumerate(names):
        if len(parts) > 1:
            lengths = np.array([len(part) for part in parts], np.float32)
            vectors[number] = unit(lengths @ table[[rows[part] for part in parts]])
    return vectors
