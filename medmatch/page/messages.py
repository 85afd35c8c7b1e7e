"""Errors and warnings in the page's words: its controls for flags, and a file's name for its path."""

from __future__ import annotations

import functools
import logging
import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from medmatch.errors import InputError

CONTROLS = {
    "with --text-column": "in the list Column",
    "with --sheet": "in the list Sheet",
    "Write .csv or .parquet": "Split the file, or use the command line",
}
CLAUSE_WITH_FLAG = re.compile(r"(?:[,;]? or |; otherwise )[^.;,]*--[a-z][^.;]*")
SENTENCE_WITH_FLAG = re.compile(r"(?<=\. )[^.]*--[a-z].*?(?:\.(?: |$)|$)")


def in_the_pages_words(message: str, folder: Path) -> str:
    """
    >>> in_the_pages_words("/up/1/a.csv: not UTF-8. Save it again, or pass --encoding.", Path("/up"))
    'a.csv: not UTF-8. Save it again.'
    """
    for root in (folder.resolve(), folder):
        message = re.sub(rf"{re.escape(str(root))}[/\\][^/\\]+[/\\]", "", message)
    for flag, control in CONTROLS.items():
        message = message.replace(flag, control)
    message = re.sub(r"Choose (?:one )?with --term-column, or rename", "Rename", message)
    return SENTENCE_WITH_FLAG.sub("", CLAUSE_WITH_FLAG.sub("", message)).strip()


class _Toasts(logging.Handler):
    def __init__(self, folder: Path) -> None:
        super().__init__(logging.WARNING)
        self.folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        gr.Warning(escape(in_the_pages_words(record.getMessage(), self.folder)))


def explained(action: Callable[..., Any], folder: Path) -> Callable[..., Any]:
    """Return the action, with its refusals and warnings shown on the page."""

    @functools.wraps(action)
    def run(*values: Any, **named: Any) -> Any:
        logger, toasts = logging.getLogger("medmatch"), _Toasts(folder)
        logger.addHandler(toasts)
        try:
            return action(*values, **named)
        except InputError as error:
            message = escape(in_the_pages_words(str(error), folder))
            raise gr.Error(message, duration=20, print_exception=False) from error
        finally:
            logger.removeHandler(toasts)

    return run
