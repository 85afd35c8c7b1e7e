"""Tells who is speaking, in a dialogue or in a transcript that is one string."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from medmatch.languages import ENGLISH, Language, installed
from medmatch.languages.tokens import HAN, HAN_CHARACTER, folded

LONGEST_ROLE = 4  # in Chinese characters
TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?(?:[ ]?[AaPp][Mm])?[\])]?"
NAME = r"[^\W\d][\w.'’-]{0,24}(?:[ ][\w.'’-]{1,24}){0,2}"
# "Dr. Lee:", "[00:12] **Nurse**:", "Mother (Ann):" or "[doctor]" opens a line. One word may stand within it.
# "Dr. Lee 0:12" may also be a line of its own.
LABEL = re.compile(
    rf"""
      (?<![^\r\n])[ \t>*_-]{{0,8}}(?:{TIME}[ \t-]{{0,3}})?[*_]{{0,2}}
      (?: (?=.{{1,60}}\n)(?P<alone>{NAME})[*_]{{0,2}}(?:[\s,|•·-]{{1,8}}{TIME})?(?=[ \t]*[\r\n])
        | (?P<line>{NAME})[*_]{{0,2}}(?:[ ]?(?:{TIME}|[(（][^()（）\n]{{1,30}}[)）]))?
          (?:[ ]?[:：]|(?P<dash>[ ][-–—][ ]))
        | [\[【<](?P<bracket>{NAME})[\]】>][:：]? ) [*_]{{0,2}}
    | \[(?P<tag>[^\W\d]\w{{2,24}})\]
    | (?<![\w/])(?P<inner>[^\W\d]\w{{0,24}}(?:[ ]\d)?)[:：]
    """,
    re.VERBOSE,
)
LABEL_MARKS = (":", "：", "[", "【", "<", " - ", " – ", " — ", "\n")
FIRST_LINE = re.compile(r"\s*[^\r\n]*")
ROLE_WORD = re.compile(f"[a-z]+|[{HAN}]+")


class Utterance(NamedTuple):
    """One speaker's words in a string. Their label lies between `label_start` and `start`."""

    role: str
    label_start: int
    start: int


Asks = Callable[[Utterance, Utterance], bool]  # whether the first, which the second follows, is a question


@cache
def _kinds() -> dict[str, str]:
    """A label is known in any language, since a dialogue's roles need not be in that of its turns."""
    return {label: kind for language in reversed(installed()) for label, kind in language.speakers.items()}


@lru_cache(1024)
def speaker_kind(role: str) -> str | None:
    """Return `clinician`, `patient`, `parent`, `companion`, `unknown` ("Speaker 1"), or None for a name.

    >>> [speaker_kind(role) for role in ("Dr. Lee", "Guest_family_2", "患儿母亲", "Ann")]
    ['clinician', 'companion', 'parent', None]
    """
    words = ROLE_WORD.findall("".join(map(folded, role)))
    kinds = set()
    for word in words:
        if HAN_CHARACTER.match(word):  # Chinese puts the role last, after a name or a qualifier.
            endings = (word[-length:] for length in range(LONGEST_ROLE, 1, -1))
            kinds.add(next((_kinds()[end] for end in (word, *endings) if end in _kinds()), None))
        elif len(word) > 1 or len(words) == 1:
            kinds.add(_kinds().get(word))
    by_priority = ("clinician", "parent", "companion", "patient", "unknown")
    return next((kind for kind in by_priority if kind in kinds), None)


def is_clinician(role: str) -> bool:
    """Return whether a speaker's role or label is that of a doctor, a nurse or the like.

    >>> [is_clinician(role) for role in ("Nurse", "王医生", "Mother")]
    [True, True, False]
    """
    return speaker_kind(role) == "clinician"


def utterances(content: str, language: Language = ENGLISH) -> list[Utterance]:
    """Return the utterances of a transcript, or nothing if the string is not one.

    A letterhead's "Doctor:" and a family history's "Mother:" make no transcript: someone has to ask a
    question, or speak again after another.

    >>> [utterance.role for utterance in utterances("GP: Any pain? Pt: No.")]
    ['GP', 'Pt']
    """
    if sum(map(content.count, LABEL_MARKS)) < 2:
        return []
    labels: list[Utterance] = []
    for label in LABEL.finditer(content):
        role = label["alone"] or label["line"] or label["bracket"] or label["tag"] or label["inner"]
        if label["alone"]:
            is_speech = labels and content[labels[-1].start : label.start()].isspace()  # "Patient", then "No"
            if not is_speech and _is_a_name(role):
                labels.append(Utterance(role, label.start(), label.end()))
        elif speaker_kind(role) or (label["line"] and not label["dash"]):
            labels.append(Utterance(role, label.start(), label.end()))

    def asks(utterance: Utterance, following: Utterance) -> bool:
        line = FIRST_LINE.match(content, utterance.start, following.label_start)
        return bool(
            line and ("?" in line[0] or "？" in line[0] or language.pattern("question").search(line[0]))
        )

    spoken = _speakers_among(labels, asks)
    return spoken if _is_conversation(spoken, asks) else []


def _is_a_name(line: str) -> bool:
    """Return whether a short line is a role or a name, as "Speaker 1" is and "Call your doctor" is not."""
    if " " not in line and len(line) <= 2 * LONGEST_ROLE and speaker_kind(line):
        return not line.endswith(".")
    return not line.endswith(".") and all(word[0].isupper() or word.isdigit() for word in line.split())


def _speakers_among(labels: list[Utterance], asks: Asks) -> list[Utterance]:
    """Keep the usual labels, and the names of those who ask more than once or who are asked."""
    questions = [(first, second) for first, second in pairwise(labels) if asks(first, second)]
    counts = Counter(first.role for first, _ in questions)
    names = {role for role, count in counts.items() if count > 1 or is_clinician(role)}
    names |= {second.role for first, second in questions if first.role in names}
    return [label for label in labels if speaker_kind(label.role) or label.role in names]


def _is_conversation(spoken: list[Utterance], asks: Asks) -> bool:
    if all(speaker_kind(utterance.role) in ("patient", "parent", "companion") for utterance in spoken):
        return False
    changes = [(first, second) for first, second in pairwise(spoken) if first.role != second.role]
    is_answered = any(asks(first, second) for first, second in changes)
    return is_answered or any(before[0].role == after[1].role for before, after in pairwise(changes))
