"""Reads what forms and shorthand say: `Fever: no`, check boxes, (+) and (-)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from medmatch.context.marks import Masked, ends_clause, phrase_at
from medmatch.context.model import Mark
from medmatch.languages.rules import CUE, GRAMMAR, Rule, Rules
from medmatch.text.document import Sentence

FORM_MARKS = frozenset(":;=|[(+-?.☐☑☒□■✓✔✗✘√×✅❌❎✖🚫⛔⬜◻🔲")
SIGNS = FORM_MARKS - {".", "?", ":"}
STATUSES = {
    "yes": "present",
    "no": "absent",
    "unsure": "uncertain",
    "ticked": "present",
    "unticked": "absent",
}
AFTER = {kind: Rule(CUE, (("status", status),), "backward", within=6) for kind, status in STATUSES.items()}
BEFORE = {kind: Rule(CUE, (("status", status),), "forward") for kind, status in STATUSES.items()}
LONGEST_LABEL = 4  # tokens, as in "shortness of breath:"


class Item(NamedTuple):
    """A separator, a value or a box, between two tokens."""

    start: int
    end: int
    kind: str


def form_marks(sentence: Sentence, words: Masked, rules: Rules) -> list[Mark]:
    """Return a cue for each value or box, and a stop on the side that it does not govern."""
    if FORM_MARKS.isdisjoint(words[:-1]) and words[-1] not in SIGNS and not _is_table_row(sentence):
        return []
    items = list(_items(sentence, words, rules))
    marks: list[Mark] = []
    boxes = []
    index = 0
    while index < len(items):
        item = items[index]
        choices = _choices(items, index)
        if choices:
            end = max(item.end for item in choices[-1])
            ticked = [value.kind for box, value in choices if box.kind == "ticked"]
            marks += _after(_separator_start(items, index), end, ticked[0] if len(ticked) == 1 else "unsure")
            index += 2 * len(choices)
            continue
        if item.kind in ("ticked", "unticked"):
            boxes.append(item)
        elif item.kind != "separator" and _is_value(sentence, words, items, index, rules):
            marks += _after(_separator_start(items, index), item.end, item.kind)
        index += 1
    return marks + _box_marks(words, boxes)


def _is_table_row(sentence: Sentence) -> bool:
    """Return whether a tab or a run of spaces sets the last word apart."""
    return len(sentence.tokens) > 1 and _is_set_apart(sentence, len(sentence.tokens) - 1)


def _is_set_apart(sentence: Sentence, index: int) -> bool:
    gap = sentence.content[sentence.tokens[index - 1].end : sentence.tokens[index].start]
    return index > 0 and ("\t" in gap or "  " in gap)


def _items(sentence: Sentence, words: Masked, rules: Rules) -> Iterator[Item]:
    table = rules.forms
    has_signs = "+" in words
    reached = 0
    for start in [index for index, word in enumerate(words) if word in table.root or word == "+"]:
        if start < reached:
            continue
        reached, kinds = phrase_at(table, sentence, words, start, rules)
        if (
            reached <= start + 1
            and words[start] in ("+", "-")
            and _is_sign(sentence, words, start, has_signs)
        ):
            yield Item(start, start + 1, "ticked" if words[start] == "+" else "unticked")
        elif kinds and not (words[start] == "-" and reached == start + 1 and _is_hyphen(sentence, start)):
            while words[start] == "." and words[reached : reached + 1] == ["."]:
                reached += 1
            yield Item(start, reached, min(kinds))


def _is_hyphen(sentence: Sentence, index: int) -> bool:
    """Return whether a dash joins two words, as in "x-ray". In "Fever-no" the second word ends the line."""
    tokens = sentence.tokens
    return 0 < index < len(tokens) - 2 and tokens[index - 1].end + 1 == tokens[index + 1].start


def _is_sign(sentence: Sentence, words: Masked, index: int, has_signs: bool) -> bool:
    """Return whether a bare + or - is a sign, as in "+cough -fever", and no bullet, dash or sum."""
    before = words[index - 1] if index else ","
    after = words[index + 1] if index + 1 < len(words) else ","
    if "<number>" in (before, after) or "/" in (before, after):
        return False
    if before in (",", ";", ":") and index and after is None:
        return has_signs or sentence.tokens[index].end == sentence.tokens[index + 1].start
    if before == ":" and index == len(words) - 1:
        return True
    if before in (",", ";", ":") or after in (",", ";", "."):
        return has_signs
    token = sentence.tokens[index]
    touches_left = sentence.tokens[index - 1].end == token.start
    touches_right = sentence.tokens[index + 1].start == token.end
    return has_signs and touches_left != touches_right


def _choices(items: list[Item], index: int) -> list[tuple[Item, Item]]:
    """Return the boxes and values of "[ ] Yes [x] No" or "Yes [ ] No [x]", if that starts here."""
    pairs: list[tuple[Item, Item]] = []
    for offset in range(index, min(index + 6, len(items) - 1), 2):
        first, second = items[offset : offset + 2]
        box, value = (first, second) if first.kind.endswith("ticked") else (second, first)
        is_pair = box.kind.endswith("ticked") and value.kind in ("yes", "no", "unsure")
        if not is_pair or first.end != second.start or (pairs and first.start > items[offset - 1].end + 1):
            break
        pairs.append((box, value))
    return pairs if len(pairs) > 1 else []


def _separator_start(items: list[Item], index: int) -> int:
    before = items[index - 1]
    is_adjacent = index > 0 and before.kind == "separator" and before.end == items[index].start
    return before.start if is_adjacent else items[index].start


def _is_value(sentence: Sentence, words: Masked, items: list[Item], index: int, rules: Rules) -> bool:
    """Return whether a word answers the label before it: "Cough: no" does, "Cough: no sputum" does not."""
    item = items[index]
    start = _separator_start(items, index)
    if start == 0 or (start == item.start and not _is_set_apart(sentence, start)):
        return False
    if (
        ends_clause(sentence, words, item.end, rules)
        or words[item.end] == "-"
        or _is_set_apart(sentence, item.end)
    ):
        return True
    next_label = words[item.end + 1 : item.end + 1 + LONGEST_LABEL]
    return words[start - 1] is None and words[start] in next_label


def _box_marks(words: Masked, boxes: list[Item]) -> list[Mark]:
    """Boxes and signs stand before their labels, unless the last of a run has no label after it."""
    marks = []
    follows_label = False
    for box in reversed(boxes):
        if box.end == len(words) or words[box.end] in (",", ";", ".", "、"):
            follows_label = True
        elif box.start == 0 or words[box.start - 1] in (",", ";"):
            follows_label = False
        if follows_label:
            marks += _after(box.start - (words[box.start - 1] == ":" and box.start > 0), box.end, box.kind)
        else:
            marks += [Mark(box.start, box.start, GRAMMAR["stop"]), Mark(box.start, box.end, BEFORE[box.kind])]
    return marks


def _after(start: int, end: int, kind: str) -> list[Mark]:
    return [Mark(start, end, AFTER[kind]), Mark(end, end, GRAMMAR["stop"])]
