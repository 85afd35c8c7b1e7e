"""Scores any number of texts against any number of terms, in batches of bounded size."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .configuration_tspmn import STATUSES
from .evidence_tspmn import supporting_place
from .processing_tspmn import EncodedNames, TermIds, TermSequence, TSPMNProcessor, mask_of, padded
from .status_tspmn import window_weights
from .texts_tspmn import Place, Text

# These bound memory and time, and change no score.
BATCH_TOKENS, ROOMY_BATCH_TOKENS = 2048, 16384  # on a CPU; on a GPU, or where most terms are pruned
CACHE_BYTES = 256 * 2**20
GROUPS_PER_SLICE = 64  # a slice of the vocabulary meets every window before the next, so the cache holds it
SAMPLE_STRIDE = 251  # a prime, so that a sample of a matrix is not one column


@dataclass(frozen=True)
class Scores:
    """One text's result for each of its terms, from the window that matched the term best.

    Args:
        margins: The logit of "expressed". Minus infinity for a text without a token.
        status_votes: `[terms, 3]`, the support for each of `STATUSES`; zero without a status head.
        places: Turn, first character and end of the evidence, by term, where it was asked for.
    """

    margins: np.ndarray
    status_votes: np.ndarray
    places: dict[int, Place]

    @classmethod
    def blank(cls, terms: int) -> Scores:
        return cls(np.full(terms, -np.inf, np.float32), np.zeros((terms, len(STATUSES)), np.float32), {})

    def status(self, term: int) -> int:
        """An index into `STATUSES`."""
        return int(self.status_votes[term].argmax())

    def by_term(self, counts: list[int]) -> Scores:
        """From scores of names to scores of terms: each term's best name speaks for it."""
        if len(counts) == len(self.margins):
            return self
        order = np.lexsort((-self.margins, np.repeat(np.arange(len(counts)), counts)))
        best = order[np.cumsum(counts) - counts]
        places = {term: self.places[name] for term, name in enumerate(best.tolist()) if name in self.places}
        return Scores(self.margins[best], self.status_votes[best], places)


class TermCache:
    """The lower states of the terms used most recently, for as long as the weights are the same."""

    def __init__(self, model: Any, limit: int = CACHE_BYTES) -> None:
        self.model, self.limit = model, limit
        self._states: OrderedDict[TermIds, Tensor] = OrderedDict()
        self._size = 0
        self._weights: list[Any] = []

    def refresh(self) -> None:
        """Forget everything if the weights have changed."""
        # Edits through `.data` leave the version alone, so a sample of the values is compared too.
        weights: list[Any] = [
            (weight.data_ptr(), weight._version, weight.flatten()[::SAMPLE_STRIDE].float().sum().item())
            for weight in self.model.parameters()
        ]
        weights.append((self.model.config.lower_layers, torch.is_autocast_enabled(self.model.device.type)))
        if weights != self._weights:
            self._states.clear()
            self._size, self._weights = 0, weights

    def __call__(self, terms: list[TermIds]) -> Tensor:
        if new := [term for term in terms if term not in self._states]:
            device = self.model.device
            states = self.model.encode_terms(padded(new).to(device), mask_of(new).to(device))
            for term, part in zip(new, states.split([len(term) for term in new]), strict=True):
                self._states[term] = part.clone()
            self._size += states.nbytes
        for term in terms:
            self._states.move_to_end(term)
        result = torch.cat([self._states[term] for term in terms])
        while self._size > self.limit:
            self._size -= self._states.popitem(last=False)[1].nbytes
        return result


