"""The plain peer of the term vectors: each clause gets MiniLM's nearest term, if that is near enough."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from benchmarks import corpora, teams
from medmatch.languages import CHINESE, prevailing
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.terminology import Terminology, load_terminology

CLAUSE_END = re.compile(r"[.,;!?，。；！？\n]| (?:and|but) ")
THRESHOLDS = np.arange(0.2, 0.9, 0.025)

_encoder = cache(SentenceEncoder)


def nearest(terms: Terminology, texts: Sequence[str]) -> list[dict[str, float]]:
    """Return the best cosine of each term that a clause is nearest to. A description counts too."""
    encode = _encoder(prevailing(term.term for term in terms).retriever)
    names = [(term.id, name) for term in terms for name in term.names]
    names += [(term.id, f"{term.term}: {term.description}") for term in terms if term.description]
    clauses = [(n, part) for n, text in enumerate(texts) for part in CLAUSE_END.split(text) if part.strip()]
    cosines = encode([clause for _, clause in clauses]) @ encode([name for _, name in names]).T
    found: list[dict[str, float]] = [{} for _ in texts]
    for (number, _), row in zip(clauses, cosines, strict=True):
        id = names[row.argmax()][0]
        found[number][id] = max(found[number].get(id, 0.0), float(row.max()))
    return found


def _above(found: list[dict[str, float]], threshold: float) -> list[set[str]]:
    return [{id for id, cosine in cosines.items() if cosine >= threshold} for cosines in found]


@cache
def threshold_for(chinese: bool) -> float:
    """Return the best on the corpus's validation teams of that language, which the verifier learns from."""
    found, texts = [], []
    for terms, messages in teams.of_corpus().values():
        if (prevailing(term.term for term in terms) is CHINESE) == chinese:
            found += nearest(terms, [row["text"] for row in messages])
            texts += [corpora.Labelled(row["text"], set(row["labels"])) for row in messages]
    return max(THRESHOLDS, key=lambda threshold: corpora.figures(_above(found, threshold), texts)["micro_f1"])


def minilm(terms: str | Terminology) -> Callable[[Sequence[str]], list[set[str]]]:
    terminology = load_terminology(terms)
    threshold = threshold_for(prevailing(term.term for term in terminology) is CHINESE)
    return lambda texts: _above(nearest(terminology, texts), threshold)
