"""Makes pre-training examples on the fly: which terms to ask about, and which tokens to hide."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count

from torch.utils.data import IterableDataset, get_worker_info

from .dictionary import Match, TermDictionary, fold, leftmost_longest
from .losses_tspmn import IGNORED
from .processing_tspmn import TermIds, TSPMNProcessor, Window
from .texts_tspmn import Text, turns_of

WORD = re.compile(r"[^\s\u2e80-\U0003ffff]+|\S")  # in a script without spaces, each character is one
MOST_VISITS = 4  # to one text in an epoch, as in the paper's code
SHUFFLE_BUFFER = 10_000  # texts, which bounds memory
LOOKALIKE_SHARE = 0.2  # of a sequence's terms, so that one shared word does not pass for a match
MLM_SHARE, MLM_ODDS = 0.15, (8, 1, 1)  # BERT's: tokens hidden, and the odds of mask, same and random token


@dataclass(frozen=True)
class MaskedText:
    """A window with tokens hidden, the originals of those, and terms that do or do not belong."""

    window: Window
    token_labels: list[int]
    names: list[str]
    terms: list[TermIds]
    labels: list[float]


def names_in(dictionary: TermDictionary, text: Text) -> set[int]:
    return {m[2] for _, content in turns_of(text) for m in leftmost_longest(dictionary.find(content))}


def visits(names: int, max_positives: int) -> int:
    return min(MOST_VISITS, -(-names // max_positives))


class CorpusStream(IterableDataset[tuple[int, Text]]):
    """An endless, shuffled stream of the texts that hold a term, each with a serial number.

    Memory is one shuffle buffer, whatever the size of the corpus. The order depends on the seed alone.
    """

    def __init__(
        self, read: Callable[[], Iterable[Text]], dictionary: TermDictionary, max_positives: int, seed: int
    ) -> None:
        self.read, self.dictionary, self.max_positives, self.seed = read, dictionary, max_positives, seed

    def _epoch(self, rng: random.Random) -> Iterator[Text]:
        buffer: list[Text] = []
        for text in self.read():
            buffer += [text] * visits(len(names_in(self.dictionary, text)), self.max_positives)
            while len(buffer) > SHUFFLE_BUFFER:
                place = rng.randrange(len(buffer))
                buffer[place], buffer[-1] = buffer[-1], buffer[place]
                yield buffer.pop()
        rng.shuffle(buffer)
        yield from buffer

    def __iter__(self) -> Iterator[tuple[int, Text]]:
        worker = get_worker_info()
        workers, own = (worker.num_workers, worker.id) if worker else (1, 0)
        texts = (text for epoch in count() for text in self._epoch(random.Random(f"{self.seed} {epoch}")))
        return (item for item in enumerate(texts) if item[0] % workers == own)


@dataclass
class TermSampler:
    """Draws the examples of CTD and MMTM.

    Args:
        frequencies: In how many texts of the corpus each name occurs. Negatives follow these, so
            that a term's being common says nothing of its label.
        visible_share: How many positives stay unmasked, so that plain matches are learnt too.
        synonym_share: How many positives are asked for by another of their names.
    """

    processor: TSPMNProcessor
    dictionary: TermDictionary
    frequencies: Counter[int]
    max_positives: int = 4
    visible_share: float = 0.2
    synonym_share: float = 0.3

    def __post_init__(self) -> None:
        self._seen = sorted(self.frequencies)
        self._totals = list(accumulate(self.frequencies[name] for name in self._seen))
        self._with_part: dict[str, list[int]] = defaultdict(list)
        for name in self._seen:
            for part in WORD.findall(self.dictionary.names[name]):
                self._with_part[part].append(name)

    def _asked_as(self, name: int, rng: random.Random) -> int:
        synonyms = self.dictionary.synonyms(name)
        return rng.choice(synonyms) if synonyms and rng.random() < self.synonym_share else name

    def __call__(self, texts: Sequence[Text], rng: random.Random) -> list[MaskedText]:
        # One pool serves the whole batch, so that `late` has few terms to encode.
        size = self.processor.terms_per_sequence
        pool = rng.choices(self._seen, cum_weights=self._totals, k=2 * size)
        pool += rng.choices(range(len(self.dictionary.names)), k=max(2, size // 8))
        pool = [self._asked_as(name, rng) for name in pool]
        windows = self.processor.split(texts)
        return [self._example(text, own, pool, rng) for text, own in zip(texts, windows, strict=True)]

    def _example(self, text: Text, windows: list[Window], pool: list[int], rng: random.Random) -> MaskedText:
        contents = [content for _, content in turns_of(text)]
        matches = [self.dictionary.find(content) for content in contents]
        longest = [(turn, m) for turn, found in enumerate(matches) for m in leftmost_longest(found)]
        window, inside = Window(0, [], []), []
        for window in rng.sample(windows, len(windows)):
            if inside := sorted({match[2] for turn, match in longest if _holds(window, turn, match)}):
                break
        size = self.processor.terms_per_sequence
        positives = rng.sample(inside, min(len(inside), self.max_positives, max(1, size // 2)))
        hidden = {name for name in positives if rng.random() >= self.visible_share}
        spans = [[(start, end) for start, end, name in found if name in hidden] for found in matches]

        labels = {self._asked_as(name, rng): 1.0 for name in positives}
        found = {match[2] for of_turn in matches for match in of_turn}
        barred = found.union(*map(self.dictionary.synonyms, found))
        folded = fold("\n".join(contents))
        for name in [*self._lookalikes(positives, rng), *rng.sample(pool, len(pool))]:
            if len(labels) < size and name not in barred and self.dictionary.names[name] not in folded:
                labels[name] = 0.0
        order = rng.sample(list(labels), len(labels))
        names = [self.dictionary.names[name] for name in order]
        masked = [bool(p and any(a < p[2] and p[1] < b for a, b in spans[p[0]])) for p in window.places]
        window, token_labels = hide(window, masked, lambda _: self.processor.tokenizer.mask_token_id)
        terms = self.processor.encode_terms(names)
        return MaskedText(window, token_labels, names, terms, [labels[name] for name in order])

    def _lookalikes(self, positives: list[int], rng: random.Random) -> list[int]:
        """Names that share a word, or a Chinese character, with a positive."""
        wanted = round(self.processor.terms_per_sequence * LOOKALIKE_SHARE) if positives else 0
        parts = (
            rng.choice(WORD.findall(self.dictionary.names[rng.choice(positives)])) for _ in range(wanted)
        )
        return [rng.choice(self._with_part[part]) for part in parts if part in self._with_part]


def _holds(window: Window, turn: int, match: Match) -> bool:
    places = [place for place in window.places if place]
    return places[0][:2] <= (turn, match[0]) and (turn, match[1]) <= (places[-1][0], places[-1][2])


def hide(window: Window, masked: list[bool], stand_in: Callable[[int], int]) -> tuple[Window, list[int]]:
    """The window with stand-ins for its masked tokens, and the labels that restore them."""
    tokens = list(zip(window.ids, masked, strict=True))
    ids = [stand_in(token) if hidden else token for token, hidden in tokens]
    return replace(window, ids=ids), [token if hidden else IGNORED for token, hidden in tokens]


@dataclass
class TokenSampler:
    """BERT's own masking, with no terms: the paper's MedBERT ablation."""

    processor: TSPMNProcessor

    def __call__(self, texts: Sequence[Text], rng: random.Random) -> list[MaskedText]:
        tokenizer = self.processor.tokenizer
        mask, vocabulary = tokenizer.mask_token_id, tokenizer.vocab_size

        def stand_in(token: int) -> int:
            return rng.choices([mask, token, rng.randrange(vocabulary)], MLM_ODDS)[0]

        examples = []
        for windows in self.processor.split(texts):
            window = rng.choice(windows or [Window(0, [], [])])
            masked = [bool(place) and rng.random() < MLM_SHARE for place in window.places]
            examples.append(MaskedText(*hide(window, masked, stand_in), [], [], []))
        return examples


Sampler = Callable[[Sequence[Text], random.Random], list[MaskedText]]
