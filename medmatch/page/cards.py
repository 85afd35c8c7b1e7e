"""What the page shows of a text or a phrase: its turns, and a card for each term.

A card's `kind` is `found`; `removed`, if only a correction keeps it out; `weak`, if it scores under the
threshold; or `uncoded`, for a phrase that got no code.
"""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.files import attributes
from medmatch.files.records import Record
from medmatch.highlight import turns_of
from medmatch.jobs.shapes.mentions import Sentences, parts_of
from medmatch.jobs.shapes.review import LEAST_SCORE
from medmatch.page.bodies import Reading
from medmatch.page.desk import Desk
from medmatch.page.judging import blank_row
from medmatch.page.ledger import key_of
from medmatch.page.verdicts import verdict_on
from medmatch.text.document import Quote
from medmatch.text.inputs import contents_of

MOST_WEAK = 5  # the best of the near misses. The rest are mostly noise
NEAR = 22  # characters on either side of a mention, which tell it from its term's others
OF_A_CARD = ("id", "term", "slot", "score", "status", "subject", "time", "ended", "roll_up", "candidates")
OF_A_MENTION = ("text", "turn", "start", "end", "score", "status", "subject", "time", "ended", "section")


class Cards:
    def __init__(self, desk: Desk, reading: Reading) -> None:
        self._desk = desk
        self._reading = reading
        self._text = reading.checked
        self._sentences = Sentences(self._text, is_phrase=reading.task == "link")
        self._rows = desk.ledger.rows
        self._coder = desk.coder(reading.task)

    def shown(self) -> Record:
        contents = contents_of(self._text)
        turns = [
            {"role": role, "turn": turn, "start": start, "text": contents[turn][start:end]}
            for role, turn, start, end in turns_of(self._text)
        ]
        cards = self._detected() if self._reading.task == "detect" else list(self._linked())
        return {"turns": turns, "cards": cards, "threshold": self._coder.thresholds.answer}

    def _detected(self) -> list[Record]:
        """What is or was found comes in the order of the text, so that a verdict moves no card."""
        text, detector = self._text, self._coder
        found = detector(text)
        plain = self._desk.plain("detect")(text) if self._rows else []
        removed = [self._card(finding, "removed") for finding in _besides(plain, found)]
        cards = [self._card(finding, "found") for finding in found]
        cards += [card for card in removed if not all(map(_is_replaced, card["mentions"]))]
        cards.sort(key=lambda card: _place(card["mentions"][0]))
        lenient = detector.with_threshold(min(detector.thresholds.answer, LEAST_SCORE))
        weak = _besides(lenient(text), found + plain)
        wanted = [one for one in weak[MOST_WEAK:] if one["id"] == self._reading.wanted]
        return cards + [self._card(finding, "weak") for finding in weak[:MOST_WEAK] + wanted]

    def _linked(self) -> Iterator[Record]:
        """Each part of a phrase gets a card, with candidates of its own."""
        phrase, context = str(self._text), self._reading.context
        whole = self._coder(phrase, context)
        for number, link in enumerate(whole.get("links") or [whole]):
            for part in parts_of(phrase, link):
                if "candidates" not in part:
                    alone = self._coder(part["text"], context)
                    part["candidates"] = (alone.get("links") or [alone])[number]["candidates"]
                card = self._card(part | {"mentions": [part]}, "found" if part["id"] else "uncoded")
                yield card | {"reason": None if part["id"] else self._why_uncoded(part)}

    def _why_uncoded(self, part: Record) -> str:
        if part["score"] and part["score"] >= self._coder.thresholds.answer:
            return {"absent": "denied", "uncertain": "doubted"}.get(part["status"], "another's")
        if self._rows and (plain := self._desk.plain("link")(part["text"], self._reading.context))["id"]:
            return "rejected" if plain["id"] not in {one["id"] for one in part["candidates"]} else "weak"
        return "weak" if part["candidates"] else "unknown"

    def _card(self, finding: Record, kind: str) -> Record:
        member = finding.get("terminology") or ""
        mentions = [self._mention(one, finding["id"] or "", member) for one in finding["mentions"]]
        fields = {name: finding.get(name) for name in OF_A_CARD}
        return fields | {"kind": kind, "member": member, "mentions": mentions}

    def _mention(self, mention: Record, id: str, member: str) -> Record:
        shown = {name: mention.get(name) for name in OF_A_MENTION}
        shown["cue"] = _cue(mention["cue"]) if mention.get("cue") else None
        shown["around"] = getattr(self._sentences.around(mention, NEAR), "parts", None)
        shown["attributes"] = [
            {"name": name, "value": attributes.shown(name, one), "text": one["text"]}
            for name, one in attributes.stated(mention).items()
        ]
        finding = blank_row(mention, id, member, self._sentences)
        if row := verdict_on(finding, self._rows):
            shown["correction"] = self._desk.record_of(row) | {"key": key_of(row)}
        return shown


def _cue(cue: str) -> Record:
    if isinstance(cue, Quote):
        return {"text": str(cue), "turn": cue.turn, "start": cue.start, "end": cue.start + len(cue)}
    return {"text": cue}


def _place(mention: Record) -> tuple[int, int]:
    return mention["turn"] or 0, mention["start"]


def _is_replaced(mention: Record) -> bool:
    """The card of the term that the reviewer chose says what it replaced."""
    return bool(mention.get("correction", {}).get("correct_id"))


def _besides(findings: list[Record], others: list[Record]) -> list[Record]:
    """Return the findings with only those mentions that the others do not have for the same term."""
    known: dict[tuple[str, str | None], list[Record]] = {}
    for other in others:
        known.setdefault((other["id"], other.get("terminology")), []).extend(other["mentions"])
    rest = []
    for finding in findings:
        seen = known.get((finding["id"], finding.get("terminology")), [])
        mentions = [one for one in finding["mentions"] if not any(_overlap(one, other) for other in seen)]
        if mentions:
            best = max(mentions, key=lambda mention: mention["score"])
            answer = {name: best.get(name) for name in ("score", *attributes.CONTEXT)} if seen else {}
            rest.append(finding | answer | {"mentions": mentions})
    return sorted(rest, key=lambda finding: -finding["score"])


def _overlap(one: Record, other: Record) -> bool:
    return one["turn"] == other["turn"] and one["start"] < other["end"] and other["start"] < one["end"]
