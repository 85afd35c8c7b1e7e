"""What a cell means: a code, a text or dialogue, a list, or yes and no."""

from __future__ import annotations

import ast
import math
import re
from typing import Any

from medmatch.errors import InputError
from medmatch.files.source import refuse_markup
from medmatch.files.structured import Number, parse_json
from modeling_tspmn.texts_tspmn import Text

LONGEST_TEXT = 1_000_000  # characters, as in spaCy. It bounds the time and memory that one row takes
SEPARATORS = re.compile(r"[;；|、\n]|##")
COMMAS = re.compile("[,，]")
DIALOGUE = re.compile(r"""\s*\[\s*\{\s*["']""")
ONE_WORD = re.compile(r"[\w.+-]{0,12}|[A-Z]{1,12}:[A-Z]?\d{1,12}", re.ASCII)
YES = {"1", "1.0", "true", "t", "yes", "y", "match", "same", "是", "对", "✓", "✔"}
NO = {"0", "0.0", "false", "f", "no", "n", "no match", "mismatch", "different", "否", "不是"}
ROLES = {
    **dict.fromkeys(("patient", "user", "患者", "病人"), "patient"),
    **dict.fromkeys(("doctor", "assistant", "clinician", "医生"), "doctor"),
}


def as_string(value: Any, where: str, role: str) -> str:
    """A cell as it was written, even if its file made a number of it."""
    if isinstance(value, Number):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{where}: expected the {role} to be text, got a {type(value).__name__}.")
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"{where}: the {role} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. "
            "Split it over several rows."
        )
    return text


def _written_list(value: Any, where: str) -> Any:
    """A list that JSON or Python wrote into a cell; anything else as it is."""
    if isinstance(value, str) and re.fullmatch(r"\s*\[\s*([{\"'\d].*)?\]\s*", value, re.DOTALL):
        try:
            return parse_json(value, where)
        except InputError:
            try:
                return ast.literal_eval(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                pass
    return value


def as_text(value: Any, where: str) -> Text:
    """Return a string, or a dialogue as `{"role", "content"}` turns."""
    if isinstance(value, str) and DIALOGUE.match(value):
        value = _written_list(value, where)
        if not isinstance(value, list):
            raise InputError(
                f"{where}: the text begins as a dialogue in JSON, but is cut off or damaged. "
                "Export it again in full, or correct it."
            )
    if not isinstance(value, list):
        text = as_string(value, where, "text")
        refuse_markup(text, f"{where}: the text")
        return text
    turns = []
    for number, turn in enumerate(value, 1):
        fields = {str(k).casefold(): v for k, v in turn.items()} if isinstance(turn, dict) else {}
        speaker = as_string(fields.get("role", fields.get("speaker")), where, "role").strip()
        role = ROLES.get(speaker.casefold(), speaker)
        if not role or not {"content", "text"} & set(fields):
            raise InputError(
                f'{where}: expected turn {number} to be {{"role": who speaks, "content": text}}.'
            )
        content = as_string(fields.get("content", fields.get("text")), where, "text")
        turns.append({"role": role, "content": content})
    return turns


def as_list(value: Any, where: str, role: str, commas: bool = False) -> list[Any]:
    """The items of a list or of a joined string. Items that are not objects become strings."""
    value = _written_list(value, where)
    if isinstance(value, dict):
        value = [value]
    elif not isinstance(value, list):
        joined = as_string(value, where, role)
        value = (COMMAS if commas and not SEPARATORS.search(joined) else SEPARATORS).split(joined)
    items = (v if isinstance(v, dict) else as_string(v, where, role).strip() for v in value)
    return [item for item in items if item]


def quoted(cell: str) -> str:
    """Return how a message may show a label. More than a word could be a patient's text."""
    return repr(cell) if ONE_WORD.fullmatch(cell) else "other text"


def as_boolean(value: Any, where: str) -> bool:
    spelling = as_string(value, where, "label").strip().casefold()
    if spelling not in YES | NO:
        raise InputError(f"{where}: expected a label such as yes, no, 1 or 0, got {quoted(spelling)}.")
    return spelling in YES
