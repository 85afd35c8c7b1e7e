"""MTS-Dialog: English conversations of doctors and patients (Ben Abacha et al., EACL 2023).

Clinicians speak as the doctor, and family members as the patient.
"""

import csv
import re
from typing import Any

from .sources import DIALOGUE, PublishedFiles, Rows, Script, Splits, splits

SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/abachaa/MTS-Dialog/3ff0801933608d6f570468c13125125fb5cabdea/Main-Dataset",
    {
        "MTS-Dialog-TrainingSet.csv": "65a28681dd59fc159681ea026e44610f2af7bc64a0e7f892d763eb03d9f503dc",
        "MTS-Dialog-ValidationSet.csv": "227206520c4534381c0d7fba6d3f09319a9af5a6d9603a93c0341af1198e3958",
    },
)
SPEAKER = re.compile(r"\b(Doctor\w*|Patient\w*|Guest_\w+)\s*:")


def dialogue(transcript: str) -> list[dict[str, str]]:
    opening, *parts = SPEAKER.split(transcript)
    spoken = [("Doctor", opening), *zip(parts[::2], parts[1::2], strict=True)]
    return [
        {
            "role": "doctor" if re.match("Doctor|Guest_clinician", speaker) else "patient",
            "content": " ".join(words.split()),
        }
        for speaker, words in spoken
        if words.strip()
    ]


class MtsDialog(Script):
    HOMEPAGE = "https://github.com/abachaa/MTS-Dialog"
    LICENSE = "CC BY 4.0"
    COLUMNS = {"default": {"text": DIALOGUE}}

    def _split_generators(self, dl_manager: Any) -> Splits:
        train, validation = (SOURCE.locate(n, self.config.data_dir, dl_manager) for n in SOURCE.hashes)
        return splits(train={"path": train}, validation={"path": validation})

    def _generate_examples(self, path: str) -> Rows:
        with open(path, encoding="utf-8-sig", newline="") as file:
            yield from enumerate({"text": dialogue(row["dialogue"])} for row in csv.DictReader(file))
