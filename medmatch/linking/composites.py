"""The ways in which a phrase might name several things at once."""

from __future__ import annotations

import re

# A slash after one letter belongs to a short form: w/, h/o, r/o.
CONJUNCTION = re.compile(
    r"\s*(?:,\s*)?(?:\band\s*/\s*or\b|\band\b|\bor\b|&|(?<!\b\w)/|,|;|\+)\s*", re.IGNORECASE
)
CHINESE_CONJUNCTION = re.compile(r"[，,；;、。+\s]+|合并|伴有|[并伴及和]")
MOST_PARTS = 12


def readings(phrase: str, at_commas: bool = False) -> list[list[str]]:
    """Lists of parts: each on its own, or all sharing the last words, or all sharing the first.

    >>> readings("breast and ovarian cancer")
    [['breast cancer', 'ovarian cancer'], ['breast', 'ovarian cancer']]
    """
    spaced = not re.search("[\u3400-\u9fff]", phrase)
    if spaced and not at_commas and not CONJUNCTION.search(phrase.replace(",", "")):
        return []  # a comma alone often inverts a name: "Diabetes, type 2"
    parts = [part for part in (CONJUNCTION if spaced else CHINESE_CONJUNCTION).split(phrase) if part]
    if not 2 <= len(parts) <= MOST_PARTS or min(map(len, parts)) < 2 - spaced:
        return []
    first, last, found = parts[0].split(), parts[-1].split(), []
    for size in range(len(last) - 1, 0, -1):
        found.append([f"{part} {' '.join(last[-size:])}" for part in parts[:-1]] + [parts[-1]])
    for size in range(len(first) - 1, 0, -1):
        found.append([parts[0]] + [f"{' '.join(first[:size])} {part}" for part in parts[1:]])
    return [*found[:6], parts]
