"""The tabs Detect and Link: a text, its result, and the form that corrects it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import gradio as gr
from rapidfuzz import process, utils

from medmatch.corrections import Correction
from medmatch.errors import InputError
from medmatch.files.cells import as_text
from medmatch.files.records import Record
from medmatch.files.rows import Row
from medmatch.highlight import highlighted
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.shape import Coded
from medmatch.page import views
from medmatch.page.messages import explained
from medmatch.page.workbench import Workbench
from medmatch.results import STATUSES
from medmatch.terminology import Terminology

MISSED = -1  # the choice that is no row
SHOWN = ("evidence", "term", "id", "status", "subject", "time", "score")
SUGGESTIONS = 3  # as many names as fit in a toast


class TabResult(NamedTuple):
    """A result, and its rows of `--shape findings`."""

    html: str
    rows: list[Record]
    terminology: Terminology


def _rows(terminology: Terminology, text: Any, result: Record) -> list[Record]:
    coded = Coded(1, Row("The text", {"text": None}, {"text": "text"}), text, result)
    return [row for row in Findings(terminology)([coded]) if row["evidence"]]


def detected(bench: Workbench, typed: str) -> TabResult:
    text, terminology = as_text(typed, "The message"), bench.detector.terminology
    (findings,) = bench.detector.detect([text])
    rows = _rows(terminology, text, {"terms": [finding.to_dict() for finding in findings]})
    below = views.LEGEND + views.table(rows, SHOWN) if rows else views.NOTHING_FOUND
    return TabResult(highlighted(text, findings) + below, rows, terminology)


def linked(bench: Workbench, phrase: str) -> TabResult:
    linker = bench.linker
    link = linker(phrase)
    rows = _rows(linker.terminology, phrase, link)
    answer = views.table(rows, SHOWN) if any(row["id"] for row in rows) else views.NOTHING_FOUND
    candidates = [one | {"note": "a heading" * (one.get("billable") is False)} for one in link["candidates"]]
    others = (
        f"<p>Candidates</p>{views.table(candidates, ('term', 'id', 'score', 'note'))}" if candidates else ""
    )
    return TabResult(answer + others, rows, linker.terminology)


class CodingTab:
    """
    Attributes:
        corrections: The events after which there may be a new correction.
    """

    def __init__(
        self,
        bench: Workbench,
        code: Callable[[Workbench, str], TabResult],
        label: str,
        example: str,
        action: str,
        name: str,
    ) -> None:
        self._bench = bench
        self._code = code
        text = gr.Textbox(example, label=label, max_lines=12)
        button = gr.Button(action, variant="primary")
        self._result = gr.HTML(elem_id=name, padding=False, min_height=40)
        with gr.Column(elem_id=f"{name}-form", variant="panel"):
            self._chosen = gr.Dropdown([], label="Correct a finding", filterable=False, interactive=True)
            with gr.Row():
                words = gr.Textbox(label="Words in the text", min_width=200)
                term = gr.Textbox(label="Term or id", min_width=200)
                status = gr.Dropdown(STATUSES, label="Status", filterable=False, min_width=120)
            with gr.Row():
                save = gr.Button("Save", min_width=120)
                reject = gr.Button("Mark wrong", min_width=120)
        self._fields = [words, term, status]
        form, shown = [text, self._chosen, *self._fields], [self._result, self._chosen, *self._fields]

        def on(
            triggers: list[Any], handler: Callable[..., Any], inputs: list[Any], outputs: list[Any]
        ) -> Any:
            return gr.on(
                triggers, explained(handler, bench.folder), inputs, outputs, show_progress_on=self._result
            )

        on([button.click, text.submit], self._run, [text], shown)
        on([self._chosen.input], self._choose, [text, self._chosen], self._fields)
        self.corrections = [
            on([save.click, words.submit, term.submit], self._save, form, shown),
            on([reject.click], self._reject, form[:2], shown),
        ]
        self.clear_on(text.change)

    def clear_on(self, trigger: Any) -> None:
        """The browser does this itself, so it cannot come after the next result."""
        trigger(None, None, [self._result, self._chosen, *self._fields[:2]], js="() => ['', null, '', '']")

    def _run(self, text: str) -> list[Any]:
        shown = self._code(self._bench, text)
        choices = [(f"{row['evidence']} → {row['term'] or 'no code'}", n) for n, row in enumerate(shown.rows)]
        first = 0 if choices else MISSED
        chosen = gr.Dropdown([*choices, ("Add one that was missed", MISSED)], value=first)
        return [shown.html, chosen, *_fields_of(_row(shown, first))]

    def _choose(self, text: str, chosen: int | None) -> list[str]:
        return _fields_of(_row(self._code(self._bench, text), chosen))

    def _save(self, text: str, chosen: int | None, words: str, label: str, status: str) -> list[Any]:
        shown = self._code(self._bench, text)
        row = _row(shown, chosen)
        id = row["id"] if label == row.get("term") else _id_of(label.strip(), shown.terminology)
        words = words.strip()
        if not words or words.casefold() not in text.casefold():
            raise InputError("Copy the words that mean the term from the text into Words in the text.")
        same = row if row.get("evidence") == words else {}  # other words make it a new finding
        self._bench.correct(
            Correction(
                evidence=words,
                id=same.get("id") or "",
                verdict="" if not same.get("id") else "right" if same["id"] == id else "wrong",
                correct_id="" if same.get("id") == id else id,
                correct_status="" if status == same.get("status", "present") else status,
                sentence=str(same.get("sentence") or text),
                where="A correction on the page",
            )
        )
        return self._run(text)

    def _reject(self, text: str, chosen: int | None) -> list[Any]:
        row = _row(self._code(self._bench, text), chosen)
        if not row.get("id"):
            raise InputError("Choose a finding in the list Correct a finding first.")
        where = "A correction on the page"
        self._bench.correct(
            Correction(row["evidence"], row["id"], "wrong", sentence=str(row["sentence"]), where=where)
        )
        return self._run(text)


def _row(shown: TabResult, chosen: int | None) -> Record:
    return shown.rows[chosen] if chosen is not None and 0 <= chosen < len(shown.rows) else {}


def _fields_of(row: Record) -> list[str]:
    return [row.get("evidence", ""), row.get("term") or "", row.get("status", "present")]


def _id_of(label: str, terminology: Terminology) -> str:
    position = terminology.find(label)
    if position is not None:
        return terminology[position].id
    if not label:
        raise InputError("Fill in Term or id.")
    near = process.extract(
        label, [term.term for term in terminology], processor=utils.default_process, limit=SUGGESTIONS
    )
    raise InputError(
        f"The terminology has no such term. The nearest are: {'; '.join(name for name, *_ in near)}."
    )
