"""Decides how to read a phrase: as a name or as cues around a name, and whole or as a list.

"no appetite" is a name, "no h/o gout" is gout with two cues, and "HTN, T2DM" is a list. Every reading is
scored, and the best one wins.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from medmatch.context import Context, qualify
from medmatch.languages import Language, Role
from medmatch.languages.tokens import tokenize
from medmatch.retrieval.ngrams import spelling
from medmatch.scoring.phrases import Scored
from medmatch.text.document import Document, Span
from medmatch.text.reader import Reader

LEAST_HISTORY = 0.8  # the share of the plain term's similarity that its history's must have
MOST_CUES = 3  # as in "no family h/o"
MOST_PARTS, MOST_SHARINGS = 12, 6  # which bound the work on one phrase
EDGE = " \t\n:;,.?-"


@dataclass(frozen=True)
class Ranking:
    """A phrase's terms, and each part's if it reads better as several things.

    Args:
        is_history: Whether the terms are codes for a history of the phrase's condition.
        phrase: `text` with the cues that stood around it.
    """

    text: str
    hits: list[Scored] = field(default_factory=list)
    context: Context = field(default_factory=Context)
    is_history: bool = False
    parts: tuple[Ranking, ...] = ()
    phrase: str = ""

    @property
    def best(self) -> float:
        return self.hits[0].similarity if self.hits else 0.0

    @property
    def term(self) -> int | None:
        return self.hits[0].term if self.hits else None


@dataclass(frozen=True)
class Splitter:
    """
    Args:
        score: Returns each phrase's terms, best first.
        certain: The similarity from which a phrase is never split.
        at_commas: Whether a comma alone may make a list. It often inverts a name: "Diabetes, type 2".
    """

    reader: Reader
    score: Callable[[Sequence[str]], list[list[Scored]]]
    certain: float
    at_commas: bool

    def __call__(self, phrases: Sequence[str]) -> list[Ranking]:
        wholes = self._in_context(phrases)
        ways = {
            phrase: lists_in(whole.text, self.reader.language_of(whole.text), self.at_commas)
            for phrase, whole in wholes.items()
            if whole.best < self.certain
        }
        parts = self._in_context(part for splits in ways.values() for split in splits for part in split)
        for phrase, splits in ways.items():
            whole = wholes[phrase]
            best = max(([parts[part] for part in split] for split in splits), key=_weakest, default=None)
            if best and _weakest(best) > whole.best and len({part.term for part in best}) > 1:
                # A cue before a list is about each part that has none of its own.
                own = (
                    one if one.context != Context() else replace(one, context=whole.context) for one in best
                )
                wholes[phrase] = replace(whole, parts=tuple(own))
        return [wholes[phrase] for phrase in phrases]

    def _in_context(self, phrases: Iterable[str]) -> dict[str, Ranking]:
        ways = {phrase: list(self._readings(phrase)) for phrase in dict.fromkeys(phrases)}
        texts = list(
            dict.fromkeys(one.phrase for own in ways.values() for one in own if spelling(one.phrase))
        )
        hits = dict(zip(texts, self.score(texts), strict=True))
        scored = {
            phrase: [replace(one, hits=hits.get(one.phrase, []), phrase=phrase) for one in own]
            for phrase, own in ways.items()
        }
        return {phrase: _likeliest(*own) for phrase, own in scored.items()}

    def _readings(self, phrase: str) -> Iterator[Ranking]:
        """Yield the whole, what is left between its cues, and its history. Each `phrase` is what to score."""
        core, language = phrase.strip(), self.reader.language_of(phrase)
        for _ in range(MOST_CUES):
            cue = _context(self.reader(core), 0, len(core)).cue
            if cue is None or cue.lower() in language.words("negating_words"):  # "non-" is part of a name
                break
            if (rest := core.removeprefix(cue).removesuffix(cue).strip(EDGE)) in ("", core):
                break
            role = language.role  # "had" is left of "father had gout"
            core = rest[next((one.start for one in tokenize(rest) if role(one.form) is not Role.STOP), 0) :]
        yield Ranking(phrase, phrase=phrase)
        if core != phrase.strip():
            context = _context(self.reader(phrase), phrase.rfind(core), len(core))
            yield Ranking(core, [], context, phrase=core)
            if context.history:
                yield Ranking(core, [], context, is_history=True, phrase=f"{context.history} {core}")


def _context(document: Document, start: int, length: int) -> Context:
    """Cues count within the words only if those are the whole text."""
    span = document.located(Span(0, ((start, start + length),)))
    return qualify(document, [span], {span} if length == len(document.written(0)) else ())[0]


def _likeliest(whole: Ranking, plain: Ranking | None = None, history: Ranking | None = None) -> Ranking:
    """A cue is part of the name if that gives a better term of its own, as "no appetite" does."""
    if plain is None:
        return whole
    if (
        history
        and history.hits
        and "history" in history.hits[0].name.lower()
        and history.best >= LEAST_HISTORY * plain.best
    ):
        return history
    return whole if whole.term != plain.term and whole.best >= plain.best else plain


def _weakest(parts: list[Ranking]) -> float:
    return min(part.best for part in parts)


def lists_in(phrase: str, language: Language, at_commas: bool = False) -> list[list[str]]:
    """Return lists of parts: all sharing the last words, or all sharing the first, or each on its own.

    >>> from medmatch.languages import ENGLISH
    >>> lists_in("breast and ovarian cancer", ENGLISH)
    [['breast cancer', 'ovarian cancer'], ['breast', 'ovarian cancer']]
    """
    joints = language.pattern("joint", "complication")
    if language.is_spaced and not at_commas and not joints.search(phrase.replace(",", "")):
        return []
    marked = joints.sub("\0", phrase if language.is_spaced else re.sub(r"\s", "\0", phrase))
    parts = [part.strip() for part in marked.split("\0") if part.strip()]
    if not 2 <= len(parts) <= MOST_PARTS or min(map(len, parts)) < 2 - language.is_spaced:
        return []
    first, last, found = parts[0].split(), parts[-1].split(), []
    for size in range(len(last) - 1, 0, -1):
        found.append([f"{part} {' '.join(last[-size:])}" for part in parts[:-1]] + [parts[-1]])
    for size in range(len(first) - 1, 0, -1):
        found.append([parts[0]] + [f"{' '.join(first[:size])} {part}" for part in parts[1:]])
    return [*found[:MOST_SHARINGS], parts]
