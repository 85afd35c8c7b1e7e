"""What `--terms clinical` finds with no labels: medicines in MACCROBAT, MedDG's four slots, and its speed.

python -m benchmarks.clinical_slots --data DIR [--development]
"""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.corpora import json_lines
from dataset_scripts import meddg
from medmatch import Detector, Linker
from medmatch.results import Finding
from medmatch.terminology.clinical import DISEASE, EXAMINATION, MEDICINE, SYMPTOM

SLOTS = (SYMPTOM, DISEASE, MEDICINE, EXAMINATION)
ROUNDS = 3  # of timing, in turns, of which the best counts
Place = tuple[int, int]
Counts = list[int]  # right among the found, found, found among the labelled, labelled


def reports(data: Path, is_development: bool) -> list[dict[str, Any]]:
    """Every second report is set aside."""
    return json_lines(data / "maccrobat" / "reports.jsonl.gz")[0 if is_development else 1 :: 2]


def found_medicines(findings: Sequence[Finding]) -> list[Place]:
    return [
        (one.start, one.end) for finding in findings if finding.slot == MEDICINE for one in finding.mentions
    ]


def labelled_medicines(report: dict[str, Any]) -> list[Place]:
    return [(one["start"], one["end"]) for one in report["entities"] if one["type"] == "Medication"]


def overlapping(places: list[Place], others: list[Place]) -> list[Place]:
    return [(start, end) for start, end in places if any(a < end and start < b for a, b in others)]


def medicine_counts(detector: Detector, rows: list[dict[str, Any]]) -> Counts:
    """A mention is right if it overlaps a labelled one."""
    counts = []
    for row, findings in zip(rows, detector.detect([row["text"] for row in rows]), strict=True):
        found, labelled = found_medicines(findings), labelled_medicines(row)
        counts.append(
            (len(overlapping(found, labelled)), len(found), len(overlapping(labelled, found)), len(labelled))
        )
    return list(map(sum, zip(*counts, strict=True)))


def patients_turns(data: Path, is_development: bool) -> list[dict[str, Any]]:
    """As in the paper, these are the turns that have a label."""
    turns = meddg.turns(str(data / "meddg" / ("dev.pk" if is_development else "test.pk")))
    return [turn for turn in turns if turn["id"] in ("Patient", "Patients") and meddg.slots_of(turn)]


def meddg_labels(detector: Detector, data: Path) -> dict[str, dict[str, str]]:
    """Return the ids that each slot's labels stand for: that of the term found in the label's own name.

    Labels that are one term here, as a brand and its generic name are, count as one. A label in whose name
    nothing is found keeps that name as its id, and so is always missed.
    """
    slots = json.loads((data / "meddg" / "term_slots.json").read_bytes())
    link = Linker(terms="clinical")  # for a name that needs a cue in running text
    ids: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, slot), findings in zip(slots.items(), detector.detect(list(slots)), strict=True):
        longest = max(findings, key=lambda one: one.mentions[0].end - one.mentions[0].start, default=None)
        ids[slot][name] = longest.id if longest else link(name)["id"] or name
    return ids


def meddg_answers(
    detector: Detector, data: Path, turns: list[dict[str, Any]]
) -> Iterator[tuple[str, str, set[str], set[str]]]:
    """Yield each turn's text and slot, with the ids found and labelled.

    MedDG labels only its own terms, and denied ones too. A finding counts as the nearest of them that it is
    a kind of, and is passed over if there is none.
    """
    labels, terminology = meddg_labels(detector, data), detector.terminology
    known = {id for ids in labels.values() for id in ids.values()}

    def nearest(position: int) -> set[str]:
        id = terminology.ids[position]
        return {id} if id in known else set().union(*map(nearest, terminology.parents(position)))

    for turn, findings in zip(turns, detector.detect([turn["Sentence"] for turn in turns]), strict=True):
        found = set().union(*map(nearest, terminology.positions([one.id for one in findings], "findings")))
        for slot, ids in labels.items():
            labelled = {ids[name] for name in meddg.slots_of(turn) if name in ids}
            yield turn["Sentence"], slot, found.intersection(ids.values()), labelled


def meddg_counts(detector: Detector, data: Path, is_development: bool) -> dict[str, Counts]:
    counts = defaultdict(list)
    for _, slot, found, labelled in meddg_answers(detector, data, patients_turns(data, is_development)):
        counts[slot].append((len(found & labelled), len(found), len(found & labelled), len(labelled)))
    return {slot: list(map(sum, zip(*counts[slot], strict=True))) for slot in SLOTS}


def figures(counts: Counts) -> list[str]:
    right, found, recalled, labelled = counts
    precision, recall = right / max(found, 1), recalled / max(labelled, 1)
    f1 = 2 * precision * recall / (precision + recall) if right else 0.0
    return [str(labelled), *map(harness.percent, (precision, recall, f1))]


def speed(terms: str, texts: list[str]) -> float:
    """Thousands of characters a CPU second, from a new detector whose indexes are cached."""
    detector = Detector(terms=terms)
    detector.detect(texts[:1])
    start = time.process_time()
    detector.detect(texts[1:])
    return sum(map(len, texts[1:])) / (time.process_time() - start) / 1000


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--development", action="store_true", help="use the parts that may be tuned on")
    flags = parser.parse_args()
    detector, rows = Detector(terms="clinical"), reports(flags.data, flags.development)
    table = [("MACCROBAT", MEDICINE, *figures(medicine_counts(detector, rows)))]
    by_slot = meddg_counts(detector, flags.data, flags.development)
    table += [("MedDG", slot, *figures(counts)) for slot, counts in by_slot.items()]
    harness.print_table("With no labels", ["Data", "Slot", "Labels", "Precision", "Recall", "F1"], table)
    texts = [row["text"] for row in rows]
    rounds = [{terms: speed(terms, texts) for terms in ("clinical", "hpo")} for _ in range(ROUNDS)]
    speeds = [(terms, max(one[terms] for one in rounds)) for terms in rounds[0]]
    harness.print_table("On MACCROBAT's reports", ["Terminology", "Thousand characters a CPU second"], speeds)


if __name__ == "__main__":
    main()
