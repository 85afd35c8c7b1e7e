"""Finds the names of tests in a sentence: the built-in ones, a terminology's analytes, and its mentions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from medmatch.details.values.model import BLOOD, Analyte
from medmatch.details.values.vocabulary import ATOM, Vocabulary, as_written, spelt
from medmatch.languages.phrases import Phrases
from medmatch.text.document import Sentence

GOES_ON = re.compile(
    r"(?:[/.]|(?<![^\W\d]\w\d)[-–])\d"
)  # the "C4" of "C4-5" and the "T3" of "T3.5" are no names
NUMBER_NEXT = re.compile(r"(?:[\s:：=+]*|-)\d")
CENTILE = re.compile(r"P(?:[135]|10)\b|(?<=[<>])P ?\d|(?<=[<>] )P ?\d")  # "P3" and ">P97"
LONGEST_PHRASE = 6  # atoms
LOOK_BACK = 3  # characters


class Named(NamedTuple):
    start: int
    end: int
    analyte: Analyte


class NameFinder:
    """
    Args:
        analytes: The names that the terminology's own terms give to tests.
    """

    def __init__(self, words: Vocabulary, analytes: Phrases[Analyte]) -> None:
        self.words, self.tries = words, (words.names, analytes)
        # The atoms that can follow each first atom. An empty one stands for the name's end.
        self.openings: dict[str, set[str]] = defaultdict(set)
        for trie in self.tries:
            for first, node in trie.root.items():
                self.openings[first].update(node)

    def __call__(self, sentence: Sentence, mentions: Mapping[int, Named]) -> list[Named]:
        """Return the longest name at each place.

        Args:
            mentions: Those that may be tests, by their first character.
        """
        content, start, end = sentence.content, sentence.tokens[0].start, sentence.tokens[-1].end
        keys = list(map(spelt, ATOM.findall(content, start, end)))
        pairs = enumerate(zip(map(self.openings.get, keys), [*keys[1:], ""], strict=False))
        places = [place for place, (nexts, key) in pairs if nexts and (key in nexts or "" in nexts)]
        if not (places or mentions):
            return []
        atoms = list(ATOM.finditer(content, start, end))
        if mentions:
            places = sorted(
                {*places, *(place for place, atom in enumerate(atoms) if atom.start() in mentions)}
            )
        found: list[Named] = []
        for place in places:
            done = found[-1].end if found else 0
            if atoms[place].start() >= done:
                found += self._name_at(atoms, keys, place, done, mentions.get(atoms[place].start()))
        return found

    def _name_at(
        self, atoms: list[re.Match[str]], keys: list[str], place: int, done: int, mention: Named | None
    ) -> list[Named]:
        """Of equals, a built-in name wins. So does a phrase such as "blood", but over no examination."""
        start, content = atoms[place].start(), atoms[place].string
        matches = (match for trie in self.tries for match in trie.at(keys, place))
        listed = (Named(start, atoms[end - 1].end(), senses[0].value) for end, senses in matches)
        names = [one for one in listed if _is_a_name(content, one, done, self.words)]
        if (name := max(filter(None, [*names, mention]), key=attrgetter("end"), default=None)) is None:
            return []
        forms = [atom[0].lower() for atom in atoms[place : place + LONGEST_PHRASE]]
        for length, senses in self.words.words.at(forms, 0)[:1]:
            end, is_a_test = (
                atoms[place + length - 1].end(),
                name.analyte.examination and senses[0].value != BLOOD,
            )
            if end > name.end or (end == name.end and not is_a_test):
                return []
        return [name]


def _is_a_name(content: str, name: Named, previous_end: int, words: Vocabulary) -> bool:
    text = content[name.start : name.end]
    if text[-1].isdigit() and GOES_ON.match(content, name.end):
        return False
    if text == "P" and CENTILE.match(content, name.start):
        return False
    if name.analyte.needs_value and name.analyte.examination and as_written(text) not in words.homonyms:
        return False  # "create" is not "creat"
    if text.lower() in words.cased and text not in words.listed["cased"]:
        return False
    before = content[max(0, name.start - LOOK_BACK) : name.start].rstrip()[-1:]
    if (
        before.isdigit() and content.startswith("/", name.end) and not name.analyte.examination
    ):  # "4 cells/uL"
        return False
    if name.analyte.key in words.unit_names and (before.isdigit() or before == "/"):  # "38 K/uL", "mm/hr"
        return bool(NUMBER_NEXT.match(content, name.end)) and (
            before != "/" or previous_end == name.start - 1
        )
    return True
