"""MIMIC-III's diagnosis dictionary: clinicians' short titles, each with its long ICD-9 title.

From the open demo of MIMIC-III (Johnson et al., 2016). Titles that are the same are left out.
"""

import csv
from typing import Any

from .sources import PHRASES, PublishedFiles, Rows, Script, Splits, phrase, splits

FILE = "D_ICD_DIAGNOSES.csv"
SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/GeorgeAlexsander/CardiacArrestPredictUsingNeuralNetwork/0209c3994c6cd3649f018c3631ff2b8fa8797a9f/mimic-iii-clinical-database-demo-1.4",
    {FILE: "12c0b0b4b814557c018a630fff42521ed65c8b7491268e70f85cc246f0f27c9e"},
)


class MimicTitles(Script):
    HOMEPAGE = "https://physionet.org/content/mimiciii-demo/1.4/"
    LICENSE = "ODbL 1.0"
    COLUMNS = {"default": PHRASES}

    def _split_generators(self, dl_manager: Any) -> Splits:
        return splits(train={"path": SOURCE.locate(FILE, self.config.data_dir, dl_manager)})

    def _generate_examples(self, path: str) -> Rows:
        with open(path, encoding="utf-8-sig", newline="") as file:
            for key, cells in enumerate(csv.DictReader(file)):
                row = {name.lower(): value.strip() for name, value in cells.items()}
                if row["short_title"].lower() != row["long_title"].lower():
                    yield key, phrase(row["short_title"], [row["icd9_code"]], row["long_title"])
