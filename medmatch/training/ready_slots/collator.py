"""Makes a batch of exercises: chooses the terms that each text is asked about, and hides some mentions."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from medmatch.training.ready_slots.exercises import Exercise
from medmatch.training.vectors.sources import CLAUSE_END
from medmatch.vectors.table import TermVectors
from modeling_tspmn import TSPMNProcessor
from modeling_tspmn.collators import SlotExample, with_token_labels
from modeling_tspmn.context_tspmn import tokens_at
from modeling_tspmn.losses_tspmn import IGNORED
from modeling_tspmn.processing_tspmn import TermSequence, Window
from modeling_tspmn.sampling import MaskedText, hide
from modeling_tspmn.texts_tspmn import turns_of

LIKEST, ANY = 6, 2  # wrong terms for each text. Each costs as much as a few tokens of text do
SHARE_MASKED = 0.25  # of the mentions in running text. More would teach the model to guess


@dataclass(frozen=True)
class ExerciseCollator:
    """A text's wrong terms are mostly those that the term vectors would propose for it."""

    processor: TSPMNProcessor
    vectors: TermVectors
    seed: int = 0

    def __call__(self, exercises: Sequence[Exercise]) -> dict[str, Tensor]:
        rng = random.Random(repr((self.seed, [exercise.terms for exercise in exercises])))
        rows = [row for exercise in exercises for row in self._rows(exercise, rng)]
        sequences = [TermSequence(text.window, text.terms) for text, _ in rows]
        return {
            **with_token_labels(self.processor.pack(sequences), [(1, text) for text, _ in rows]),
            "labels": torch.tensor([label for text, _ in rows for label in text.labels]),
            "status_labels": torch.tensor([status for _, statuses in rows for status in statuses]),
        }

    def _rows(self, exercise: Exercise, rng: random.Random) -> Iterator[tuple[MaskedText, list[int]]]:
        """A text of several windows is left out, as its labels do not say which has a term."""
        encoded, terms = self.processor.encode_terms(exercise.terms), self.vectors(exercise.terms)
        windows = self.processor.split([example.text for example in exercise.examples])
        for example, unjudged, own in zip(exercise.examples, exercise.unjudged, windows, strict=True):
            clauses = [part for _, content in turns_of(example.text) for part in CLAUSE_END.split(content)]
            order = (self.vectors(clauses) @ terms.T).max(0).argsort()[::-1].tolist()
            wrong = [term for term in order if term not in example.labels and term not in unjudged]
            asked = [
                *example.labels,
                *wrong[:LIKEST],
                *rng.sample(wrong[LIKEST:], min(ANY, len(wrong[LIKEST:]))),
            ]
            if len(own) == 1 and asked:
                names, labels = (
                    [exercise.terms[n] for n in asked],
                    [example.labels.get(n, 0.0) for n in asked],
                )
                text = MaskedText(
                    *self._masked(own[0], example, rng), names, [encoded[n] for n in asked], labels
                )
                yield text, [example.statuses.get(term, IGNORED) for term in asked]

    def _masked(self, window: Window, example: SlotExample, rng: random.Random) -> tuple[Window, list[int]]:
        places = [place for place in example.evidence if rng.random() < SHARE_MASKED]
        hidden = {token for place in places for token in tokens_at(window, place)}
        masked = [token in hidden for token in range(len(window.ids))]
        return hide(window, masked, lambda _: self.processor.tokenizer.mask_token_id)
