"""Takes documents a block of passages at a time, and compares each name that their words spell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

from medmatch.comparing import comparison
from medmatch.comparing.floors import floor_of
from medmatch.comparing.pruning import pruned
from medmatch.comparing.setting import Margins, Setting, margins_of, setting_of
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.proposing.candidate import Candidate
from medmatch.proposing.proposal import Proposal
from medmatch.proposing.words import PASSAGES_PER_BLOCK, Aligner
from medmatch.text.blocks import blocks
from medmatch.text.document import Document

COLUMNS = comparison.COLUMNS + Setting._fields + Margins._fields


class Spelt(NamedTuple):
    """A candidate that the words of this passage of a block spell, with its features and its least score."""

    passage: int
    candidate: Candidate
    row: tuple[float, ...]
    floor: float

    def proposal(self, score: float) -> Proposal:
        name, span = self.candidate.name, self.candidate.passage.span_of(self.candidate.places)
        return Proposal(name.term, name.text, span, score, is_shared=name.origin >= Origin.WORDING)


class Block:
    """Passages that are scored together, and what their words spell.

    Args:
        runs: Each a run of one document's passages, with that document's number.

    Attributes:
        unlisted: For each passage, the built-in concepts that it spells and the terminology lacks.
    """

    def __init__(self, runs: list[list[tuple[Passage, int]]], aligner: Aligner) -> None:
        self.passages, self.documents = map(list, zip(*chain.from_iterable(runs), strict=True))
        self.lengths = list(map(len, runs))
        self.spelt: list[Spelt] = []
        self.unlisted: list[list[Candidate]] = []
        for number, found in enumerate(map(pruned, aligner(self.passages))):
            self.unlisted.append([one for one in found if one.name.origin is Origin.UNLISTED and one.is_sure])
            listed = [one for one in found if one.name.origin is not Origin.UNLISTED]
            listed.sort(key=lambda one: -one.fit)
            for one in listed:
                compared, setting, margins = comparison.compare(one), setting_of(one), margins_of(one, listed)
                floor = floor_of(one, compared, setting, margins)
                self.spelt.append(Spelt(number, one, compared.row + setting + margins, floor))


def blocks_of(aligner: Aligner, documents: Sequence[Document]) -> Iterator[Block]:
    """Yield passages a block at a time, so that memory does not grow with a text's length.

    A document is cut in the same places whatever stands before it, so that its findings stay the same.
    """

    def runs() -> Iterator[list[tuple[Passage, int]]]:
        for number, document in enumerate(documents):
            passages = zip(aligner.passages(document), repeat(number))
            while run := list(islice(passages, PASSAGES_PER_BLOCK)):
                yield run

    return (Block(some, aligner) for some in blocks(runs(), len, PASSAGES_PER_BLOCK))
