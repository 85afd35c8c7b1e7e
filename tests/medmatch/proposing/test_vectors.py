"""The search for a clause's best span, against plain loops."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medmatch import Detector
from medmatch.proposing import vectors as proposals
from medmatch.proposing.clauses import MOST_WORDS, TELLING, ClauseSums
from medmatch.text.reader import Reader
from medmatch.vectors.table import shipped_vectors

WORDS = "migraine pounding sore aching the my garden tablets dizzy , and".split()
aligner = Detector(terms=["headache"]).scoring.default.aligner


def clauses_of(text):
    passages = list(aligner.passages(Reader()(text)))
    return ClauseSums(shipped_vectors())(passages, [len(passages)])


def test_a_clause_sums_to_the_vector_of_its_text():
    clauses = clauses_of("My head is really pounding, and the throat hurts")
    sums = clauses.sum(clauses.starts[:-1], clauses.starts[1:])
    vectors = shipped_vectors()
    assert np.allclose(
        sums, vectors.sums(vectors.tokenize(["My head is really pounding", "the throat hurts"])), atol=1e-5
    )


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=25))
def test_the_best_span_is_that_of_a_plain_search(words):
    clauses, (target,) = clauses_of(" ".join(words)), shipped_vectors()(["headache"])
    assert np.diff(clauses.starts).max() <= MOST_WORDS
    numbers = np.arange(len(clauses))
    spans = proposals.best_spans(clauses, numbers, numbers, np.tile(target, (len(clauses), 1)))

    def measured(start, stop):
        total = clauses.sums[stop] - clauses.sums[start]
        length = max(np.linalg.norm(total), 0.01) if clauses.count(TELLING, start, stop) else np.inf
        return total @ target / length ** (1 - proposals.FULLNESS), total @ target / length

    found = dict(zip(spans.clauses.tolist(), zip(spans.starts, spans.stops, strict=True), strict=True))
    for number in numbers:
        edges = range(clauses.starts[number], clauses.starts[number + 1] + 1)
        merit, cosine = max(measured(*span) for span in combinations(edges, 2))
        assert (number in found) == (cosine >= proposals.LEAST_FOR_A_SPAN)
        assert number not in found or np.isclose(measured(*found[number])[0], merit, atol=1e-4)
