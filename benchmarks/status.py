"""Status, evidence and calibration: cues on NegEx and CMDD, and trained models where there are some."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

import dataset_scripts
from benchmarks.harness import Store, parser, percent, print_table
from benchmarks.slots import RUNS, trained
from medmatch.detection.detector import Detector
from medmatch.metrics.slot_filling import per_term, slot_figures
from modeling_tspmn.cues_tspmn import cue_status

PRECISION = 0.95


def rows_of(flags: argparse.Namespace, name: str, split: str) -> list[dict[str, Any]]:
    return dataset_scripts.load(name, data_dir=flags.data / name)[split].to_list()


def medspacy_statuses(rows: Sequence[dict[str, Any]]) -> list[str]:
    import medspacy
    from spacy.tokens import Span

    nlp, statuses = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_context"]), []
    for row in rows:
        doc, mention = nlp.make_doc(row["text"]), row["mentions"][0]
        for token in doc:
            token.is_sent_start = token.i == 0
        span = doc.char_span(mention["start"], mention["end"], alignment_mode="expand")
        doc.ents = [Span(doc, span.start, span.end, "concept")]
        statuses.append("absent" if nlp(doc).ents[0]._.is_negated else "present")
    return statuses


def negex(flags: argparse.Namespace, system: str) -> dict[str, float]:
    """Each system is given the concept's span. One that cannot be located counts as present."""
    rows = rows_of(flags, "negex", flags.negex_split)
    located = [row for row in rows if row["mentions"]]
    if system == "medspaCy":
        statuses = medspacy_statuses(located)
    else:
        places = ((row["text"], row["mentions"][0]) for row in located)
        statuses = [cue_status(text, 0, at["start"], at["end"], at["term"]) for text, at in places]
    ordered = located + [row for row in rows if not row["mentions"]]
    found = [[status] for status in statuses] + [["present"]] * (len(rows) - len(located))
    return per_term(found, [[row["labels"][0]["status"]] for row in ordered], ())["absent"]


def cmdd_cues(flags: argparse.Namespace) -> float:
    """Given the labelled span of each symptom's last mention."""
    found, wanted = [], []
    for row in rows_of(flags, "cmdd", "test"):
        for at in {mention["term"]: mention for mention in row["mentions"]}.values():
            if at["status"] and at["start"] is not None:
                found.append([cue_status(row["text"], at["turn"], at["start"], at["end"], at["term"])])
                wanted.append([at["status"]])
    return slot_figures(found, wanted)["macro_f1"]


def model_figures(flags: argparse.Namespace, run: str) -> dict[str, float]:
    results, detector = trained(flags, run), Detector(flags.runs / run, min_precision=PRECISION)
    rows = rows_of(flags, RUNS[run][0]["dataset_name"], "test")
    overlaps, sure = [], []
    for row, findings in zip(rows, detector.detect([row["text"] for row in rows]), strict=True):
        labels = [label if isinstance(label, str) else label["term"] for label in row["labels"]]
        sure += [finding.term in labels for finding in findings if not finding.review]
        for finding in findings:
            own = finding.evidence
            spans = [
                m for m in row.get("mentions", ()) if m["term"] == finding.term and m["start"] is not None
            ]
            if spans:
                overlaps.append(
                    any(
                        m["turn"] == (own.turn or 0) and m["start"] < own.end and own.start < m["end"]
                        for m in spans
                    )
                )
    names = ("calibration_error", "status_macro_f1", "term_status_f1")
    figures = {name: results[f"test_{name}"] for name in names if f"test_{name}" in results}
    figures[f"precision at {PRECISION}"] = sum(sure) / len(sure)
    return figures | ({"evidence overlaps": sum(overlaps) / len(overlaps)} if overlaps else {})


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--models", nargs="*", choices=tuple(RUNS), default=["msl-late", "psytar-late"])
    flags.add_argument("--medspacy", action="store_true", help="needs `pip install medspacy`")
    flags.add_argument("--negex_split", choices=("train", "test"), default="test")
    given = flags.parse_args()
    figures = ("precision", "recall", "f1")
    systems = {system: negex(given, system) for system in ["cues", "medspaCy"][: 1 + given.medspacy]}
    print_table(
        "NegEx: absent",
        ["", *figures],
        ([s, *(percent(own[f]) for f in figures)] for s, own in systems.items()),
    )
    print(f"\nCMDD, cues at the labelled spans: status macro-F1 {percent(cmdd_cues(given))}")
    for run in given.models:
        results = Store(given.runs, "status").get(run, model_figures, given, run)
        print_table(run, list(results), [[percent(value) for value in results.values()]])


if __name__ == "__main__":
    main()
