"""Finds the names of tests in a sentence: the built-in ones, a terminology's analytes, and its mentions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from medmatch.details.values.model import BLOOD, Analyte
from medmatch.details.values.vocabulary import ATOM, Vocabulary, spelt
from medmatch.languages.phrases import Phrases
from medmatch.text.document import Sentence

GOES_ON = re.compile(
    r"(?:[/.]|(?<![^\W\d]\w\d)[-–])\d"
)  # the "C4" of "C4-5" and the "T3" of "T3.5" are no names
NUMBER_NEXT = re.compile(r"[\s:：=+]*\d")
LOOK_BACK = 3  # characters


class Named(NamedTuple):
    start: int
    end: int
    analyte: Analyte


def names_in(
    sentence: Sentence, words: Vocabulary, analytes: Phrases[Analyte], mentions: Mapping[int, Named]
) -> list[Named]:
    """Return the longest name at each place. Of equals, a built-in one wins.

    Args:
        mentions: Those of the turn that may be tests, by their first character.
    """
    atoms = list(ATOM.finditer(sentence.content, sentence.tokens[0].start, sentence.tokens[-1].end))
    keys = [spelt(atom[0]) for atom in atoms]
    found: list[Named] = []
    done = 0
    for place, key in enumerate(keys):
        if key not in words.names.root and key not in analytes.root and atoms[place].start() not in mentions:
            continue
        if (start := atoms[place].start()) >= done:
            matches = [*words.names.at(keys, place), *analytes.at(keys, place)]
            listed = (Named(start, atoms[end - 1].end(), senses[0].value) for end, senses in matches)
            names = [one for one in listed if _is_a_name(sentence.content, one, done, words)]
            names += [mentions[start]] if start in mentions else []
            phrases = words.words.at([atom[0].lower() for atom in atoms[place : place + 6]], 0)
            reached = atoms[place + phrases[0][0] - 1].end() if phrases else 0
            is_specimen = bool(phrases) and phrases[0][1][0].value == BLOOD
            name = max(names, key=lambda one: one.end, default=None)
            if name and (
                name.end > reached or (name.end == reached and name.analyte.examination and not is_specimen)
            ):
                found.append(name)
                done = name.end
    return found


def _is_a_name(content: str, name: Named, previous_end: int, words: Vocabulary) -> bool:
    text = content[name.start : name.end]
    if text[-1].isdigit() and GOES_ON.match(content, name.end):
        return False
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
