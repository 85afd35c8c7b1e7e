"""Errors and warnings in the page's words: its controls for flags, and a file's name for its path."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from medmatch.corrections import checks
from medmatch.errors import InputError

CONTROLS = {
    "with --text-column": "in the list Column",
    "with --sheet": "in the list Sheet",
    "Set correct_status to present": "Choose the status Present",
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


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread and record.name != checks.__name__:  # the page lists those rows
            self.messages.append(record.getMessage())


@contextmanager
def explained(folder: Path) -> Iterator[list[str]]:
    """Reword the block's refusals. Yield a list that has this thread's warnings once the block has ended."""
    logger, collector = logging.getLogger("medmatch"), _Collector()
    warnings: list[str] = []
    logger.addHandler(collector)
    try:
        yield warnings
    except InputError as error:
        raise InputError(in_the_pages_words(str(error), folder)) from error
    finally:
        logger.removeHandler(collector)
        warnings += dict.fromkeys(in_the_pages_words(message, folder) for message in collector.messages)
