"""`--review N`: the rows of findings that are most worth a reviewer's time."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from medmatch.corrections.wordings import Words, words_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.mentions import Sentences, mentions_of
from medmatch.jobs.shapes.shape import Coded

# Both are chosen, not fitted. `python -m benchmarks.review` measures what the rows that they select gain.
LEAST_SCORE = 0.1  # of the near misses that a detector is asked for
DISCOUNT_IF_ALIKE = 0.8  # for each chosen row that has the same term and a word in common


@dataclass
class Wording:
    """All the mentions with the same words and term. `doubt` is how many of them are likely mistakes."""

    words: Words
    record: Record
    doubt: float = 0.0


@dataclass(frozen=True)
class WorthReviewing(Findings):
    """One row for each of the wordings whose verdicts would mend the most mistakes.

    Args:
        threshold: The score from which a mention is an answer. A near miss is a mistake if it is right.
    """

    count: int = 0
    threshold: float = 0.0

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        wordings: dict[tuple[Words, str | None, str | None], Wording] = {}
        for coded in rows:
            sentences = Sentences(coded.text, self.is_linking)
            for mention in mentions_of(coded):
                words, score = words_of(mention["text"]), mention["score"]
                if not words or score == 1:  # a reviewer has decided it
                    continue
                if (key := (words, mention["id"], mention.get("terminology"))) not in wordings:
                    wordings[key] = Wording(words, self.record(coded, mention, sentences))
                is_near_miss = score < self.threshold and not self.is_linking
                wordings[key].doubt += score if is_near_miss else 1 - score
        return (wording.record for wording in _chosen(list(wordings.values()), self.count))


def _chosen(wordings: Sequence[Wording], count: int) -> list[Wording]:
    """Take the most doubtful in turn. A wording's worth only falls, so it is updated when it comes first."""
    queue = [(-wording.doubt, number) for number, wording in enumerate(wordings)]
    heapq.heapify(queue)
    chosen: list[Wording] = []
    seen: Counter[tuple[str, str | None]] = Counter()
    while queue and len(chosen) < count:
        claimed, number = heapq.heappop(queue)
        wording = wordings[number]
        keys = {(word, wording.record["id"]) for word in wording.words}
        worth = wording.doubt * DISCOUNT_IF_ALIKE ** max(seen[key] for key in keys)
        if worth < -claimed:
            heapq.heappush(queue, (-worth, number))
        else:
            chosen.append(wording)
            seen.update(keys)
    return chosen
