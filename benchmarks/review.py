"""What a reviewer's rows gain. Gold labels play the reviewer, and other texts are then scored.

On PsyTAR and the case reports, the rows are those that `--review` chooses among the training texts. A team
reviews one half of its messages in full, and is tested on the other; then the halves change places.
"""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import corpora, teams
from benchmarks.harness import parser, percent, print_table
from medmatch import Detector, findings_frame
from medmatch.cli import main as medmatch
from medmatch.corrections.wordings import words_of
from medmatch.jobs.shapes.review import LEAST_SCORE
from medmatch.terminology import load_terminology

CORPORA = ("psytar", "case_reports")
SIZES = (10, 25, 50, 100)
SEEDS = 3
LEAST_OVERLAP = 0.5

Row = dict[str, Any]


def sheet(corpus: corpora.Corpus, *flags: str) -> list[Row]:
    """Return the rows with a finding that the command writes for the corpus."""
    with tempfile.TemporaryDirectory() as folder:
        texts, terms, output = (Path(folder, name) for name in ("texts.json", "terms.json", "sheet.json"))
        texts.write_text(json.dumps([labelled.text for labelled in corpus.texts]))
        if corpus.terms != "hpo":
            terms.write_text(json.dumps([term.to_dict() for term in load_terminology(corpus.terms)]))
            flags += ("--terms", str(terms))
        command = ["detect", "--input", str(texts), "--output", str(output), "--shape", "findings", *flags]
        if status := medmatch(command):
            raise SystemExit(status)
        return [row for row in json.loads(output.read_bytes()) if row["id"]]


def reviewed(row: Row, gold: corpora.Labelled) -> Row:
    """A wrong row gets the term that the annotators gave much the same words, if there is one.

    A row gets no verdict if its term is labelled, but at other words.
    """
    if row["id"] in gold.ids:
        spans = gold.spans.get(row["id"], [(row["start"], row["end"])])
        is_there = any(start < row["end"] and row["start"] < end for start, end in spans)
        return row | {"verdict": "right" if is_there else None}
    for id, spans in gold.spans.items():
        for start, end in spans:
            shared = min(end, row["end"]) - max(start, row["start"])
            if shared >= LEAST_OVERLAP * (max(end, row["end"]) - min(start, row["start"])):
                return row | {"verdict": "wrong", "correct_id": id}
    return row | {"verdict": "wrong"}


def without_conflicts(rows: list[Row]) -> list[Row]:
    """Labels of whole texts can disagree on one sentence, which a reviewer would be told of and settle."""
    return list({(words_of(row["sentence"]), words_of(row["evidence"])): row for row in rows}.values())


def corpus_row(data: Path, name: str, split: str) -> list[str]:
    train, test = corpora.load(data, name, "train"), corpora.load(data, name, split)
    detector = Detector(terms=test.terms)

    def micro_f1(rows: list[Row]) -> float:
        verdicts = without_conflicts([reviewed(row, train.texts[row["row"] - 1]) for row in rows])
        found = detector.with_corrections(verdicts).detect([labelled.text for labelled in test.texts])
        return corpora.figures(([finding.id for finding in own] for own in found), test.texts)["micro_f1"]

    chosen, everything = sheet(train, "--review", str(max(SIZES))), sheet(train)
    at_random = [micro_f1(random.Random(seed).sample(everything, max(SIZES))) for seed in range(SEEDS)]
    figures = [micro_f1(chosen[:size]) for size in (0, *SIZES)]
    return [name, *map(percent, [*figures, statistics.mean(at_random), micro_f1(everything)])]


def reviewed_in_full(detector: Detector, messages: list[corpora.Labelled]) -> Iterator[Row]:
    """Judge each finding and near miss, and add what is missing. A label has no words but its message."""
    frame = findings_frame([one.text for one in messages], detector.with_threshold(LEAST_SCORE))
    found = frame.dropna(subset="id").to_dict("records")
    for number, gold in enumerate(messages, 1):
        rows = [row for row in found if row["row"] == number]
        for row in rows:
            cells = {name: row[name] for name in ("evidence", "id", "sentence")}
            if row["id"] in gold.ids:
                yield cells | {"verdict": "right"}
            elif (row["status"], row["subject"]) == ("present", "patient"):
                yield cells | {"verdict": "wrong"}
        for id in sorted(gold.ids - {row["id"] for row in rows}):
            yield {"evidence": gold.text, "sentence": gold.text, "correct_id": id}


def team_rows(paths: list[Path]) -> Iterator[list[str]]:
    """Yield each team's micro-F1 without and with a review, and then that of all together."""
    gold: list[corpora.Labelled] = []
    before: list[set[str]] = []
    after: list[set[str]] = []
    for path in paths:
        team, start = teams.of_file(path), len(gold)
        detector, odd, even = Detector(terms=team.terms), team.texts[::2], team.texts[1::2]
        for seen, unseen in ((odd, even), (even, odd)):
            corrected = detector.with_corrections(without_conflicts(list(reviewed_in_full(detector, seen))))
            gold += unseen
            before += affirmed(detector, unseen)
            after += affirmed(corrected, unseen)
        yield [path.stem, *(f1_of(found[start:], gold[start:]) for found in (before, after))]
    yield ["all", f1_of(before, gold), f1_of(after, gold)]


def affirmed(detector: Detector, messages: list[corpora.Labelled]) -> list[set[str]]:
    found = detector.detect([one.text for one in messages])
    return [{finding.id for finding in own if finding.is_affirmed} for own in found]


def f1_of(found: list[set[str]], gold: list[corpora.Labelled]) -> str:
    return percent(corpora.figures(found, gold)["micro_f1"])


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", default=(*CORPORA, "teams"), choices=(*CORPORA, "teams"))
    flags.add_argument("--split", default="test", choices=("validation", "test"), help="PsyTAR has both")
    flags.add_argument(
        "--teams", type=Path, default=teams.LABELS / "categories", help="NAME.jsonl and NAME_terms.csv"
    )
    given = flags.parse_args()
    if names := [name for name in given.only if name in CORPORA]:
        header = ["", "no review", *(f"{size} chosen" for size in SIZES), f"{max(SIZES)} at random", "all"]
        rows = [corpus_row(given.data, name, given.split) for name in names]
        print_table(f"Micro-F1 on the {given.split} texts", header, rows)
    if "teams" in given.only:
        rows = list(team_rows(sorted(given.teams.glob("*.jsonl"))))
        print_table("Micro-F1 on the other half of a team's messages", ["", "no review", "reviewed"], rows)


if __name__ == "__main__":
    main()
