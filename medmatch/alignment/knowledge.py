"""The word lists of `resources/`, keyed by unit: an English lemma or a Chinese morpheme."""

from __future__ import annotations

from collections import defaultdict
from functools import cache, lru_cache
from itertools import permutations

from medmatch import resources
from medmatch.text import chinese
from medmatch.text.words import lemma

OPPOSED_PREFIXES = (
    ("hyper", "hypo", "normo"),
    ("macro", "micro", "normo"),
    ("brady", "tachy"),
    ("over", "under"),
    ("intra", "extra", "inter"),
    ("pre", "post"),
    ("uni", "bi"),
    ("poly", "oligo", "mono", "an"),
    ("endo", "exo", "eso"),
    ("supra", "infra", "sub"),
    ("up", "down"),
    ("ab", "ad"),
)
NEGATIONS = frozenset({"no", "not", "never", "without", "不", "没", "无"})
SIDES = frozenset({"left", "right", "bilateral", "左", "右", "双侧"})
NEGATING_PREFIXES = ("a", "an", "ab", "in", "im", "ir", "un", "non", "dis", "dys", "mal")


def unit_of(word: str) -> str:
    if word.isascii():
        return lemma(word)
    return chinese.morphemes().get(chinese.standard(word), chinese.standard(word))


@cache
def units(name: str) -> frozenset[str]:
    """Return the units of a list such as `neutral.txt`."""
    return frozenset(map(unit_of, resources.words(name)))


@cache
def neutral() -> frozenset[str]:
    """Return the units that alone are no finding."""
    return units("neutral.txt") | units("body_parts.txt")


@cache
def function_words() -> frozenset[str]:
    return units("stop_words.txt") | units("conjunctions.txt")


@cache
def groups(name: str) -> dict[str, set[str]]:
    """Return the English lemmas that share a line with each lemma, in a list such as `synonyms.txt`."""
    found = defaultdict(set)
    for line in filter(str.isascii, resources.lines(name)):
        for word, other in permutations(set(map(lemma, line.split())), 2):
            found[word].add(other)
    return dict(found)


@cache
def implied_words() -> dict[str, str]:
    """Return the word that a number after each short form stands for, such as "stage"."""
    implied: dict[str, str] = {}
    for line in resources.lines("implied.txt"):
        word, _, short_forms = line.partition(": ")
        implied |= dict.fromkeys(short_forms.split(), word)
    return implied


@cache
def opposites() -> dict[str, set[str]]:
    """Return the units that exclude each unit."""
    found: dict[str, set[str]] = defaultdict(set)
    for line in resources.lines("opposites.txt"):
        poles = [set(map(unit_of, pole.split())) for pole in line.split("|")]
        for pole, other in permutations(poles, 2):
            for unit in pole:
                found[unit] |= other - pole
    return dict(found)


@lru_cache(2**16)
def is_label(unit: str) -> bool:
    """Return whether a unit numbers or letters a thing, as in "type 2", "C5" and "vitamin D"."""
    return unit.isascii() and (len(unit) == 1 or any(map(str.isdigit, unit)))


@lru_cache(2**16)
def are_opposed(a: str, b: str) -> bool:
    """Return whether two units exclude each other, however alike they look.

    >>> are_opposed("hypotonic", "hypertonia"), are_opposed("typical", "atypical"), are_opposed("red", "rash")
    (True, True, False)
    """
    if b in opposites().get(a, ()) or (a != b and is_label(a) and is_label(b)):
        return True
    if any(a == prefix + b or b == prefix + a for prefix in NEGATING_PREFIXES):
        return True
    for prefixes in OPPOSED_PREFIXES:
        if a.startswith(prefixes) and b.startswith(prefixes):
            return not any(a.startswith(prefix) and b.startswith(prefix) for prefix in prefixes)
    return False
