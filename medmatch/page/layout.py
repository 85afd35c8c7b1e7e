"""The page: the terminology in use, and a tab for each job."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from medmatch.corrections import read_corrections
from medmatch.errors import InputError
from medmatch.page import views
from medmatch.page.coding import CodingTab, detected, linked
from medmatch.page.messages import explained
from medmatch.page.pasted import pasted_terms
from medmatch.page.spreadsheet import ENTER_STARTS_IT, spreadsheet_tab
from medmatch.page.workbench import Workbench
from medmatch.terminology import TerminologyFile

MESSAGE = "No fever, but I keep throwing up and my head hurts."
PASTED = "Pasted list"


def build(bench: Workbench) -> Any:
    with gr.Blocks(title="medmatch", analytics_enabled=False) as page:
        gr.Markdown("# medmatch\nYour text stays on this computer. This is not a medical device.")
        in_use = gr.HTML(elem_id="in-use", padding=False)
        with gr.Accordion("Change the terminology", open=False):
            choice, changes = _terminology_controls(bench)
        with gr.Tab("Detect"):
            detect = CodingTab(bench, detected, "Message", MESSAGE, "Find terms", "evidence")
        with gr.Tab("Link"):
            link = CodingTab(bench, linked, "Phrase", "ringing in my ears", "Find the code", "code")
        with gr.Tab("Match"):
            _match_tab(bench)
        with gr.Tab("Spreadsheet"):
            coded = spreadsheet_tab(bench)
        with gr.Tab("Corrections"):
            listed, sheet, uploads = _corrections_tab(bench)

        def refresh() -> list[Any]:
            saved = (
                gr.File(str(bench.corrections_sheet()), visible=True)
                if bench.corrections
                else gr.File(visible=False)
            )
            return [
                views.in_use(bench),
                gr.Radio(list(bench.choices), value=bench.name),
                views.corrections(bench),
                saved,
            ]

        shown = [in_use, choice, listed, sheet]
        page.load(None, js=ENTER_STARTS_IT)
        page.load(refresh, None, shown, show_progress="hidden")
        for event in (*changes, *uploads, *detect.corrections, *link.corrections):
            event.then(refresh, None, shown, show_progress="hidden")
        for event in (*changes, *uploads):
            for tab in (detect, link):
                tab.clear_on(event.success)
            event.success(lambda: ("", gr.File(visible=False)), None, coded, show_progress="hidden")
    return page


def _terminology_controls(bench: Workbench) -> tuple[Any, list[Any]]:
    """Return the list of terminologies, and the events after which another may be in use."""

    def choose(name: str) -> None:
        bench.use(name, bench.choices[name])

    def upload(path: str) -> None:
        bench.use(Path(path).name, TerminologyFile(path))

    def paste(text: str) -> None:
        bench.use(PASTED, pasted_terms(text, bench.new_file("The pasted list.tsv")))

    note = "The first use of a large one takes some minutes."
    choice = gr.Radio(list(bench.choices), value=bench.name, label="Terminology", info=note, interactive=True)
    file = gr.UploadButton("Upload a file of terms")
    hint = "fever, cough, headache. Or a term on each line, or codes and names from Excel."
    pasted = gr.Textbox(label="Or paste a list", placeholder=hint, max_lines=8)
    button = gr.Button("Use this list")

    def on(triggers: list[Any], action: Callable[[str], None], control: Any) -> Any:
        return gr.on(triggers, explained(action, bench.folder), control, show_progress_on=choice)

    return choice, [
        on([choice.input], choose, choice),
        on([file.upload], upload, file),
        on([button.click, pasted.submit], paste, pasted),
    ]


def _match_tab(bench: Workbench) -> None:
    def compare(text: str, text_pair: str) -> str:
        if not (text.strip() and text_pair.strip()):
            raise InputError("Fill in both phrases.")
        (match,) = bench.matcher.match([(text, text_pair)])
        return f"<p><b>{'The same' if match.match else 'Different'}</b> (score {match.score:.2f})</p>"

    pair = [
        gr.Textbox("heart attack", label="First phrase"),
        gr.Textbox("myocardial infarction", label="Second phrase"),
    ]
    button = gr.Button("Compare", variant="primary")
    verdict = gr.HTML(elem_id="verdict", min_height=40)
    gr.on([button.click, *(box.submit for box in pair)], explained(compare, bench.folder), pair, verdict)
    gr.on([box.change for box in pair], None, None, verdict, js="() => ''")


def _corrections_tab(bench: Workbench) -> tuple[Any, Any, list[Any]]:
    """Return the table of corrections, their file, and the events that change them."""

    def upload(path: str) -> None:
        bench.set_corrections([*bench.corrections, *read_corrections(path)])

    gr.Markdown("Corrections last until medmatch stops. Download them to keep them.")
    listed = gr.HTML(elem_id="corrections", padding=False)
    sheet = gr.File(label="Download", interactive=False, visible=False)
    with gr.Row():
        file = gr.UploadButton("Upload a reviewed sheet")
        forget = gr.Button("Remove all corrections")
    return (
        listed,
        sheet,
        [file.upload(explained(upload, bench.folder), file), forget.click(lambda: bench.set_corrections([]))],
    )
