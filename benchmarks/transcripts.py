"""Findings and their context on real transcripts and note sections, against a model's blind labels."""

from __future__ import annotations

import csv
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.harness import parser, percent, print_table
from medmatch import Detector
from medmatch.results import Finding

LABELS = Path(__file__).with_name("labels") / "mts_dialog.tsv"
# The data set keeps a section's heading in a column of its own, in a short form.
HEADINGS = {
    "FAM/SOCHX": "FAMILY AND SOCIAL HISTORY",
    "PASTMEDICALHX": "PAST MEDICAL HISTORY",
    "PASTSURGICAL": "PAST SURGICAL HISTORY",
    "GENHX": "HISTORY OF PRESENT ILLNESS",
    "GYNHX": "GYNECOLOGIC HISTORY",
    "EDCOURSE": "EMERGENCY DEPARTMENT COURSE",
    "OTHER_HISTORY": "OTHER HISTORY",
}

Label = dict[str, str]


def labels() -> dict[tuple[str, str], list[Label]]:
    with LABELS.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t")
        found: dict[tuple[str, str], list[Label]] = defaultdict(list)
        for row in rows:
            found[row["row"], row["column"]] += [row] if row["ids"] else []
    return found


def text_of(row: dict[str, str], column: str) -> str:
    if column == "dialogue":
        return row[column]
    return f"{HEADINGS.get(row['section_header'], row['section_header'])}:\n{row[column]}"


def judged(findings: list[Finding], wanted: list[Label]) -> Counter[str]:
    counts = Counter(findings=len(findings), labels=len(wanted))
    counts["labels found"] = sum(
        any(one.id in label["ids"].split("|") for one in findings) for label in wanted
    )
    for finding in findings:
        same = [label for label in wanted if finding.id in label["ids"].split("|")]
        if same:
            label = min(same, key=lambda label: label["ids"].split("|").index(finding.id))
            counts["right term"] += 1
            counts["right context"] += (finding.status, finding.subject) == (
                label["status"],
                label["subject"],
            )
    return counts


def main() -> None:
    given = parser(__doc__).parse_args()
    with (given.data / "mts_dialog" / "MTS-Dialog-ValidationSet.csv").open(
        encoding="utf-8", newline=""
    ) as file:
        rows = {row["ID"]: row for row in csv.DictReader(file)}
    detector = Detector()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for (id, column), wanted in labels().items():
        (findings,) = detector.detect([text_of(rows[id], column)])
        totals[column] += judged(findings, wanted)
    totals["both"] = sum(totals.values(), Counter[str]())
    shares = {
        "right term": ("right term", "findings"),
        "of those, right status and subject": ("right context", "right term"),
        "right in all": ("right context", "findings"),
        "recall": ("labels found", "labels"),
    }
    table = [
        [
            column,
            counts["findings"],
            *(percent(counts[part] / counts[whole]) for part, whole in shares.values()),
        ]
        for column, counts in totals.items()
    ]
    print_table("MTS-Dialog, against HPO", ["", "findings", *shares], table)


if __name__ == "__main__":
    main()
