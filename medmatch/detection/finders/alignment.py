"""Finds where the words of a term's name stand, and describes each such mention for the verifier."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.alignment import Alignment
from medmatch.alignment.passage import Passage
from medmatch.alignment.wordings import Origin
from medmatch.detection.features import features_of
from medmatch.detection.floors import floor_of
from medmatch.detection.mentions import Proposal


class NamedMention(NamedTuple):
    """An alignment in the passage of this number, with the least score that it may get."""

    passage: int
    alignment: Alignment
    features: tuple[float, ...]
    floor: float

    def proposal(self, score: float) -> Proposal:
        name = self.alignment.name
        return Proposal(
            name.term, name.text, self.alignment.span, score, is_shared=name.origin >= Origin.WORDING
        )


class Names(NamedTuple):
    """`unlisted` has, for each passage, the built-in concepts that it spells and the terminology lacks."""

    mentions: list[NamedMention]
    unlisted: list[list[Alignment]]


def names_in(aligner: Aligner, passages: Sequence[Passage]) -> Names:
    found = Names([], [])
    for number, alignments in enumerate(aligner(passages)):
        listed = [one for one in alignments if one.name.origin is not Origin.UNLISTED]
        found.unlisted.append(
            [one for one in alignments if one.name.origin is Origin.UNLISTED and one.is_sure]
        )
        for alignment, features in zip(listed, features_of(listed, aligner.lexicon), strict=True):
            found.mentions.append(
                NamedMention(number, alignment, features.row, floor_of(alignment, features))
            )
    return found
