"""The result of `detect` or `link` as flat mentions, which all the shapes are made from."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from medmatch.files.records import Emphasised, Record
from medmatch.jobs.shapes.shape import Coded
from medmatch.text.sentences import sentence_spans
from medmatch.text.tokens import tokenize
from modeling_tspmn.texts_tspmn import Text

REACH = 120  # characters of a long sentence that are shown on either side of a mention


def mentions_of(coded: Coded) -> list[Record]:
    """Return each mention with its term's fields, in the order of the text.

    A link is one mention, or one for each of its parts. Its `id` is None if nothing fitted.
    """
    if "terms" not in coded.result:
        return list(_linked(str(coded.text), coded.result))
    mentions = []
    for finding in coded.result["terms"]:
        mentions += [finding | mention for mention in finding["mentions"]]
    return sorted(mentions, key=lambda mention: (mention["turn"] or 0, mention["start"], mention["id"]))


def _linked(phrase: str, link: Record) -> Iterator[Record]:
    for part in link.get("parts") or [link | {"text": phrase.strip()}]:
        start = phrase.find(part["text"])  # a part that shares words with another stands nowhere whole
        yield part | ({"start": start, "end": start + len(part["text"])} if start >= 0 else {})


class Sentences:
    """Gives the words around each mention of one text."""

    def __init__(self, text: Text) -> None:
        self._contents = [text] if isinstance(text, str) else [turn["content"] for turn in text]

    @cached_property
    def _ends(self) -> list[list[int]]:
        return [[0, *(end for _, end in sentence_spans(content))] for content in self._contents]

    def around(self, mention: Record, reach: int = REACH) -> str:
        """Return the mention's sentence. One that is longer than `reach` allows is cut between words."""
        turn = mention.get("turn") or 0
        content, ends = self._contents[turn], self._ends[turn]
        if "start" not in mention or not content:
            return content
        start, end = mention["start"], mention["end"]
        first = ends[bisect_right(ends, start) - 1]
        last = ends[bisect_left(ends, end)]
        if start - first > reach:
            first = next((token.start for token in tokenize(content, start - reach, start)[1:]), start)
        if last - end > reach:
            last = next((token.end for token in tokenize(content, end, end + reach)[-2::-1]), end)
        return Emphasised.of(content[first:start].lstrip(), content[start:end], content[end:last].rstrip())
