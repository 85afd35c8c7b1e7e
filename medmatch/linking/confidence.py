"""How sure a link is, before calibration."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.retrieval.index import SAME_NAME, Hit

RIVALS = 4


def confidences(hits: Sequence[Hit], most_lead: float) -> list[float]:
    """Each hit's similarity, plus its lead over the runners-up, which counts up to `most_lead`.

    When a phrase's code is missing, several of its neighbours are about as close, and none leads.
    A name that is spelt like the phrase has the whole lead, however close its neighbours are.
    """
    rivals = [hit.similarity for hit in hits[1 : 1 + RIVALS]]
    level = sum(rivals) / len(rivals) if rivals else 1.0

    def lead(similarity: float) -> float:
        return most_lead if similarity >= SAME_NAME else min(max(similarity - level, 0.0), most_lead)

    return [hit.similarity + lead(hit.similarity) for hit in hits]
