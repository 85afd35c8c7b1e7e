"""A text as HTML, with its evidence marked."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from medmatch.results import Finding
from modeling_tspmn.texts_tspmn import Text, turns_of

STYLE = """
mark { padding: 0 .2em; border-radius: .2em; color: #111; }
mark.present { background: #b7ebc6; }
mark.absent { background: #f9c4c4; text-decoration: line-through; }
mark.uncertain { background: #fbe7a6; }
"""


def highlighted(text: Text, findings: Sequence[Finding]) -> str:
    lines = []
    for turn, (role, content) in enumerate(turns_of(text)):
        line, done = "" if isinstance(text, str) else f"<b>{role}:</b> ", 0
        for finding in sorted(findings, key=lambda finding: finding.evidence.start):
            start, end = max(done, finding.evidence.start), finding.evidence.end
            if (finding.evidence.turn or 0) == turn and start < end:
                mark = f'<mark class="{finding.status}" title="{escape(finding.term)}: {finding.status}">'
                line += f"{escape(content[done:start])}{mark}{escape(content[start:end])}</mark>"
                done = end
        lines.append(line + escape(content[done:]))
    return "<br>".join(lines)
