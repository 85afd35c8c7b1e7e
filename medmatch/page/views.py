"""What the page shows, as HTML. Every value is escaped here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from medmatch import highlight
from medmatch.corrections.sheet import FIELDS
from medmatch.files.records import Emphasised, Record, encodable, remarks
from medmatch.page.workbench import Workbench

STYLE = f"""{highlight.STYLE}
.gradio-container {{ max-width: 60em !important; width: 100%; min-width: 0; margin: auto; }}
.gradio-container .main, .gradio-container .column {{ min-width: 0 !important; }}
.rows {{ overflow-x: auto; }}
.rows table {{ border-collapse: collapse; width: 100%; border: none; }}
.rows tr, .rows td, .rows th {{ border: none; }}
.rows td, .rows th {{ text-align: left; padding: .3em .5em; border-bottom: 1px solid #8884; }}
.sentence {{ min-width: 20em; }}
.legend {{ font-size: .8em; margin: .6em 0; line-height: 2; }}
.bar {{ background: #5b8def; height: 1em; display: inline-block; vertical-align: middle; min-width: 2px; }}
.bars td:last-child {{ width: 55%; white-space: nowrap; }}
"""
LEGEND = (
    '<div class="legend"><mark class="present">present</mark> <mark class="absent">absent</mark> '
    '<mark class="uncertain">uncertain</mark> <u class="cue">the words that decided</u> '
    '<mark class="present" data-remarks="family, past">whose and when</mark></div>'
)
NOTHING_FOUND = "<p><b>Nothing found.</b> If that is wrong, add what was missed below.</p>"


def _cell(value: Any) -> str:
    if isinstance(value, Emphasised):
        return '<div class="sentence">{}<b>{}</b>{}</div>'.format(*map(_cell, value.parts))
    return (
        f"{value:.2f}" if isinstance(value, float) else escape(encodable("" if value is None else str(value)))
    )


def table(records: Iterable[Record], names: Sequence[str]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    rows = ("".join(f"<td>{_cell(record.get(name))}</td>" for name in names) for record in records)
    return (
        f'<div class="rows"><table><tr>{head}</tr>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'
    )


def chart(counts: Sequence[Record]) -> str:
    """Return a bar for each record of `--shape counts`."""
    most = max((count["texts"] for count in counts), default=1)
    rows = []
    for count in counts:
        label = ", ".join([count["term"] or "(no code)", *remarks(count)])
        bar = f'<span class="bar" style="width: {85 * count["texts"] / most:.0f}%"></span> {count["texts"]:,}'
        rows.append(f"<tr><td>{_cell(label)}</td><td>{bar}</td></tr>")
    return f'<div class="rows bars"><table>{"".join(rows)}</table></div>'


def in_use(bench: Workbench) -> str:
    terminology, toolbox = bench.detector.terminology, bench.toolbox
    about = ", ".join(filter(None, [terminology.version, f"{len(terminology):,} terms"]))
    models = [Path(name).name for name in (toolbox.model, toolbox.linker, toolbox.matcher) if name]
    return (
        f"<b>Terminology:</b> {escape(bench.name)} ({escape(about)}) &emsp; "
        f"<b>Model:</b> {escape(', '.join(models)) or 'none, so words are matched'} &emsp; "
        f"<b>Corrections:</b> {len(bench.corrections)}"
    )


def corrections(bench: Workbench) -> str:
    if not bench.corrections:
        return "<p>None yet. Correct a finding on the other tabs, or upload a reviewed sheet.</p>"
    return table(map(vars, bench.corrections), FIELDS)
