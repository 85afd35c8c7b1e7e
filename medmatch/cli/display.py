"""Results on standard output: a table on a terminal, and JSON Lines in a pipe."""

from __future__ import annotations

import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from medmatch.files.attributes import described, main_mention
from medmatch.files.records import Record, remarks, to_json

WIDTH_IN_A_PIPE = 120  # characters; rich would take 80, and fold most rows
IF_FILLED = ("attributes", "terminology")  # a shape's columns that are shown only if they hold something


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        shown = f"{value:.2f}" if isinstance(value, float) else "" if value is None else str(value)
        return Text(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", shown))  # no markup, no escapes

    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else WIDTH_IN_A_PIPE).print(table)


def plain(text: Any) -> str:
    """A text, or a dialogue on one line."""
    return text if isinstance(text, str) else " ".join(f"{t['role']}: {t['content']}" for t in text)


def _marked(result: Record, value: Any) -> str:
    return f"{value} (review)" if result.get("review") else str(value)


def _context(entry: Record) -> str:
    return ", ".join(dict.fromkeys([entry["status"], *remarks(entry)]))


def _match_rows(record: Record) -> Iterator[list[Any]]:
    yield [record["text_pair"], _marked(record, "yes" if record["match"] else "no"), record["score"]]


def _link_rows(record: Record) -> Iterator[list[Any]]:
    for link in record.get("links", [record]):
        for part in link.get("parts", [link]):
            term = _marked(link, part["term"] or "(no code)")
            yield [part["id"], term, ", ".join(remarks(part)), part["score"], link.get("terminology")]


def _finding_rows(record: Record) -> Iterator[list[Any]]:
    """A finding's further mentions get a row only if they have attributes, as a second reading does."""
    for finding in record["terms"]:
        main = main_mention(finding)
        term = [
            _marked(finding, finding["term"]),
            None if finding["id"] == finding["term"] else finding["id"],
        ]
        found = [_context(finding), finding["score"], finding["evidence"]["text"], described(main)]
        yield [*term, *found, finding.get("terminology")]
        for one in finding["mentions"]:
            if one is not main and described(one):
                yield [None, None, _context(one), one["score"], one["text"], described(one), None]
    if not record["terms"]:
        yield ["(none)", *[None] * (len(HEADERS["detect"]) - 2)]


def _rows(record: Record, command: str) -> Iterator[list[Any]]:
    rows = {"match": _match_rows, "link": _link_rows, "detect": _finding_rows}[command](record)
    for number, row in enumerate(rows):
        yield ["" if number else plain(record["text"]), *row]


HEADERS = {
    "detect": ("text", "term", "id", "status", "score", "evidence", "attributes", "terminology"),
    "match": ("text", "text_pair", "match", "score"),
    "link": ("text", "id", "term", "context", "score", "terminology"),
}


def print_results(records: Sequence[Record], command: str) -> None:
    """Empty columns are left out, and so is the text when `detect` has only one."""
    rows = list(chain.from_iterable(_rows(record, command) for record in records))
    header = HEADERS[command]
    first = int(command == "detect" and len(records) == 1)
    shown = [n for n in range(first, len(header)) if any(row[n] not in (None, "") for row in rows)]
    print_table([header[n] for n in shown], ([row[n] for n in shown] for row in rows))


def show(records: Sequence[Record], command: str) -> None:
    if sys.stdout.isatty():
        print_results(records, command)
    else:
        print_json_lines(records)


def show_shaped(records: Sequence[Record], columns: Sequence[str], shape_columns: Container[str]) -> None:
    """With no columns to show, a terminal gets JSON Lines too."""
    if columns and sys.stdout.isatty():
        named = (name for name in dict.fromkeys([*columns, *IF_FILLED]) if name in shape_columns)
        shown = [name for name in named if name not in IF_FILLED or any(record[name] for record in records)]
        print_table(shown, ([record[name] for name in shown] for record in records))
    else:
        print_json_lines(records)


def print_json_lines(records: Sequence[Record]) -> None:
    sys.stdout.buffer.write("".join(f"{to_json(record)}\n" for record in records).encode())
    sys.stdout.flush()