class Scorer:
    """Runs a `TSPMNForTermMatching` in evaluation mode, or else `run`, such as its exported graph."""

    def __init__(self, model: Any, processor: TSPMNProcessor, run: Callable[..., Any] | None = None) -> None:
        self.model = model
        self.processor = processor
        self.run = run or model
        self.cache = TermCache(model.tspmn)

    @torch.inference_mode()
    def __call__(
        self,
        texts: Sequence[Text],
        vocabularies: Sequence[EncodedNames],
        evidence_above: float = np.inf,
        batch_size: int | None = None,
    ) -> list[Scores]:
        """Score each text against its own terms.

        Args:
            evidence_above: Find the evidence of terms whose margin is at least this.
            batch_size: At most so many sequences in a batch, which is bounded by tokens anyway.
        """
        if not self.model.matching_head.trained:
            raise ValueError(
                "This model's matching head is untrained, so its scores would be random. Train it "
                "with `medmatch train slots --model_name_or_path <this model>`."
            )
        terms = [names.ids for names in vocabularies]
        results = [Scores.blank(len(own)) for own in terms]
        was_training = self.model.training
        self.model.eval()
        try:
            if self.processor.layout == "late":
                self.cache.refresh()
            for batch in self._batches(texts, terms, batch_size):
                self._merge(batch, self._forward([s for s, _ in batch]), results, evidence_above)
        finally:
            self.model.train(was_training)
        return [own.by_term(names.counts) for own, names in zip(results, vocabularies, strict=True)]

    def _sequences(
        self, texts: Sequence[Text], terms: Sequence[Sequence[TermIds]]
    ) -> Iterator[tuple[TermSequence, range]]:
        windows = [window for of_text in self.processor.split(texts) for window in of_text]
        windows.sort(key=lambda window: len(window.ids))
        groups = {id(own): own for own in terms}
        spans = {key: list(self.processor.group(own)) for key, own in groups.items()}
        for first in range(0, max(map(len, spans.values()), default=0), GROUPS_PER_SLICE):
            for window in windows:
                own = terms[window.text]
                for span in spans[id(own)][first : first + GROUPS_PER_SLICE]:
                    yield TermSequence(window, own[span.start : span.stop]), span

    def _batches(
        self, texts: Sequence[Text], terms: Sequence[Sequence[TermIds]], batch_size: int | None
    ) -> Iterator[list[tuple[TermSequence, range]]]:
        roomy = self.model.device.type != "cpu" or self.model.config.min_similarity is not None
        limit = ROOMY_BATCH_TOKENS if roomy else BATCH_TOKENS
        batch: list[tuple[TermSequence, range]] = []
        tokens = 0
        for sequence, span in self._sequences(texts, terms):
            # Cutting between two groups of one window would encode that window twice.
            new_window = not batch or batch[-1][0].window is not sequence.window
            if len(batch) == batch_size or tokens >= limit * (1 if new_window else 2):
                yield batch
                batch, tokens = [], 0
            batch.append((sequence, span))
            tokens += sum(map(len, sequence.terms)) + len(sequence.window.ids)
        if batch:
            yield batch

    def _forward(self, sequences: list[TermSequence]) -> Any:
        inputs = self.processor.pack(sequences)
        if inputs.pop("term_ids", None) is not None:
            distinct = dict.fromkeys(term for sequence in sequences for term in sequence.terms)
            inputs["lower_term_states"] = self.cache(list(distinct))
        return self.run(**{name: value.to(self.model.device) for name, value in inputs.items()})

    def _merge(
        self,
        batch: list[tuple[TermSequence, range]],
        output: Any,
        results: list[Scores],
        evidence_above: float,
    ) -> None:
        logits, support = output.logits.float().cpu().numpy(), output.support.float().cpu().numpy()
        margins = logits[:, 1] - logits[:, 0]
        votes = None
        if output.status_logits is not None:
            votes = (output.status_logits * window_weights(output.logits)).cpu().numpy()
        first = 0
        for sequence, span in batch:
            result, here = results[sequence.window.text], margins[first : first + len(span)]
            better = np.flatnonzero(here > result.margins[span.start : span.stop])
            result.margins[span.start + better] = here[better]
            if votes is not None and self.model.config.status_reads_evidence:
                result.status_votes[span.start : span.stop] += votes[first : first + len(span)]
            elif votes is not None:
                result.status_votes[span.start + better] = votes[first + better]
            for index in better[here[better] >= evidence_above].tolist():
                weights = support[first + index, self.processor.text_start(sequence) :]
                result.places[span.start + index] = supporting_place(weights, sequence.window.places)
            first += len(span)
