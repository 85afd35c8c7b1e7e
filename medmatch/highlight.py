"""A text as HTML, with its evidence marked."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from medmatch.results import Finding
from modeling_tspmn.texts_tspmn import Text

STYLE = """
mark { padding: 0 .2em; border-radius: .2em; color: #111; }
mark.present { background: #b7ebc6; }
mark.absent { background: #f9c4c4; text-decoration: line-through; }
mark.uncertain { background: #fbe7a6; }
"""


def highlighted(text: Text, findings: Sequence[Finding]) -> str:
    lines = []
    turns = [{"role": "", "content": text}] if isinstance(text, str) else text
    mentions = [(mention, finding.term) for finding in findings for mention in finding.mentions]
    mentions.sort(key=lambda pair: pair[0].start)
    for number, turn in enumerate(turns):
        content, done = turn["content"], 0
        line = f"<b>{escape(turn['role'])}:</b> " if turn["role"] else ""
        for mention, term in mentions:
            start, end = max(done, mention.start), mention.end
            if (mention.turn or 0) == number and start < end:
                mark = f'<mark class="{mention.status}" title="{escape(term)}: {mention.status}">'
                line += f"{escape(content[done:start])}{mark}{escape(content[start:end])}</mark>"
                done = end
        lines.append(line + escape(content[done:]))
    return "<br>".join(lines)
