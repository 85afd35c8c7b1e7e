"""Reads the results of a list of tests: "AST and ALT were 90 and 120", "raised CK and LDH"."""

from __future__ import annotations

import re

from medmatch.details.values.grammar import Results

DETAILS = r"(?:M|\([^()N.]{1,8}\))?"
NAMES_THEN_VALUES = re.compile(
    rf"(?P<names>N(?:(?:\(U\))?[,&|]{{0,2}}S?N){{0,24}})(?P<links>(?:\(U\))?(?:[w@][wo]{{0,3}})?[=p@(|.CIFty,]{{0,6}})"
    rf"(?P<values>V{DETAILS}(?:[,&|]{{0,2}}V{DETAILS}){{0,24}})(?P<respectively>[,)]{{0,2}}y)?"
)
# In an outline, N is a name with no result, P one with a value in brackets, and K one with another result.
ITEM = r"S*(?:[NP]|o{1,3})"
FLAG_FIRST = re.compile(
    rf"(?P<flag>[FIMQ])p?S*(?P<first>[NPK])(?!o)(?P<rest>(?:,{ITEM})*(?:,?&{ITEM})+(?![o=d]))?"
)
LIST_BEFORE = re.compile(rf"(?:{ITEM}[,&]{{1,2}}){{1,12}}S*\Z")
LOOK_BACK = 60  # pieces


def read_lists(results: Results) -> set[int]:
    """Give each of several names the value in the same place of a list. Return the names that are settled."""
    settled: set[int] = set()
    for match in NAMES_THEN_VALUES.finditer(results.codes):
        names = [at for at in range(*match.span("names")) if results.codes[at] == "N"]
        outer = re.sub(r"\([^)]*\)", lambda inner: " " * len(inner[0]), match["values"])
        values = [match.start("values") + at for at, code in enumerate(outer) if code == "V"]
        is_next_ones = re.match(r"p?N(?![=(|]*V)", results.codes[match.end() : match.end() + 6])
        if len(names) == len(values) > 1 and not is_next_ones:
            _give_each(results, names, values)
            settled.update(names)
        elif len(values) == 1 and len(names) > 1 and _give_halves(results, names[-2:], values[0]):
            settled.update(names[-2:])
        elif len(values) > 1 and not is_next_ones:
            is_listed = re.search("[N&]", results.codes[names[-1] - 1]) or (
                "." in match["links"] and len(names) > 1
            )
            settled.update(names if match["respectively"] or "y" in match["links"] or is_listed else ())
    return settled


def _give_each(results: Results, names: list[int], values: list[int]) -> None:
    """The last value's unit may be that of all. A heading's unit is its column's."""
    last = results.pieces[values[-1]].value
    results.acceptance.in_lists.update(values)
    for place, at in zip(names, values, strict=True):
        heading = results.pieces[place + 2].word if results.codes.startswith("(U", place + 1) else None
        value = results.pieces[at].value
        is_shared = last and value and results.acceptance.takes(place, value._replace(unit=last.unit))
        results.give(place, at, heading or (last.unit if last and is_shared else None))
    for flag in re.finditer("F", results.codes[names[-1] : values[0]]):
        for place in names:
            results.give_flag(place, names[-1] + flag.start())


def _give_halves(results: Results, names: list[int], at: int) -> bool:
    """Read "AST/ALT 90/120"."""
    value = results.pieces[at].value
    if not value or value.over is None or results.acceptance.text(names[1] - 1) != "/":
        return False
    for place, number in zip(names, (value.number, value.over), strict=True):
        results.give(place, at, value=value._replace(number=number, over=None, is_decimal=number % 1 > 0))
    return True


def share_flags(results: Results) -> None:
    """Give a flag that stands before or after a list of names to each of them."""
    places, outline = _outline(results)
    for match in FLAG_FIRST.finditer(outline):
        flag = places[match.start()]
        rest = (places[at] for at in range(*match.span("rest")) if outline[at] in "NP")
        for place in () if flag in results.taken else (places[match.start("first")], *rest):
            if not results.give_flag(place, flag):
                break
            results.measurements[place].is_denied |= results.codes[flag - 1] == "x"
    for at, code in enumerate(outline):
        if code == "K" and (items := LIST_BEFORE.search(outline, max(0, at - LOOK_BACK), at)):
            others = [places[one] for one in range(*items.span()) if outline[one] in "NP"]
            _share_last(results, places[at], others, "&" in items[0][-3:])


def _share_last(results: Results, place: int, others: list[int], is_joined: bool) -> None:
    last, tail = results.measurements[place], range(place, results.ends[place])
    words = {results.pieces[at].word for at in tail}
    if "is_one" in words or not (is_joined or "all" in words) or (last.value and "all" not in words):
        return
    for other in others:
        measurement = results.measurements[other]
        if last.centile and not measurement.stated:
            results.give(other, next(at for at in tail if results.codes[at] == "Z"))
        for at in tail:
            if results.codes[at] in "FIQ" and not measurement.flag and results.give_flag(other, at):
                measurement.is_denied = last.is_denied


def _outline(results: Results) -> tuple[list[int], str]:
    """Return the pieces' places and codes, with each name and its result as one."""
    places, codes, place = [], [], 0
    while place < len(results.codes):
        code, end = results.codes[place], results.ends.get(place, place + 1)
        if code == "N" and (measurement := results.measurements[place]).stated:
            is_bracketed = results.codes[place + 1] == "(" and not (measurement.flag or measurement.outcome)
            code = "P" if is_bracketed else "K"
            end += (
                results.codes.count("(", place, end) > results.codes.count(")", place, end)
                and results.codes[end] == ")"
            )
        places.append(place)
        codes.append(code)
        place = end
    return places, "".join(codes)
