"""Finds terms by their names' words, and has the verifier score each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from medmatch.alignment.aligner import PASSAGES_PER_PRODUCT, Aligner
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.wordings import Origin
from medmatch.detection.features import features_of
from medmatch.detection.floors import floor_of
from medmatch.detection.mentions import Candidate, Proposal
from medmatch.text.document import Document
from medmatch.verifier import Verifier


def candidates_of(aligner: Aligner, documents: Sequence[Document]) -> Iterator[list[Candidate]]:
    """Yield candidates a block at a time, so that memory does not grow with a text's length."""
    passages = ((number, p) for number, document in enumerate(documents) for p in aligner.passages(document))
    while block := list(islice(passages, PASSAGES_PER_PRODUCT)):
        candidates = []
        for (number, _), alignments in zip(block, aligner([passage for _, passage in block]), strict=True):
            listed = [alignment for alignment in alignments if alignment.name.origin is not Origin.UNLISTED]
            for alignment, features in zip(listed, features_of(listed, aligner.lexicon), strict=True):
                floor = floor_of(alignment, features)
                candidates.append(Candidate(number, _proposal(alignment), features.row, floor))
        yield candidates


def _proposal(alignment: Alignment) -> Proposal:
    name = alignment.name
    return Proposal(name.term, name.text, alignment.span, 0.0, is_shared=name.origin >= Origin.WORDING)


@dataclass(frozen=True)
class AlignmentFinder:
    aligner: Aligner
    verifier: Verifier

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found: list[list[Proposal]] = [[] for _ in documents]
        for candidates in candidates_of(self.aligner, documents):
            scores = self.verifier.trees["alignment"]([candidate.features for candidate in candidates])
            for candidate, probability in zip(candidates, scores.tolist(), strict=True):
                if (score := candidate.score(probability)) >= threshold:
                    found[candidate.document].append(replace(candidate.proposal, score=score))
        return found
