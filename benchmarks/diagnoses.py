"""ICD-10-CM with no training: typed diagnoses, the alphabetic index's entries, and CodiEsp's reports."""

from __future__ import annotations

import csv
import json
import random
import zlib
from pathlib import Path

from benchmarks import corpora
from benchmarks.harness import Store, parser, percent, print_table
from dataset_scripts import icd10cm
from medmatch import Detector, Linker
from medmatch.data.labelled import LabelledPhrase
from medmatch.results import Link
from medmatch.terminology import load_terminology

HELD_OUT = Path(__file__).with_name("labels") / "diagnoses.tsv"
DEVELOPMENT = HELD_OUT.with_name("diagnoses_development.tsv")
INDEX_SAMPLE = 1000
CATEGORY = slice(3)


def read(path: Path) -> list[LabelledPhrase]:
    """Each of a phrase's `ids` is a right answer: one code, or a list's codes joined by a plus."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [
            LabelledPhrase(row["text"], tuple(filter(None, (row["want"] or "").split("|")))) for row in rows
        ]


def codes_of(link: Link) -> list[str]:
    return [part.id for part in link.parts or (link,) if part.id]


def is_right(link: Link, phrase: LabelledPhrase) -> bool:
    return "+".join(codes_of(link)) in (phrase.ids or ("",))


def is_in_wrong_category(link: Link, phrase: LabelledPhrase) -> bool:
    """Return whether it gives a code whose first three characters no right answer has."""
    categories = {code[CATEGORY] for code in "+".join(phrase.ids).split("+")}
    return any(code[CATEGORY] not in categories for code in codes_of(link))


def typed(linker: Linker, path: Path, shows_failures: bool) -> list[str]:
    phrases = read(path)
    pairs = list(
        zip(linker.link([phrase.text for phrase in phrases], [""] * len(phrases)), phrases, strict=True)
    )
    for link, phrase in pairs if shows_failures else ():
        if not is_right(link, phrase):
            print(
                phrase.text,
                phrase.ids,
                codes_of(link),
                [(c.id, c.term, c.score) for c in link.candidates[:2]],
            )
    right = [is_right(*pair) for pair in pairs]
    wrong = [is_in_wrong_category(*pair) for pair in pairs]
    return [path.name, str(len(pairs)), percent(sum(right) / len(pairs)), percent(sum(wrong) / len(pairs))]


def index_entries(data: Path, part: str) -> list[LabelledPhrase]:
    """Return the entries with a billable code. Codes are divided evenly between `train` and `test`."""
    billable = {term.id for term in load_terminology("icd10cm") if term.billable}
    entries = icd10cm.index_entries(str(data / "icd10cm" / icd10cm.INDEX))
    wanted = int(part == "test")
    return [
        LabelledPhrase(text, (code,))
        for text, code in entries
        if code in billable and zlib.crc32(code.encode()) % 2 == wanted
    ]


def index_top_1(linker: Linker, data: Path) -> float:
    phrases = random.Random(0).sample(index_entries(data, "test"), INDEX_SAMPLE)
    links = linker.link([phrase.text for phrase in phrases], [""] * len(phrases))
    pairs = zip(links, phrases, strict=True)
    return sum(any(best.id in phrase.ids for best in link.candidates[:1]) for link, phrase in pairs) / len(
        links
    )


def codiesp(data: Path) -> dict[str, dict[str, float]]:
    """The patient's present findings against each report's codes, whole and cut to their categories."""
    with (data / "codiesp" / "codiesp_en_dev.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    found = Detector(terms="icd10cm").detect([row["text"] for row in rows])
    asserted = [
        [one.id for one in findings if (one.status, one.subject) == ("present", "patient")]
        for findings in found
    ]
    results = {}
    for name, cut in (("codes", slice(None)), ("categories", CATEGORY)):
        texts = [
            corpora.Labelled("", {mention["id"].upper()[cut] for mention in row["mentions"]}) for row in rows
        ]
        results[name] = corpora.figures(([id[cut] for id in ids] for ids in asserted), texts)
    return results


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--phrases", nargs="+", type=Path, help="measure these files of diagnoses alone")
    flags.add_argument("--failures", action="store_true", help="print each phrase that is coded wrongly")
    given = flags.parse_args()
    linker = Linker("icd10cm")
    rows = [typed(linker, path, given.failures) for path in given.phrases or [HELD_OUT]]
    print_table("Typed diagnoses", ["", "phrases", "exactly right", "in a wrong category"], rows)
    if not given.phrases:
        store = Store(given.runs, "diagnoses")
        top_1 = store.get("index", index_top_1, linker, given.data)
        print(f"\nThe index's entries, without the index: top-1 {percent(top_1)}")
        rows = [
            [name, *map(percent, figures.values())]
            for name, figures in store.get("codiesp", codiesp, given.data).items()
        ]
        print_table("detect on CodiEsp", ["", "precision", "recall", "micro-F1"], rows)


if __name__ == "__main__":
    main()
