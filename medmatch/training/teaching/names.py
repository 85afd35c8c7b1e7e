"""The teacher's names and wordings for the student: some as synonyms, and all in made-up passages."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from medmatch.corrections.wordings import words_of
from medmatch.detection.detector import Detector
from medmatch.languages import prevailing
from medmatch.lexicon.names import Origin, name_words
from medmatch.lexicon.store import open_lexicon
from medmatch.terminology import Term
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text, turns_of

SYNONYMS_PER_TERM = 2  # each costs as much time as a term does
FEWEST_USES = 2  # one may be chance


class TeacherNames:
    """The names that a teacher has for each term, in the language of the lessons."""

    def __init__(self, teacher: Detector, lessons: Sequence[SlotExample]) -> None:
        self._terminology = teacher.terminology
        self._lessons = [lesson for lesson in lessons if lesson.evidence]
        self._names: dict[int, list[str]] = defaultdict(list)
        lexicon = open_lexicon(teacher.arguments["terms"])
        language = prevailing(lesson.text for lesson in lessons)
        for name, term, origin in zip(lexicon.texts, lexicon.terms.tolist(), lexicon.origins, strict=True):
            if origin < Origin.UNLISTED and prevailing([name]) is language:
                self._names[term].append(name)

    def vocabulary(self) -> list[Term]:
        """Return the terms, with the wordings used most as synonyms: "dry mouth" for xerostomia.

        They are the teacher's own wordings, so no patient's words get into the model's files.
        """
        uses: Counter[tuple[str, ...]] = Counter()
        for lesson in self._lessons:
            turns = turns_of(lesson.text)
            uses.update(words_of(turns[turn][1][start:end]) for turn, start, end in lesson.evidence)
        met = set().union(*(lesson.statuses for lesson in self._lessons))
        return [
            self._with_synonyms(term, number, uses) if number in met else term
            for number, term in enumerate(self._terminology)
        ]

    def _with_synonyms(self, term: Term, number: int, uses: Counter[tuple[str, ...]]) -> Term:
        names = list(term.names)
        for name in sorted(self._names[number], key=lambda name: -uses[words_of(name)]):
            is_new = not any(_units(known) <= _units(name) for known in names)
            if (
                is_new
                and uses[words_of(name)] >= FEWEST_USES
                and len(names) < len(term.names) + SYNONYMS_PER_TERM
            ):
                names.append(name)
        return replace(term, synonyms=tuple(names[1:]))

    def planted(self, count: int, seed: int) -> list[Text]:
        """Return passages with any term's name in place of a mention, so that rare terms are met too."""
        rng = random.Random(seed)
        hosts = [lesson for lesson in self._lessons if isinstance(lesson.text, str)]
        terms = sorted(term for term, names in self._names.items() if names)
        passages: list[Text] = []
        for _ in range(count if hosts and terms else 0):
            host = rng.choice(hosts)
            _, start, end = rng.choice(host.evidence)
            passages.append(
                f"{host.text[:start]}{rng.choice(self._names[rng.choice(terms)])}{host.text[end:]}"
            )
        return passages


def _units(name: str) -> set[str]:
    return {word.unit for word in name_words(name)}
