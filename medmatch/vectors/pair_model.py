"""The ready DA-BiMPM on NumPy alone, so that `match` starts without PyTorch.

It computes what `modeling_dabimpm` does for a model over term vectors, and is tested against that.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from medmatch.calibration import Calibration
from medmatch.models import ready
from medmatch.models.kinds import CONFIG_FILE
from medmatch.vectors.pair_layers import Phrases, Weights, bigrams_of, bilstm, compared, linear, matched
from medmatch.vectors.table import ROWS_FILE, START, TermVectors, shipped_vectors

FOLDER = ready.FOLDER / "pairs"
# These are the tokenizer's and the encoder's, whose files import PyTorch.
HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
WORD = re.compile(f"([{HAN}]+)|([^\\W_{HAN}]{{1,30}}|\\S)")
CHARACTERS, LATIN_1, INPUT_SCALE = 2048, 256, 5.0
WORDS_PER_BATCH = 1024  # of either side, with padding. It bounds memory, and changes no score


class PairModel:
    """Gives pairs of phrases their margins: the logit of "the same", before calibration."""

    def __init__(self, folder: Path, vectors: TermVectors) -> None:
        settings = json.loads((folder / CONFIG_FILE).read_bytes())
        if settings["vectors"] != vectors.digest:
            raise RuntimeError("The ready DA-BiMPM was trained over other term vectors. See docs/match.md.")
        self.calibration, self.vectors = Calibration.from_dict(settings["calibration"]), vectors
        self._weights: Weights = {
            name.removeprefix("bimpm."): weight.astype(np.float32)
            for name, weight in load_file(folder / ROWS_FILE).items()
        }
        self._blanks = {0, vectors.tokenizer.token_to_id(START)}  # the unknown token, and the lone mark

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        words = {phrase: self.words_of(phrase) for phrase in dict.fromkeys(chain(*pairs))}
        margins = np.zeros(len(pairs))
        for batch in _batches([max(len(words[a]), len(words[b])) for a, b in pairs]):
            both = self._encode([words[pairs[number][side]] for side in (0, 1) for number in batch])
            margins[batch] = self._margins(both[: len(batch)], both[len(batch) :])
        return margins

    def words_of(self, phrase: str) -> list[str]:
        """Chinese is cut into the vectors' own words."""
        phrase = unicodedata.normalize("NFKC", phrase.encode(errors="replace").decode()).lower()
        words = []
        for chinese, other in WORD.findall(phrase):
            words += (
                [token.value for token in self.vectors.tokenizer.model.tokenize(chinese)]
                if chinese
                else [other]
            )
        return words or [""]

    def _encode(self, phrases: list[list[str]]) -> Phrases:
        rows = {word: row for row, word in enumerate(dict.fromkeys(chain(*phrases)))}
        encodings = self.vectors.tokenizer.encode_batch_fast(list(rows))
        pieces = [[piece for piece in one.ids if piece not in self._blanks] for one in encodings]
        vectors, is_token = (
            self.vectors.sums(pieces),
            np.array([[len(own) == 1] for own in pieces], np.float32),
        )
        characters = _padded([list(map(_character_id, word or " ")) for word in rows])
        embedded = self._weights["encoder.characters.weight"][characters]
        _, spelt = bilstm(self._weights, "encoder.spelling", embedded, characters >= 0)
        ids = _padded([[rows[word] for word in phrase] for phrase in phrases])
        mask = ids >= 0
        states, final = bilstm(
            self._weights, "encoder.context", np.hstack([INPUT_SCALE * vectors, *spelt])[ids], mask
        )
        return Phrases(
            states,
            mask,
            final,
            *(one[ids] * mask[..., None] for one in (vectors, bigrams_of(characters), is_token)),
        )

    def _margins(self, p: Phrases, q: Phrases) -> np.ndarray:
        ends = []
        for own, other in ((p, q), (q, p)):
            inputs = np.concatenate(
                [matched(self._weights, own, other), compared(self._weights, own, other)], 2
            )
            _, final = bilstm(self._weights, "aggregation", inputs, own.mask)
            ends.append(np.hstack(list(final)))
        orders = np.stack([np.hstack(ends), np.hstack(ends[::-1])])
        hidden = np.tanh(linear(self._weights, "predictor.dense", orders))
        logits = linear(self._weights, "predictor.output", hidden).mean(0)
        return logits[:, 1] - logits[:, 0]


def _character_id(character: str) -> int:
    code = ord(character)
    return code if code < LATIN_1 else LATIN_1 + code % (CHARACTERS - LATIN_1)


def _padded(rows: list[list[int]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows])


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Yield positions, shortest first."""
    batch: list[int] = []
    for number in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[number] > WORDS_PER_BATCH:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


@cache
def shipped_pair_model() -> PairModel:
    return PairModel(FOLDER, shipped_vectors())
