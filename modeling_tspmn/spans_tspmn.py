"""Finds the run of words that is most like each term, by sums of word vectors and of the encoder's states."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .late_tspmn import PairLayout

# Stored weights were trained with these, so they are part of the format.
LONGEST_SPAN = 16  # tokens
SOFTENING = 0.1  # added to a sum's squared length, so that words which say nothing are like no term
BARRED = -1e4


class Spans:
    """Every run of whole words within a clause, as `[rows, first token, length - 1]`.

    Args:
        words: `[rows, width]`, false at padding and special tokens.
        starts: Whether each token is the first of its word.
        breaks: Whether it ends a clause.
    """

    def __init__(self, words: Tensor, starts: Tensor, breaks: Tensor) -> None:
        self.columns = torch.arange(words.shape[1], device=words.device)
        self.stops = self.columns[:, None] + torch.arange(1, LONGEST_SPAN + 1, device=words.device)
        self.inside = words & ~breaks
        clauses = (~self.inside).long().cumsum(1)
        self.same_clause = ((clauses[:, :, None] == clauses[:, None]) & self.inside[:, None]).float()
        is_unbroken = self._sums((~self.inside).float()) == 0
        ends_a_word = self._at_stops((self.inside & ~starts).float()) == 0
        self.allowed = is_unbroken & ends_a_word & starts[:, :, None]

    def _at_stops(self, values: Tensor) -> Tensor:
        """`[..., width]` to `[..., width, lengths]`: the value just past each span."""
        padded = functional.pad(values, (0, LONGEST_SPAN))
        return padded.index_select(-1, self.stops.flatten()).reshape(*values.shape[:-1], -1, LONGEST_SPAN)

    def _sums(self, values: Tensor) -> Tensor:
        """`[..., width]` to `[..., width, lengths]`. What lies past the end counts as 1."""
        totals = functional.pad(functional.pad(values, (0, LONGEST_SPAN), value=1.0), (1, 0)).cumsum(-1)
        at_stops = totals.index_select(-1, self.stops.flatten()).reshape(*values.shape[:-1], -1, LONGEST_SPAN)
        return at_stops - totals[..., : values.shape[-1], None]

    def cosines(self, tokens: Tensor, terms: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Each term's cosine with each span, and with each span's clause.

        Args:
            tokens: `[rows, width, size]`.
            terms: `[sequences, n, size]`, which read these `windows` of the rows.

        Returns:
            `[sequences, n, width, lengths]` and `[sequences, n, width, 1]`.
        """
        tokens = tokens.float() * self.inside[:, :, None]
        gram = tokens @ tokens.transpose(1, 2)  # [rows, width, width]
        totals = functional.pad(gram, (1, 0, 1, 0)).cumsum(1).cumsum(2).flatten(1)
        side = self.columns.shape[0] + 1
        first, stop = self.columns[:, None], self.stops.clamp(max=side - 1)
        squares = totals[:, stop * side + stop] - 2 * totals[:, first * side + stop]
        span_lengths = ((squares + totals[:, first * side + first]).clamp(min=0) + SOFTENING).sqrt()
        clause_lengths = (
            ((self.same_clause @ gram) * self.same_clause).sum(2).clamp(min=0) + SOFTENING
        ).sqrt()
        dots = functional.normalize(terms.float(), dim=2) @ tokens.index_select(0, windows).transpose(1, 2)
        of_clauses = dots @ self.same_clause[windows].transpose(1, 2) / clause_lengths[windows][:, None]
        return self._sums(dots) / span_lengths[windows][:, None], of_clauses[..., None]


def best_spans(
    spans: Spans, views: Sequence[tuple[Tensor, Tensor, Sequence[float]]], pairing: PairLayout
) -> tuple[Tensor, Tensor]:
    """Find each pair's best span.

    Args:
        views: Each the text's vectors `[rows, width, size]`, the distinct terms' `[terms, size]`, and the
            weights of their cosines with a span and with its clause.

    Returns:
        The span's weighted sum of cosines, `[pairs]`, and 1 at each of its tokens, `[pairs, width]`.
    """
    scores = torch.where(spans.allowed, 0.0, BARRED)[pairing.windows][:, None]
    with torch.autocast(scores.device.type, enabled=False):  # differences of running sums need full precision
        for tokens, terms, (for_span, for_clause) in views:
            candidates = functional.embedding(pairing.candidates.clamp(min=0), terms)
            of_spans, of_clauses = spans.cosines(tokens, candidates, pairing.windows)
            scores = scores + for_span * of_spans + for_clause * of_clauses
    real = (pairing.candidates >= 0).flatten().nonzero()[:, 0]
    similarity, best = (values.flatten()[real] for values in scores.flatten(2).max(2))
    first = torch.div(best, LONGEST_SPAN, rounding_mode="floor")[:, None]
    support = (spans.columns >= first) & (spans.columns <= first + best[:, None] % LONGEST_SPAN)
    return similarity.clamp(min=-1), support.float()
