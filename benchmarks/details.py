"""Scores mentions' attributes: on written cases, and against the relations that people labelled in MACCROBAT.

A case is `{"kind", "text", "want", "implies", "forbid"}`. With `--terms clinical`, each of `want` must have a
mention that overlaps its `words`, with any given `status` and these values among its `attributes`. With
`--terms hpo`, each of `implies` must be affirmed, and none of `forbid`.

In MACCROBAT a label is found if a mention that overlaps its head has the attribute on the label's characters.
An attribute that is given is right on the same terms. Doses and results count only if they hold a number.
One that two names of a term share, as in "capecitabine (Xeloda) 500 mg", counts once.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.corpora import json_lines
from benchmarks.harness import parser, print_table
from medmatch import Detector

CASES = Path(__file__).with_name("labels") / "details.jsonl"
HALVES = {"working": 0, "set-aside": 1}
CONDITIONS = ("Sign_symptom", "Disease_disorder")
# The type of each attribute's labels, and the types of their heads.
LABELS = {
    "dose": ("Dosage", ("Medication",)),
    "result": ("Lab_value", ("Diagnostic_procedure",)),
    "severity": ("Severity", CONDITIONS),
    "site": ("Biological_structure", CONDITIONS),
}
# "Dosage" also labels "once daily" and "4 cycles". A dose is a number with a unit of amount.
AMOUNT = re.compile(
    r"\d\s?(?:million )?(?:[mµμ]?g|gm|mcg|m?l\b|i?u\b|unit|micro|milli|gram|lit|tab|meq|mmol)", re.I
)
COUNTED = {"dose": AMOUNT, "result": re.compile(r"\d")}
TOLERANCE = 0.02  # so that 0.14 times a day is weekly

Record = dict[str, Any]


def mentions_of(findings: list[Record]) -> list[Record]:
    return [mention | {"id": finding["id"]} for finding in findings for mention in finding["mentions"]]


def overlap(one: Record, other: Record) -> bool:
    return one["start"] < other["end"] and other["start"] < one["end"]


def agrees(given: Record | None, wanted: Any) -> bool:
    if given is None:
        return False
    if isinstance(wanted, int | float) and isinstance(given["value"], int | float):
        return math.isclose(given["value"], wanted, rel_tol=TOLERANCE)
    return str(given["value"]).lower() == str(wanted).lower()


def is_met(want: Record, text: str, mentions: list[Record]) -> bool:
    places = [{"start": m.start(), "end": m.end()} for m in re.finditer(re.escape(want["words"]), text)]
    return any(
        any(overlap(mention, place) for place in places)
        and mention["status"] == want.get("status", mention["status"])
        and all(agrees(mention["attributes"].get(name), value) for name, value in want["attributes"].items())
        for mention in mentions
    )


def items(case: Record, clinical: Detector, hpo: Detector) -> Iterator[tuple[Any, bool]]:
    """Yield each thing that a case asks for, and whether it holds."""
    mentions = mentions_of(clinical(case["text"]))
    yield from ((want, is_met(want, case["text"], mentions)) for want in case["want"])
    findings = hpo.detect([case["text"]])[0] if case["implies"] or case["forbid"] else []
    affirmed = {name for one in findings if one.is_affirmed for name in (one.id, one.term)}
    yield from ((term, not affirmed.isdisjoint(term.split("|"))) for term in case["implies"])
    yield from ((f"no {term}", affirmed.isdisjoint(term.split("|"))) for term in case["forbid"])


def score_cases(path: Path, clinical: Detector, show_failures: bool) -> None:
    hpo = Detector()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in json_lines(path):
        verdicts = list(items(case, clinical, hpo))
        failed = [item for item, holds in verdicts if not holds]
        for kind in (case["kind"], "all"):
            counts[kind].update(
                cases=1, passed=not failed, items=len(verdicts), held=len(verdicts) - len(failed)
            )
        if failed and show_failures:
            print(case["text"], failed, sep="\n    ")
    rows = [
        [kind, one["cases"], int(one["passed"]), one["items"], 100 * one["held"] / max(1, one["items"])]
        for kind, one in sorted(counts.items(), key=lambda pair: pair[0] == "all")
    ]
    print_table(path.name, ["Kind", "Cases", "Pass", "Items", "Items that hold, %"], rows)


def labels_of(report: Record, name: str) -> list[tuple[Record, Record]]:
    """Return each label of an attribute with its head."""
    entities = {entity["id"]: entity for entity in report["entities"]}
    pairs = ((entities.get(one["from"]), entities.get(one["to"])) for one in report["relations"])
    kind, heads = LABELS[name]
    return [(a, b) for a, b in pairs if a and b and a["type"] == kind and b["type"] in heads]


def is_counted(name: str, text: str) -> bool:
    return name not in COUNTED or bool(COUNTED[name].search(text))


def judged(report: Record, mentions: list[Record], name: str) -> Iterator[tuple[str, Record, Record, bool]]:
    """Yield each label, then each attribute given, with its head and whether the other side has it too."""
    labels = labels_of(report, name)
    given = [(one["attributes"][name], one) for one in mentions if name in one["attributes"]]
    for detail, head in labels:
        if is_counted(name, detail["text"]):
            yield "labelled", detail, head, any(overlap(detail, a) and overlap(head, b) for a, b in given)
    heads = defaultdict(list)
    for detail, head in given:
        if name == "dose" or is_counted(name, detail["text"]):
            heads[detail["start"], head["id"]].append(head)
    for names in heads.values():
        detail = names[0]["attributes"][name]
        is_right = any(overlap(detail, a) and overlap(head, b) for head in names for a, b in labels)
        yield "given", detail, names[0], is_right


def score_reports(reports: list[Record], answers: list[list[Record]], show_failures: bool) -> None:
    rows = []
    for name in LABELS:
        verdicts = defaultdict(list)
        for report, mentions in zip(reports, answers, strict=True):
            for side, detail, head, is_shared in judged(report, mentions, name):
                verdicts[side].append(is_shared)
                if side == "labelled" and any(overlap(head, mention) for mention in mentions):
                    verdicts["found"].append(is_shared)
                if show_failures and not is_shared:
                    around = report["text"][max(0, min(head["start"], detail["start"]) - 30) :][:150]
                    print(name, side, repr(head["text"]), repr(detail["text"]), repr(around))
        shares = {side: 100 * sum(found) / len(found) for side, found in verdicts.items()}
        rows.append([name, len(verdicts["labelled"]), shares.get("labelled"), shares.get("found")])
        rows[-1] += [len(verdicts["given"]), shares.get("given")]
    header = ["Attribute", "Labelled", "To the right mention, %", "Where it is found, %", "Given", "Right, %"]
    print_table("MACCROBAT", header, rows)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--cases", type=Path, default=CASES, metavar="FILE")
    flags.add_argument("--half", choices=HALVES, default="set-aside", help="of MACCROBAT's reports")
    flags.add_argument("--only", choices=("cases", "maccrobat"))
    flags.add_argument("--failures", action="store_true", help="print what is missed or wrong")
    given = flags.parse_args()
    clinical = Detector(terms="clinical")
    if given.only != "maccrobat":
        score_cases(given.cases, clinical, given.failures)
    if given.only != "cases":
        reports = json_lines(given.data / "maccrobat" / "reports.jsonl.gz")[HALVES[given.half] :: 2]
        answers = list(map(mentions_of, clinical([report["text"] for report in reports])))
        score_reports(reports, answers, given.failures)


if __name__ == "__main__":
    main()
