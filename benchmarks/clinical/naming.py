"""What an idea is called, and which of its entries' synonyms people really say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from benchmarks.clinical.ideas import Idea, Ideas, natural_name
from benchmarks.clinical.sources import MESH, MONDO, Record
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import acronym_of
from medmatch.lexicon.names import name_words, shared_form

# Inverted names, notes, numbered genes and a classification's leftovers.
UNSAID = re.compile(
    r"[,;:()\[\]/]|\d{3}| - |^(?:other|obsolete)\b|\b(?:NOS|NEC|unspecified|susceptibility)\b", re.I
)
COMMONEST_SYNONYM = 3.0  # a Zipf frequency. A vocabulary's synonym of one commoner word has other senses
EPONYM = re.compile(r"([A-Z][a-z]+(?:-[A-Z][a-z]+)*)(?:'s)? (?:[Dd]isease|[Ss]yndrome)")
COMMONEST_EPONYM, COMMONEST_WORD = 2.7, 4.3  # below "Turner", which is a person too; and below "sharp"
LONGEST_NAME = 6  # words


def choose_names(ideas: list[Idea], common_nouns: set[str]) -> None:
    """Of its entries' names, an idea takes the shortest that people say, without MeSH's capitals."""
    for idea in ideas:
        if not idea.is_everyday:
            said = [name for name in map(natural_name, idea.entries.values()) if not UNSAID.search(name)]
            said = (
                said or [name for one in idea.entries.values() for name in one.synonyms if _is_said(name)][:1]
            )
            name = min(said, key=lambda one: len(one.split()), default=idea.name)
            lowered = re.sub(r"\b[A-Z][a-z]+\b", lambda word: _lowered(word[0], common_nouns), name)
            idea.name = lowered if MESH in idea.entries and name == natural_name(idea.entries[MESH]) else name


def common_nouns_of(records: list[Record]) -> set[str]:
    """Return the words that mostly have no capital within a name."""
    names = (name for record in records for name in record.names)
    counts = Counter(word for name in names for word in re.findall(r"(?<=\W)\w+|^[a-z]+", name))
    return {word for word, count in counts.items() if word.islower() and count > counts[word.capitalize()]}


def _lowered(word: str, common_nouns: set[str]) -> str:
    return word.lower() if {word.lower(), ENGLISH.forms.singular(word.lower())} & common_nouns else word


def synonyms_of(idea: Idea, ideas: Ideas, taken: set[str]) -> dict[str, str]:
    """Return names by their shared form. An entry that only shares a synonym lends no others."""
    published = [name for one in idea.entries.values() for name in (natural_name(one), *one.synonyms)]
    found: dict[str, str] = {}
    for name in [*idea.synonyms, *filter(_is_said, published), *_eponyms(idea)]:
        form = shared_form(name)
        if form not in taken and form != shared_form(idea.name) and ideas.holders.get(form, idea) is idea:
            found.setdefault(form, name)
    return found


def _eponyms(idea: Idea) -> Iterator[str]:
    """Yield "Ehlers-Danlos" for "Ehlers-Danlos syndrome". MONDO has capitals only for names."""
    for name in idea.entries[MONDO].names if MONDO in idea.entries else ():
        if (found := EPONYM.fullmatch(name)) and not re.search("(?:al|ic|ous|ary|[iu]s|ia)$", found[1]):
            is_rare = ENGLISH.forms.commonness(found[1].lower()) < COMMONEST_EPONYM
            if "-" in found[1] or (is_rare and idea.is_everyday):
                yield found[1]


def _is_said(name: str) -> bool:
    if (found := EPONYM.fullmatch(name)) and ENGLISH.forms.commonness(found[1].lower()) > COMMONEST_WORD:
        return False  # "Sharp syndrome"
    if len(name.split()) > 1 and len(name_words(name)) == 1:
        return False  # "hers disease", of which only "disease" would be left
    if " " not in name and (acronym_of(name) or name.isupper() or any(map(str.isdigit, name))):
        return False
    is_ordinary = ENGLISH.forms.commonness(name.lower()) > COMMONEST_SYNONYM
    return not (is_ordinary or UNSAID.search(name) or len(name.split()) > LONGEST_NAME)
