"""Tells whether a word with several senses names a health problem in its sentence.

"Depression" does in "a note about my depression", and does not in "a depression in the lawn". The judge is
a logistic regression on the words around it and their term vectors, which `benchmarks.verifier` fits.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from medmatch import resources
from medmatch.calibration import sigmoid
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import Token, tokens_between
from medmatch.text.document import Document, Span
from medmatch.vectors.table import shipped_vectors

PATH = resources.FOLDER / "senses.safetensors"
HASHED = 2**17  # weights for neighbouring words. Those for vectors follow them
NEAR, WINDOW = 3, 6  # tokens on each side: for the near words' vector, and for the bag of words
FARTHEST = 60  # tokens on each side that count as its sentence, so that time stays linear
OWN_VECTORS = 2  # of the four around a word, those that each word weighs in its own way
IN_A_BAG = 0.5  # the value of a word whose place is not known
# A missed finding is the worse error. This logit loses about one in a hundred of these words' real mentions.
LEAST_FOR_ANOTHER_SENSE = 1.5


@dataclass(frozen=True)
class Senses:
    """
    Args:
        words: The lemmas that it can judge.
        weights: Their product with `features` is the logit of another sense.
    """

    words: Sequence[str]
    weights: np.ndarray

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def highest_score(self, document: Document, span: Span) -> float:
        """Return 1, unless the span is a word in another sense: then how likely the medical one is."""
        logit = self.logit(document, span)
        return 1.0 if logit < LEAST_FOR_ANOTHER_SENSE else round(float(sigmoid(-np.array(logit))), 4)

    def logit(self, document: Document, span: Span) -> float:
        """Return that of another sense, or 0 for a span that it cannot judge."""
        if document.language is not ENGLISH or lemma_of(document.words_at(span)) not in self.numbers:
            return 0.0
        sentence = document.sentence_at(span)
        assert sentence is not None
        columns, values = self.features(sentence.tokens, len(tokens_between(sentence.tokens, 0, span.start)))
        return float(self.weights[columns] @ values)

    def features(self, tokens: Sequence[Token], place: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns and values of a sparse row, for the token at this place."""
        before = [token.form for token in tokens[max(0, place - FARTHEST) : place]]
        after = [token.form for token in tokens[place + 1 : place + 1 + FARTHEST]]
        contexts = before[-1:], after[:1], before + after, before[-NEAR:] + after[:NEAR]
        vectors = shipped_vectors()([" ".join(context) for context in contexts])
        own = vectors[-OWN_VECTORS:].ravel()
        start = HASHED + vectors.size + self.numbers.get(lemma_of(tokens[place].form), 0) * own.size
        names, values = zip(*_neighbours(tokens, place), strict=True)
        hashed = [crc32(name.encode(errors="replace")) % HASHED for name in names]
        columns = hashed, HASHED + np.arange(vectors.size), start + np.arange(own.size)
        return np.concatenate(columns), np.concatenate([values, vectors.ravel(), own])

    def write(self, path: Path) -> None:
        path.write_bytes(
            save({"weights": self.weights.astype(np.float16)}, {"words": json.dumps(self.words)})
        )


def lemma_of(word: str) -> str:
    return ENGLISH.forms.lemma(word.lower())


def _neighbours(tokens: Sequence[Token], place: int) -> Iterator[tuple[str, float]]:
    """Yield what stands next to a token, for any word and for this one, and then what stands near it."""

    def at(offset: int) -> str:
        form = tokens[place + offset].form if 0 <= place + offset < len(tokens) else ""
        return "0" if form[:1].isdigit() else form

    text, word = tokens[place].text, lemma_of(tokens[place].form)
    case = "upper" if text.isupper() else "title" if place and text.istitle() else "lower"
    pairs = f"{at(-2)} {at(-1)} _", f"_ {at(1)} {at(2)}"
    shared = [case, *(f"{offset}: {at(offset)}" for offset in (-2, -1, 1, 2)), *pairs]
    yield from ((name, 1.0) for name in shared)
    yield from ((f"{word}, {name}", 1.0) for name in [*shared, "", at(0)])
    near = {lemma_of(at(offset)) for offset in range(-WINDOW, WINDOW + 1) if offset and at(offset)}
    yield from ((f"{word} near {other}", IN_A_BAG) for other in sorted(near))


@cache
def shipped_senses() -> Senses:
    with safe_open(PATH, "numpy") as file:
        return Senses(json.loads(file.metadata()["words"]), file.get_tensor("weights"))
