"""Users' labelled data: texts with terms, pairs of phrases, and mentions with ids."""

from __future__ import annotations

import difflib
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.cells import SEPARATORS, as_boolean, as_list, as_string, as_text, quoted
from medmatch.files.layout import Layout, phrase_in
from medmatch.files.rows import Row
from medmatch.terminology import Terminology
from medmatch.text.inputs import with_two_roles
from modeling_tspmn.texts_tspmn import Text

STATUS_SPELLINGS = {
    **dict.fromkeys(("present", "affirmed", "positive", "yes"), "present"),
    **dict.fromkeys(("absent", "negated", "negative", "denied", "no"), "absent"),
    **dict.fromkeys(("uncertain", "possible", "unknown"), "uncertain"),
}


@dataclass(frozen=True)
class Label:
    term: str
    status: str | None = None

    @classmethod
    def parse(cls, item: Any, where: str = "") -> Label:
        """From a term, or from `{"term", "status"}`."""
        if isinstance(item, str):
            return cls(item)
        fields = {str(name).casefold(): value for name, value in item.items()}
        term = as_string(fields.get("term") or fields.get("id"), where, "term").strip()
        status = as_string(fields.get("status"), where, "status").strip().casefold()
        if not term:
            raise InputError(f'{where}: expected each label to be a term or {{"term", "status"}}.')
        if status and status not in STATUS_SPELLINGS:
            raise InputError(f"{where}: expected present, absent or uncertain, got {quoted(status)}.")
        return cls(term, STATUS_SPELLINGS.get(status))


@dataclass(frozen=True)
class LabelledText:
    text: Text
    labels: tuple[Label, ...]
    where: str = ""


@dataclass(frozen=True)
class LabelledPair:
    """Two phrases, and whether they match. None means that the file does not say."""

    text: str
    text_pair: str
    label: bool | None


@dataclass(frozen=True)
class LabelledPhrase:
    text: str
    ids: tuple[str, ...]
    context: str = ""
    where: str = ""


def position_of(label: str, terminology: Terminology, where: str) -> int:
    """Return the position of the term that a label names, by its id or its name."""
    position = terminology.find(label)
    if position is None:
        close = difflib.get_close_matches(label, [term.term for term in terminology], n=1)
        hint = f"Did you mean {close[0]!r}? Otherwise add" if close else "Correct it, or add"
        raise InputError(
            f"{where}: the label ({quoted(label)}) is not in the terminology. "
            f"{hint} it to a file of terms and pass that as --terms."
        )
    return position


def _lists(rows: Sequence[Row], role: str, known: Container[str] | None) -> list[list[Any]]:
    """Commas join items only where no other separator does, and never inside a known term."""
    cells = [row.get(role) for row in rows]
    commas = not any(isinstance(cell, str) and SEPARATORS.search(cell) for cell in cells)
    return [
        [cell.strip()]
        if isinstance(cell, str) and cell.strip() in (known or ())
        else as_list(cell, row.where, role, commas)
        for row, cell in zip(rows, cells, strict=True)
    ]


def read_labelled_texts(path: str, layout: Layout, known: Container[str] | None = None) -> list[LabelledText]:
    rows = layout.rows(path, columns.TEXT, columns.LABELS)
    texts = []
    for row, items in zip(rows, _lists(rows, "labels", known), strict=True):
        text = with_two_roles(as_text(row.get("text"), row.where))
        if items and not (text.strip() if isinstance(text, str) else text):
            raise InputError(f"{row.where}: labels without a text. Fill it in, or remove the row.")
        labels = tuple(Label.parse(item, row.where) for item in items)
        texts.append(LabelledText(text, labels, row.where))
    return texts


def read_pairs(path: str, layout: Layout) -> list[LabelledPair]:
    """Pairs that all have a label, or that all have none."""
    rows = layout.rows(path, columns.TEXT, columns.TEXT_PAIR, columns.LABEL)
    labelled = any(as_string(row.get("label"), row.where, "label").strip() for row in rows)
    return [
        LabelledPair(
            phrase_in(row, "text"),
            phrase_in(row, "text_pair"),
            as_boolean(row.get("label"), row.where) if labelled else None,
        )
        for row in rows
    ]


def read_mentions(path: str, layout: Layout, known: Container[str]) -> list[LabelledPhrase]:
    """Mentions with their ids. One without an id is a phrase that should link to nothing."""
    rows = layout.rows(path, columns.TEXT, columns.ID, columns.CONTEXT)
    return [
        LabelledPhrase(
            phrase_in(row, "text"),
            tuple(as_string(id, row.where, "id") for id in ids),
            as_string(row.get("context"), row.where, "context"),
            row.where,
        )
        for row, ids in zip(rows, _lists(rows, "id", known), strict=True)
    ]
