"""Lays the term vectors out as the `WordTable` that a TSPMN carries."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
import torch

from medmatch.errors import InputError
from medmatch.vectors.table import START, TermVectors
from modeling_tspmn.words_tspmn import Piece, WordTable, key_of

CONTINUATION = "##"  # WordPiece's mark
APOSTROPHES, CLAUSE_ENDS = "'’", frozenset(".,;!?")


def put_vectors_in(model: Any, tokenizer: Any, vectors: TermVectors) -> None:
    """Give a `late` TSPMN these term vectors, in place of any that it has."""
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    if not any(token.startswith(CONTINUATION) for token in tokens):
        raise InputError(
            "Term vectors go into an encoder with a WordPiece tokenizer, such as BERT or MiniLM."
        )
    special = set(tokenizer.get_added_vocab())
    words = _longer_words(tokenizer, vectors)
    of_tokens = vectors.tokenize(["" if one.startswith(("[", CONTINUATION)) else one for one in tokens])
    for id, token in enumerate(tokens):  # BERT's own tokens, such as [SEP], have no rows
        if token.startswith(CONTINUATION):
            of_tokens[id] = [one.id for one in vectors.tokenizer.model.tokenize(token[len(CONTINUATION) :])]
    sums = vectors.sums(of_tokens + [[row] for row in words.values()])
    sums /= np.median(np.linalg.norm(sums[len(tokens) :] if words else sums, axis=1))  # a usual word's is 1
    rounded = TermVectors.rounded(vectors.tokenizer, sums)
    keys, rows = _hash_table(list(words), first_row=len(tokens))
    shape = {"tokens": len(tokens), "rows": len(sums), "size": sums.shape[1]}
    model.config.word_table = shape | {"buckets": keys.shape[0], "ways": keys.shape[1]}
    arrays = {"vectors": rounded.rows, "scales": rounded.weights, "word_keys": keys, "word_rows": rows}
    arrays["pieces"] = np.array([Piece.ENDS_A_CLAUSE if one in special else _piece(one) for one in tokens])
    table = WordTable(**model.config.word_table)
    table.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    model.tspmn.word_table = table.to(model.device)


def _piece(token: str) -> Piece:
    if token.startswith(CONTINUATION):
        return Piece.CONTINUES
    if token in CLAUSE_ENDS:
        return Piece.ENDS_A_CLAUSE
    return Piece.APOSTROPHE if token in APOSTROPHES else Piece.STARTS


def _longer_words(tokenizer: Any, vectors: TermVectors) -> dict[int, int]:
    """Return the row of each whole word that the encoder reads in pieces, by its key."""
    vocabulary = sorted(vectors.tokenizer.get_vocab().items())
    spellings = {
        token.removeprefix(START).replace("'", apostrophe): row
        for token, row in vocabulary
        for apostrophe in APOSTROPHES
        if token.startswith(START)
    }
    encoded = tokenizer(list(spellings), add_special_tokens=False)["input_ids"]
    pairs = zip(encoded, spellings.values(), strict=True)
    return {key_of(ids): row for ids, row in pairs if len(ids) > 1 and tokenizer.unk_token_id not in ids}


def _hash_table(keys: list[int], first_row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `[buckets, ways]` keys and rows, with as many ways as the fullest bucket needs."""
    count, buckets = len(keys) | 1, defaultdict(list)
    for row, key in enumerate(keys, first_row):
        buckets[key % count].append((key, row))
    table = np.zeros((count, max(map(len, buckets.values()), default=1), 2), np.int64)
    for bucket, entries in buckets.items():
        table[bucket, : len(entries)] = entries
    return table[:, :, 0].copy(), table[:, :, 1].copy()
