"""How many findings are right in real consultations and case reports that nothing was tuned on.

It draws findings against HPO from the even rows of PriMock57 and MACCROBAT, and looks up a model's verdict on
each: `right` in term, status, subject and time; `wrong`; or `absurd`. Those with no verdict are printed with
their surroundings, to be judged.
"""

from __future__ import annotations

import csv
import random
from collections import Counter

from benchmarks.corpora import json_lines
from benchmarks.harness import parser, percent, print_table
from benchmarks.teams import LABELS
from benchmarks.verifier.judged import COLUMNS, FILES
from medmatch import Detector
from medmatch.results import Finding

VERDICTS = LABELS / "real_findings.tsv"
DRAWN = 300
SHOWN = 300  # characters on each side


def key_of(place: str, finding: Finding) -> str:
    context = finding.status, finding.subject, finding.time
    return " ".join(map(str, (place, finding.id, finding.evidence.start, *context)))


def lot(placed: tuple[str, Finding]) -> float:
    """Each finding draws its own, so that a change to one leaves the rest of the sample as it was."""
    place, finding = placed
    return random.Random(f"{place} {finding.id}").random()


def shown(text: str, finding: Finding) -> str:
    start, end = finding.evidence.start, finding.evidence.end
    marked = f"{text[max(0, start - SHOWN) : start]}[[{text[start:end]}]]{text[end : end + SHOWN]}"
    return f"{finding.term}{' (ended)' if finding.ended else ''}\t{marked!r}"


def main() -> None:
    data = parser(__doc__).parse_args().data
    texts = {
        f"{source}/{number}/{column}": row[column]
        for source, name in FILES.items()
        for number, row in list(enumerate(json_lines(data / source / name), 1))[1::2]
        for column in COLUMNS[source]
    }
    found = zip(texts, Detector().detect(list(texts.values())), strict=True)
    drawn = sorted(((place, one) for place, own in found for one in own), key=lot)[:DRAWN]
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        verdicts = {row["finding"]: row["verdict"] for row in csv.DictReader(file, delimiter="\t")}
    for place, finding in drawn:
        if key_of(place, finding) not in verdicts:
            print(key_of(place, finding), shown(texts[place], finding), sep="\t")
    counts = Counter(verdicts.get(key_of(*one), "not judged") for one in drawn)
    rows = [[verdict, count, percent(count / DRAWN)] for verdict, count in counts.most_common()]
    print_table("Findings in real text", ["", "findings", "%"], rows)


if __name__ == "__main__":
    main()
