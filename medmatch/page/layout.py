"""The Gradio page. It listens on loopback, reports nothing, and keeps no upload once it stops."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Callable
from html import escape
from typing import Any

from medmatch.errors import InputError
from medmatch.highlight import STYLE
from medmatch.page.workbench import Workbench

logger = logging.getLogger(__name__)

EXAMPLE = "No fever, but I keep throwing up and my head hurts."


def _explained(action: Callable[..., Any]) -> Callable[..., Any]:
    import gradio

    @functools.wraps(action)
    def run(*values: Any) -> Any:
        try:
            return action(*values)
        except InputError as error:
            raise gradio.Error(escape(str(error)), print_exception=False) from error

    return run


def build(bench: Workbench) -> Any:
    import gradio as gr

    def table(*headers: str) -> Any:
        return gr.Dataframe(headers=list(headers), interactive=False, show_label=False, wrap=True)

    with gr.Blocks(title="medmatch", analytics_enabled=False) as page:
        gr.Markdown("# medmatch\nYour text stays on this computer. This is not a medical device.")
        with gr.Accordion("Change the vocabulary", open=False):
            terms = gr.Textbox("", label="Terms, one on each line (empty for the default)", lines=4)
        with gr.Tab("Detect"):
            message = gr.Textbox(EXAMPLE, label="Message")
            button = gr.Button("Find terms", variant="primary")
            marked = gr.HTML(elem_id="evidence")
            found = table("term", "id", "status", "score", "evidence")
            gr.on([button.click, message.submit], _explained(bench.detect), [message, terms], [marked, found])
        with gr.Tab("Match"):
            pair = [
                gr.Textbox("heart attack", label="First phrase"),
                gr.Textbox("myocardial infarction", label="Second phrase"),
            ]
            button = gr.Button("Compare", variant="primary")
            button.click(_explained(bench.compare), pair, gr.Textbox(label="Verdict"))
        with gr.Tab("Link"):
            phrase = gr.Textbox("ringing in my ears", label="Phrase")
            button = gr.Button("Find the code", variant="primary")
            answer = [gr.Textbox(label="Code"), table("id", "term", "score")]
            gr.on([button.click, phrase.submit], _explained(bench.link), [phrase, terms], answer)
        with gr.Tab("Spreadsheet"):
            upload = gr.File(label="Excel, CSV, JSON Lines, Parquet or text", height=140)
            job = gr.Radio(["detect", "link"], value="detect", label="Job")
            column = gr.Textbox("", label="Text column (empty to find it)")
            button = gr.Button("Code the file", variant="primary")
            button.click(_explained(bench.code_file), [upload, job, column, terms], gr.File(label="Coded"))
    return page


def serve(bench: Workbench, port: int) -> None:
    """Serve the page until the process is stopped, then remove what was uploaded."""
    with bench.folder as folder:
        os.environ |= {
            "GRADIO_ANALYTICS_ENABLED": "False",
            "GRADIO_RUN_HISTORY": "False",  # it would keep each typed text in the browser's storage
            "GRADIO_TEMP_DIR": folder,
        }
        bench.detector("")
        page = build(bench)
        try:
            _launch(page, port)
        finally:
            page.close(verbose=False)


def _launch(page: Any, port: int) -> None:
    import gradio

    # The default theme would fetch its fonts from Google.
    theme = gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    logger.info("Open http://127.0.0.1:%d in a browser. Ctrl-C stops it.", port)
    try:
        page.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            quiet=True,
            theme=theme,
            css=STYLE,
            footer_links=[],
        )
    except OSError as error:
        raise InputError(f"Port {port} is not free. Choose another with --port.") from error
