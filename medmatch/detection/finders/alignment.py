"""Finds terms by their names' words, and has the verifier score each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from medmatch.alignment.aligner import PASSAGES_PER_PRODUCT, Aligner
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.wordings import Origin
from medmatch.detection.features import features_of
from medmatch.detection.mentions import Candidate, Proposal
from medmatch.text.document import Document
from medmatch.verifier import Verifier

LEAST_SCORE_IF_QUOTED = 0.5


def candidates_of(aligner: Aligner, documents: Sequence[Document]) -> Iterator[list[Candidate]]:
    """Yield candidates a block at a time, so that memory does not grow with a text's length."""
    passages = ((number, p) for number, document in enumerate(documents) for p in aligner.passages(document))
    while block := list(islice(passages, PASSAGES_PER_PRODUCT)):
        candidates = []
        for (number, _), alignments in zip(block, aligner([passage for _, passage in block]), strict=True):
            listed = [alignment for alignment in alignments if alignment.name.origin is not Origin.UNLISTED]
            for alignment, features in zip(listed, features_of(listed, aligner.lexicon), strict=True):
                candidates.append(Candidate(number, _proposal(alignment), features))
        yield candidates


def _proposal(alignment: Alignment) -> Proposal:
    """A name that is quoted is always found, however unlike the verifier's data its terminology is."""
    name = alignment.name
    least = LEAST_SCORE_IF_QUOTED if _is_quoted(alignment) else 0.0
    return Proposal(name.term, name.text, alignment.span, least, is_shared=name.origin >= Origin.WORDING)


def _is_quoted(alignment: Alignment) -> bool:
    """Return whether the text has the name verbatim, in whole words, and not just as a synonym's acronym."""
    name, places = alignment.name, alignment.places
    if len(name.units) == 1 and name.units[0].isupper() and name.origin is Origin.SYNONYM:
        return False
    return alignment.is_verbatim and alignment.passage.inside_words.isdisjoint((places[0], places[-1] + 1))


@dataclass(frozen=True)
class AlignmentFinder:
    aligner: Aligner
    verifier: Verifier

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        found: list[list[Proposal]] = [[] for _ in documents]
        for candidates in candidates_of(self.aligner, documents):
            scores = self.verifier.trees["alignment"]([candidate.features for candidate in candidates])
            for (number, proposal, _), score in zip(candidates, scores.tolist(), strict=True):
                score = round(max(score, proposal.score), 4)
                if score >= threshold:
                    found[number].append(replace(proposal, score=score))
        return found
