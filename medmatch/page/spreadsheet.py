"""The tab that codes a whole file."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import gradio as gr

from medmatch.errors import InputError
from medmatch.files import excel
from medmatch.files.columns import TEXT
from medmatch.files.layout import Layout
from medmatch.files.source import Source
from medmatch.files.table import ZIP_MAGIC, Table
from medmatch.jobs.kinds import DetectJob, LinkJob
from medmatch.jobs.runner import Runner, Workload
from medmatch.jobs.shapes.counts import Counts
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.shape import write_shaped
from medmatch.page import views
from medmatch.page.messages import explained
from medmatch.page.workbench import Workbench

DETECT, LINK = "Find the terms in each text", "Link each phrase to a code"
PREVIEWED = ("row", "sentence", "term", "id", "status", "subject")
ROWS_PREVIEWED, BARS = 10, 12  # about a screen of each
# This tab has no text box to submit. Enter starts it, unless that key is meant for a button or an open list.
ENTER_STARTS_IT = """() => document.addEventListener("keydown", (event) => {
    const button = document.getElementById("code-the-file");
    const isTaken = event.target.closest("button, a, textarea, [aria-expanded=true]");
    if (event.key === "Enter" && button?.offsetParent && !isTaken) button.click();
}, true)"""
NEW_RUN = gr.Progress()  # Gradio puts the run's own in place of this default


def spreadsheet_tab(bench: Workbench) -> list[Any]:
    """Return the preview and the file to download."""
    upload = gr.File(label="Excel, CSV, JSON Lines, Parquet or text", height=140)
    with gr.Row():
        sheet = gr.Dropdown([], label="Sheet", interactive=True)
        column = gr.Dropdown([], label="Column", interactive=True)
    task = gr.Radio([DETECT, LINK], value=DETECT, label="Job")
    button = gr.Button("Code the file", variant="primary", elem_id="code-the-file")
    results = [
        gr.HTML(elem_id="preview", padding=False, min_height=60),
        gr.File(label="Coded", visible=False),
    ]

    def code(path: str, sheet: str, column: str, task: str, progress: gr.Progress = NEW_RUN) -> list[Any]:
        html, output = coded_file(bench, path, Layout(text_column=column, sheet=sheet), task, progress)
        return [html, gr.File(str(output), visible=True)]

    upload.change(explained(_lists, bench.folder), upload, [sheet, column])
    sheet.input(explained(_column_list, bench.folder), [upload, sheet], column)
    changes = [upload.change, sheet.input, column.input, task.input]
    gr.on(changes, lambda: ("", gr.File(visible=False)), None, results, show_progress="hidden")
    button.click(
        explained(code, bench.folder), [upload, sheet, column, task], results, show_progress_on=results[0]
    )
    return results


def _lists(path: str | None) -> list[Any]:
    """The first sheet with a likely column is chosen to begin with."""
    if not path:
        return [gr.Dropdown([], value=None), gr.Dropdown([], value=None)]
    source = Source(path)
    sheets = excel.sheets(source, None) if source.head.startswith(ZIP_MAGIC) else []
    likely = [one for one in sheets if any(TEXT.matches(cells) for _, cells in one.preview)]
    first = next((one.title for one in [*likely, *sheets]), None)
    return [gr.Dropdown([one.title for one in sheets], value=first), _column_list(path, first)]


def _column_list(path: str, sheet: str | None) -> Any:
    try:
        table = Table(Source(path), [TEXT], sheet)
        rows = list(islice(table, 1))
    except InputError:  # no column has a usual name, so the fullest row is taken for the header
        table = Table(Source(path), [replace(TEXT, role="", aliases=(), required=False)], sheet)
        rows = list(islice(table, 1))
    names = list(table.header or (rows[0].values if rows else ()))
    cells = rows[0].values if rows else {}
    longest = max(names, key=lambda name: len(str(cells.get(name, ""))), default=None)
    return gr.Dropdown(names, value=next(iter(TEXT.matches(names)), longest))


def coded_file(
    bench: Workbench, path: str | None, layout: Layout, task: str, progress: Any
) -> tuple[str, Path]:
    """Return a preview with a chart of counts, and a sheet of findings that is ready to be reviewed."""
    if not path:
        raise InputError("Choose a file first.")
    kind: Any = LinkJob if task == LINK else DetectJob
    if (
        not Table(Source(path), [replace(TEXT, required=False)], layout.sheet).header
        and layout.text_column == "text"
    ):
        layout = replace(layout, text_column=None)  # plain lines have no column to choose
    output = bench.new_file(f"{Path(path).stem}-coded.xlsx")
    workload = Workload.checked(kind, layout.open(path, *kind.columns), output, Findings)
    if not workload.count:
        raise InputError(f"{Path(path).name} has no rows below its header.")
    coder = bench.linker if task == LINK else bench.detector
    runner = Runner(kind(coder), shows_progress=False, on_progress=lambda share: progress(share, "Coding"))
    coded = list(runner.coded(workload))
    shape = Findings(coder.terminology, is_linking=task == LINK)
    write_shaped(output, shape, workload.rows, lambda: coded)
    counts = list(islice(Counts(coder.terminology)(coded), BARS))
    if not counts:
        return f"<p><b>Nothing found</b> in {workload.count:,} rows. Is Column the right one?</p>", output
    preview = views.table(islice(shape(coded), ROWS_PREVIEWED), PREVIEWED)
    chart = f"<h3>The commonest in {workload.count:,} rows</h3>{views.chart(counts)}"
    return f"{chart}<h3>The first rows</h3>{preview}", output
