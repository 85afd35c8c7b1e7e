"""The result of `detect` or `link` as flat mentions, which all the shapes are made from."""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.corrections.sentences import evidence_number
from medmatch.files.records import Emphasised, Record
from medmatch.jobs.shapes.shape import Coded
from medmatch.text.inputs import contents_of
from medmatch.text.surroundings import REACH, Surroundings
from modeling_tspmn.texts_tspmn import Text

UNSET = {"ended": None, "reviewed": None}  # a mention leaves these out, unless it has them itself


def mentions_of(coded: Coded) -> list[Record]:
    """Return each mention with its term's fields, in the order of the text.

    A link is one mention, or one for each of its parts. Its `id` is None if nothing fitted.
    Several terminologies each give their own link.
    """
    if "terms" not in coded.result:
        links = coded.result.get("links") or [coded.result]
        return [mention for link in links for mention in parts_of(str(coded.text), link)]
    mentions = [finding | UNSET | one for finding in coded.result["terms"] for one in finding["mentions"]]
    return sorted(mentions, key=lambda mention: (mention["turn"] or 0, mention["start"], mention["id"]))


def parts_of(phrase: str, link: Record) -> Iterator[Record]:
    """Yield each part of a link, or the whole as its only part, with its place in the phrase."""
    for part in link.get("parts") or [link | {"text": phrase.strip()}]:
        start = phrase.find(part["text"])  # a part that shares words with another stands nowhere whole
        place = {"start": start, "end": start + len(part["text"])} if start >= 0 else {}
        yield part | place | {"terminology": link.get("terminology")}


class Sentences:
    """Gives each mention of one text its sentence, with the mention in bold. A phrase is all one."""

    def __init__(self, text: Text, is_phrase: bool = False) -> None:
        self._is_phrase = is_phrase
        self._surroundings = Surroundings(contents_of(text))

    def around(self, mention: Record, reach: int = REACH) -> str:
        turn = mention.get("turn") or 0
        content = self._surroundings.contents[turn]
        if "start" not in mention:
            return content
        start, end = mention["start"], mention["end"]
        if self._is_phrase:
            return Emphasised.of(content[:start].lstrip(), content[start:end], content[end:].rstrip())
        return Emphasised.of(*self._surroundings(turn, start, end, reach))

    def number_of(self, mention: Record) -> int | None:
        """Return which of the same words in its sentence a mention is, if there are several."""
        if self._is_phrase:
            return None
        return evidence_number(*self._surroundings(mention["turn"] or 0, mention["start"], mention["end"]))
