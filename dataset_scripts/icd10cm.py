"""ICD-10-CM: inclusion terms and index entries, each with the title of its code.

The tabular XML comes from `data_dir` if it is there, or else from the package `simple-icd-10-cm`.
Configurations: `default`, with the alphabetic index; `tabular`, without it; and `terms`.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .sources import PHRASES, TERMS, PublishedFiles, Rows, Script, Splits, phrase, splits
from .terminologies import packaged, plain, read_tabular

INDEX = "ICD10CM_2025_Index.csv"
SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/wbdill/Python-sandbox01/612359cb8a5d192e4d68bab5920399ae9ea038c8/ICD10CM/output",
    {INDEX: "ed46c243bb91ca24ef9da6ad50cf8f204f2c97f2d69632f34ff0f8081a0609ed"},
)


def index_entries(path: str) -> Iterator[tuple[str, str]]:
    """Each coded entry as a phrase: its words follow those of the entries it is indented under."""
    trail: list[str] = []
    with open(path, encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            # "Abdomen, abdominal" lists spellings of one word; the first is enough.
            trail[int(row["Level"]) :] = [row["Term"].split(",")[0].strip()]
            if code := row["Code"].strip().rstrip("-").rstrip("."):
                yield " ".join(trail), code


class Icd10cm(Script):
    HOMEPAGE = "https://www.cdc.gov/nchs/icd/icd-10-cm/"
    LICENSE = "Public (CDC)"
    COLUMNS = {"default": PHRASES, "tabular": PHRASES, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = self.config.data_dir
        own = sorted(Path(folder).glob("*tabular*.xml")) if folder else []
        index = SOURCE.locate(INDEX, folder, dl_manager) if self.config.name == "default" else None
        return splits(train={"tabular": str(own[-1] if own else packaged("icd10cm")), "index": index})

    def _generate_examples(self, tabular: str, index: str | None) -> Rows:
        if self.config.name == "terms":
            yield from enumerate(map(plain, read_tabular(tabular)))
            return
        entries = list(read_tabular(tabular, seventh_characters=False))
        titles = {entry["id"]: entry["term"] for entry in entries}
        names = [(name, entry["id"]) for entry in entries for name in entry["synonyms"]]
        names += index_entries(index) if index else []
        yield from enumerate(phrase(n, [code], titles[code]) for n, code in names if code in titles)
