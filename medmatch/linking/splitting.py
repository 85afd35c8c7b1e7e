"""Decides how to read a phrase: as a name or as cues around a name, and whole or as a list.

"no appetite" is a name, "no h/o gout" is gout with two cues, and "HTN, T2DM" is a list. A phrase that
scores low is also read without its padding. Every reading is scored, and the best one wins.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from medmatch.context import Context, qualify
from medmatch.languages import Language, Role
from medmatch.languages.tokens import tokenize
from medmatch.linking.padding import NUMBERING, cores_of, has_detail, items_of, padding_in
from medmatch.retrieval.ngrams import spelling
from medmatch.scoring.phrases import Scored
from medmatch.text.document import Document, Span
from medmatch.text.reader import Reader

LEAST_HISTORY = 0.8  # the share of the plain term's similarity that its history's must have
LEAST_PADDED = 0.6  # the same share for a name that has some of the padding, as "stable angina" does
LIKELY, PLAUSIBLE = 0.5, 0.3  # the scores of a term that is probably right, and of one that may be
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
    def score(self) -> float:
        return self.hits[0].score if self.hits else 0.0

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
        wholes = self._unpadded(phrases)
        low = {phrase: whole.text for phrase, whole in wholes.items() if whole.best < self.certain}
        ways = {phrase: self._lists(text) for phrase, text in low.items()}
        parts = self._unpadded(part for splits in ways.values() for split in splits for part in split)
        for phrase, splits in ways.items():
            whole = wholes[phrase]
            *lists, items = ([parts[part] for part in split] for split in splits)
            if best := self._best_list(whole, max(lists, key=_weakest, default=[]), items):
                # A cue before a list is about each part that has none of its own.
                own = (
                    one if one.context != Context() else replace(one, context=whole.context) for one in best
                )
                wholes[phrase] = replace(whole, parts=tuple(own))
        return [wholes[phrase] for phrase in phrases]

    def _lists(self, text: str) -> list[list[str]]:
        """Return the lists whose every part must beat the whole, and last the items, which need not."""
        language = self.reader.language_of(text)
        items = items_of(lists_in(text, language, at_commas=True)[-1:], language)
        return [*lists_in(text, language, self.at_commas), items]

    def _best_list(self, whole: Ranking, parts: list[Ranking], items: list[Ranking]) -> list[Ranking]:
        """Return the parts if each beats the whole, the items if only some are unknown, or else nothing."""
        terms, is_plausible = {one.term for one in parts}, all(one.score >= PLAUSIBLE for one in parts)
        better = parts if len(terms) > 1 and _weakest(parts) > whole.best else []
        if is_plausible and (better or len(terms) == 1):  # "muscle aches and pains" is one term twice
            return better
        return items if self._is_list(items, whole) else better

    def _is_list(self, items: list[Ranking], whole: Ranking) -> bool:
        """Two sure items make a list. One does if the whole is no name, and nothing unknown qualifies it."""
        sure = {item.term for item in items if item.best >= self.certain}
        if len(sure) != 1 or whole.score >= (LIKELY if whole.term in sure else PLAUSIBLE):
            return len(sure) > 1
        unknown = [item.text for item in items if item.score < PLAUSIBLE]
        language = self.reader.language_of(whole.text)
        qualifies = any(has_detail(text, language) or re.search(r"\d", text) for text in unknown)
        return 0 < 2 * len(unknown) <= len(items) and not qualifies

    def _unpadded(self, phrases: Iterable[str]) -> dict[str, Ranking]:
        """Cues count even if they stand in the padding, as in "pt may have gout"."""
        found = self._in_context(phrases)
        low = (phrase for phrase, whole in found.items() if whole.best < self.certain)
        ways = {phrase: own for phrase in low if (own := cores_of(phrase, self.reader.language_of(phrase)))}
        cores = self._in_context(core for own in ways.values() for core in own)
        for phrase, own in ways.items():
            best = self._fullest([found[phrase], *(cores[core] for core in own)])
            if best is not found[phrase] and best.context == Context():
                context = _context(self.reader(phrase), phrase.find(best.text), len(best.text))
                best = replace(best, context=context)
            found[phrase] = replace(best, phrase=phrase)
        return found

    def _fullest(self, readings: list[Ranking]) -> Ranking:
        """The whole and its bare core come first. A reading whose name has some of its padding beats both."""
        best = max(
            [one for one in readings[:2] if one.score >= LIKELY] or readings[:1], key=lambda one: one.best
        )
        language = self.reader.language_of(best.text)
        named = [
            one
            for one in readings
            if one.score >= LIKELY
            and one.best > LEAST_PADDED * best.best
            and padding_in(one.hits[0].name, language) & padding_in(one.text, language)
        ]
        return max(named, key=lambda one: one.best, default=best)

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
            before, found, after = core.partition(cue)  # "he might have gout" scores well as it stands
            is_first = all(language.role(one.form) is Role.STOP for one in tokenize(before))
            if (
                rest := (found + after if is_first else core).removeprefix(cue).removesuffix(cue).strip(EDGE)
            ) in ("", core):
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

    Nothing is shared across a semicolon, or between numbered items.

    >>> from medmatch.languages import ENGLISH
    >>> lists_in("breast and ovarian cancer", ENGLISH)
    [['breast cancer', 'ovarian cancer'], ['breast', 'ovarian cancer']]
    """
    joints = language.pattern("joint", "complication")
    phrase = NUMBERING.sub(";", phrase) if NUMBERING.match(phrase) else phrase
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
    return [parts] if ";" in phrase else [*found[:MOST_SHARINGS], parts]
