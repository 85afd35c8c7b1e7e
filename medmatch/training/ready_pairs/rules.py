"""Changes a name by rule: so that it means something else, or so that it means the same."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import permutations
from pathlib import Path
from random import Random

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from medmatch import resources
from medmatch.languages import ENGLISH, prevailing
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.training.ready_pairs.relatives import WORD, stems_of
from medmatch.training.vectors.sources import Synonymy
from medmatch.vectors.table import START, TermVectors
from modeling_dabimpm.shortening import LONG_WORD

QUALIFIERS = Path(__file__).parents[1] / "frames" / "qualifiers.txt"
NUMERALS = ("1 2 3 4 5 6".split(), "i ii iii iv v vi".split())
ALIKE_IN_SPELLING, LOOKALIKES = 0.66, 8  # a share of the letters, and the most for one word
# Cosines from which two words may be synonyms. Lookalikes get more room, as no concept's names have both.
ONE_SITE, ONE_LOOKALIKE = 0.5, 0.8
SOUNDS_ALIKE = {
    "a": "eo",
    "e": "aiy",
    "i": "ey",
    "o": "au",
    "u": "oi",
    "y": "i",
    "c": "sk",
    "s": "cz",
    "k": "c",
}
VOWELS = "aeiou"

Axis = list[list[str]]  # poles, each with its ways to be put


@cache
def qualifiers(language: str) -> list[Axis]:
    lines = [line for line in resources.lines_of(QUALIFIERS) if prevailing([line]).code == language]
    return [[pole.split("; ") for pole in line.split(" | ")] for line in lines]


class NearMisses:
    """Each method returns the name with one word replaced, or None if it has no word of that kind."""

    def __init__(self, concepts: Sequence[Synonymy], vectors: TermVectors) -> None:
        self._vectors = vectors
        self._concepts_with: dict[str, set[int]] = defaultdict(set)
        for number, concept in enumerate(concepts):
            for word in WORD.findall(" ".join(concept.names).lower()):
                self._concepts_with[word].add(number)
        self._long_words = sorted(filter(LONG_WORD.fullmatch, self._concepts_with))
        self._regions = {word: line.split() for line in ENGLISH.lines("body_parts") for word in line.split()}
        axes = [line.split() for line in ENGLISH.lines("opposed_prefixes")]
        axes += [["", prefix] for prefix in sorted(ENGLISH.words("negating_prefixes")) if len(prefix) > 1]
        self._prefixes = [both for axis in axes for both in permutations(axis, 2)]
        self._opposites = cache(self._opposites_of)
        self._sites = cache(self._sites_near)
        self._lookalikes = cache(self._lookalikes_of)

    def opposite(self, name: str, rng: Random) -> str | None:
        """Sides, numbers and prefixes count: left and right, 1 and 2, hypo- and hyper-."""
        return _replaced(name, self._opposites, rng)

    def site(self, name: str, rng: Random) -> str | None:
        return _replaced(name, self._sites, rng)

    def lookalike(self, name: str, rng: Random) -> str | None:
        """As ureteral is to urethral, and latent to late."""
        return _replaced(name, self._lookalikes, rng)

    def _opposites_of(self, word: str) -> list[str]:
        numbers = [other for series in NUMERALS if word in series for other in series if other != word]
        prefixed = (new + word.removeprefix(old) for old, new in self._prefixes if word.startswith(old))
        known = [
            one for one in prefixed if LONG_WORD.fullmatch(min(one, word, key=len)) and self._is_used(one)
        ]
        return sorted({*ENGLISH.opposites.get(word, ()), *numbers, *known})

    def _is_used(self, word: str) -> bool:
        return word in self._concepts_with

    def _sites_near(self, word: str) -> list[str]:
        return self._unlike(word, self._regions.get(word, []), ONE_SITE)

    def _lookalikes_of(self, word: str) -> list[str]:
        if not (LONG_WORD.fullmatch(word) and self._is_used(word)):
            return []
        scorer, own = Levenshtein.normalized_similarity, self._concepts_with[word]
        found = process.extract(
            word, self._long_words, scorer=scorer, score_cutoff=ALIKE_IN_SPELLING, limit=LOOKALIKES
        )
        others = [other for other, _, _ in found if own.isdisjoint(self._concepts_with[other])]
        sound = ENGLISH.forms.sound
        return self._unlike(word, [other for other in others if sound(other) != sound(word)], ONE_LOOKALIKE)

    def _unlike(self, word: str, others: list[str], limit: float) -> list[str]:
        others = [other for other in others if stems_of(other) != stems_of(word)]
        if not others:
            return []
        vectors = self._vectors([word, *others])
        return [
            other for other, cosine in zip(others, vectors[1:] @ vectors[0], strict=True) if cosine < limit
        ]

    def misspelt(self, name: str, rng: Random) -> str:
        """Return the name with a slip that makes no other word, if it has a word long enough."""
        return _replaced(name, lambda word: self._slips(word, rng), rng) or name

    def _slips(self, word: str, rng: Random) -> list[str]:
        if not LONG_WORD.fullmatch(word):
            return []
        slip = _slip(word, rng)
        slip = _slip(slip, rng) if rng.random() < len(word) / 50 else slip  # long words often have two
        is_a_word = self._is_used(slip) or self._vectors.tokenizer.token_to_id(START + slip) is not None
        return [] if is_a_word else [slip]


def _replaced(name: str, substitutes: Callable[[str], list[str]], rng: Random) -> str | None:
    words = list(WORD.finditer(name))
    for word in rng.sample(words, len(words)):
        if others := substitutes(word[0].lower()):
            return name[: word.start()] + rng.choice(others) + name[word.end() :]
    return None


def _slip(word: str, rng: Random) -> str:
    """Drop, double, swap or mishear a letter other than the first."""
    place = rng.randrange(1, len(word) - 1)
    before, letter, after = word[:place], word[place], word[place + 1 :]
    heard = rng.choice(SOUNDS_ALIKE.get(letter, letter * 2 if letter in VOWELS else [""]))
    ways = (after, letter * 2 + after, after[0] + letter + after[1:], heard + after, heard + after)
    return before + rng.choice(ways)


def reordered(name: str, rng: Random) -> str:
    """
    >>> reordered("cyst of the kidney", Random(0)), reordered("simple cyst", Random(0))
    ('kidney cyst', 'cyst, simple')
    """
    if parts := re.fullmatch(r"(.+?)(?: (?:of|in)(?: the)?|,) (.+)", name):
        return f"{parts[2]} {parts[1]}"
    rest, _, head = name.rpartition(" ")
    is_a_site = rest.lower().rpartition(" ")[2] in ENGLISH.words("body_parts")
    return (
        head + (rng.choice((" of the ", " of ", " in the ")) if is_a_site else ", ") + rest if rest else name
    )


def negated(name: str, rng: Random) -> str:
    return ("非" if HAN_CHARACTER.search(name) else rng.choice(("non-", "non-", "non ", "non"))) + name
