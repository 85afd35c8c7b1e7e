"""A text as HTML, in turns if it is a dialogue or a transcript, with its evidence and cues marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from medmatch.files.records import remarks
from medmatch.results import Finding, Mention
from medmatch.text.document import Quote
from medmatch.text.inputs import contents_of
from medmatch.text.turns import utterances
from modeling_tspmn.texts_tspmn import Text

STYLE = """
mark { padding: 0 .2em; border-radius: .2em; color: #111; }
mark.present { background: #b7ebc6; }
mark.absent { background: #f9c4c4; text-decoration: line-through; }
mark.uncertain { background: #fbe7a6; }
mark::after { content: attr(data-remarks); font-size: .7em; display: inline-block; }
mark[data-remarks]::after { margin-left: .4em; }
u.cue { text-decoration: underline 2px #3b6fd4; text-underline-offset: .2em; font-weight: 600; }
.turn { white-space: pre-wrap; overflow-wrap: anywhere; margin: .25em 0; line-height: 1.6; }
"""


class Marked(NamedTuple):
    turn: int
    start: int
    end: int
    opening: str
    closing: str


def highlighted(text: Text, findings: Sequence[Finding]) -> str:
    contents = contents_of(text)
    marks: set[Marked] = set()
    for finding in findings:
        for mention in finding.mentions:
            marks.update(_marks(mention, finding.term))
    waiting = sorted(marks, reverse=True)
    lines = []
    for role, turn, done, end in turns_of(text):
        content, line = contents[turn], ""
        while waiting and waiting[-1][:2] < (turn, end):
            mark = waiting.pop()
            start, stop = max(done, mark.start), min(end, mark.end)
            if start < stop:
                line += (
                    f"{escape(content[done:start])}{mark.opening}{escape(content[start:stop])}{mark.closing}"
                )
                done = stop
        speaker = f"<b>{escape(role)}:</b> " if role else ""
        lines.append(f'<div class="turn">{speaker}{(line + escape(content[done:end])).strip()}</div>')
    return "".join(lines)


def turns_of(text: Text) -> Iterator[tuple[str, int, int, int]]:
    """Yield each speaker, with the turn and the characters that are theirs."""
    if not isinstance(text, str):
        yield from ((turn["role"], number, 0, len(turn["content"])) for number, turn in enumerate(text))
        return
    spoken = utterances(text)
    ends = [utterance.label_start for utterance in spoken] + [len(text)]
    if ends[0]:
        yield "", 0, 0, ends[0]
    for utterance, end in zip(spoken, ends[1:], strict=True):
        yield utterance.role, 0, utterance.start, end


def _marks(mention: Mention, term: str) -> Iterator[Marked]:
    turn, cue = mention.turn or 0, mention.cue
    unusual = ", ".join(remarks({"subject": mention.subject, "time": mention.time}))
    shown = f' data-remarks="{unusual}"' if unusual else ""
    opening = f'<mark class="{mention.status}" title="{escape(term)}: {mention.status}"{shown}>'
    yield Marked(turn, mention.start, mention.end, opening, "</mark>")
    if isinstance(cue, Quote):
        yield Marked(cue.turn, cue.start, cue.start + len(cue), '<u class="cue">', "</u>")
