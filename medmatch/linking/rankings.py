"""Decides how to read a phrase: as a name or as a cue with a name, and whole or as a list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from medmatch.context import Context, Qualifier
from medmatch.linking.composites import readings
from medmatch.linking.phrases import without_cues
from medmatch.linking.rankers import Ranker
from medmatch.retrieval.index import Hit
from medmatch.retrieval.ngrams import spelling

LEAST_HISTORY = 0.8  # the share of the plain term's similarity that its history's must have


@dataclass(frozen=True)
class Ranking:
    """A phrase's candidates, and each part's if it reads better as several things.

    Args:
        is_history: Whether the candidates are codes for a history of the phrase's condition.
        phrase: `text` with the cues that stood around it.
    """

    text: str
    hits: list[Hit] = field(default_factory=list)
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
class PhraseReader:
    ranker: Ranker
    qualifier: Qualifier
    top_k: int

    def __call__(self, phrases: Sequence[str]) -> list[Ranking]:
        wholes = self._in_context(phrases)
        ways = {
            phrase: readings(whole.text, self.ranker.splits_at_commas)
            for phrase, whole in wholes.items()
            if whole.best < self.ranker.certain
        }
        parts = self._in_context(part for splits in ways.values() for split in splits for part in split)
        for phrase, splits in ways.items():
            options = [[parts[part] for part in split] for split in splits]
            best = max(options, key=_weakest, default=None)
            whole = wholes[phrase]
            if best and _weakest(best) > whole.best and len({part.term for part in best}) > 1:
                wholes[phrase] = replace(whole, parts=tuple(_under(whole.context, part) for part in best))
        return [wholes[phrase] for phrase in phrases]

    def _in_context(self, phrases: Iterable[str]) -> dict[str, Ranking]:
        cores = {phrase: without_cues(phrase, self.qualifier) for phrase in dict.fromkeys(phrases)}
        texts = [
            text
            for phrase, (core, context) in cores.items()
            for text in (phrase, core, _history(core, context))
        ]
        texts = list(filter(spelling, dict.fromkeys(texts)))
        hits = dict(zip(texts, self.ranker(texts, self.top_k), strict=True))
        rankings = {}
        for phrase, (core, context) in cores.items():
            whole = Ranking(phrase, hits.get(phrase, []))
            plain = Ranking(core, hits.get(core, []), context)
            history = Ranking(core, hits.get(_history(core, context), []), context, is_history=True)
            rankings[phrase] = replace(_likeliest(whole, plain, history), phrase=phrase)
        return rankings


def _history(core: str, context: Context) -> str:
    """Return what a classification calls the history of a condition; or nothing, if the phrase is none."""
    return context.history and f"{context.history} {core}"


def _likeliest(whole: Ranking, plain: Ranking, history: Ranking) -> Ranking:
    """A cue is part of the name if that gives a better term of its own, as "no appetite" does."""
    if (
        history.hits
        and "history" in history.hits[0].name.lower()
        and history.best >= LEAST_HISTORY * plain.best
    ):
        return history
    return whole if whole.term != plain.term and whole.best >= plain.best else plain


def _weakest(parts: list[Ranking]) -> float:
    return min(part.best for part in parts)


def _under(context: Context, part: Ranking) -> Ranking:
    """A cue before a list is about each part that has none of its own."""
    return part if part.context != Context() else replace(part, context=context)
