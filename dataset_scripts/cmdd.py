"""CMDD: Chinese paediatric consultations with symptoms and their status (Lin et al., EMNLP 2019).

`data_dir` holds the folder `data/CMDD` of the ChineseBLUE repository, as it is or as `CMDD.tar.gz`.
A dialogue's label has the status of the symptom's last mention. In the few turns whose lists differ
in length, mentions keep their names and lose their spans.
"""

import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .sources import DIALOGUE, LABELS, MENTIONS, TERMS, Rows, Script, Splits, find, splits, term

ROLES = {"患者": "patient", "医生": "doctor"}
STATUSES = {"1": "present", "2": "absent", "3": "uncertain"}
PREFIXES = {"train": "train_", "validation": "dev_", "test": "test_"}


def documents(data_dir: str, prefix: str) -> Iterator[Any]:
    archive = Path(data_dir, "CMDD.tar.gz")
    if not archive.is_file():
        for path in find(data_dir, f"{prefix}*.json"):
            yield json.loads(Path(path).read_bytes())
        return
    with tarfile.open(archive) as members:
        for member in members:
            name = Path(member.name).name
            if name.startswith(prefix) and name.endswith(".json"):
                yield json.load(members.extractfile(member))  # type: ignore[arg-type]


def example(document: Any) -> dict[str, Any]:
    turns, mentions = document["dialogue-content"], []
    for number, turn in enumerate(turns):
        spans: list[Any] = [found.span() for found in re.finditer("BI*", turn["label"])]
        if len(spans) != len(turn["normalized"]):
            spans = [(None, None)] * len(turn["normalized"])
        statuses = [*turn["type"], *[None] * len(spans)]
        for name, status, (start, end) in zip(turn["normalized"], statuses, spans, strict=False):
            place = {"turn": number, "start": start, "end": end}
            mentions.append({"term": name, "status": STATUSES.get(str(status)), **place})
    last = {mention["term"]: mention["status"] for mention in mentions}
    return {
        "text": [{"role": ROLES[turn["speaker"]], "content": turn["sentence"]} for turn in turns],
        "labels": [{"term": name, "status": status} for name, status in last.items()],
        "mentions": mentions,
    }


class Cmdd(Script):
    HOMEPAGE = "https://github.com/alibaba-research/ChineseBLUE"
    LICENSE = "Apache-2.0 (its repository)"
    COLUMNS = {"default": {"text": DIALOGUE, "labels": LABELS, "mentions": MENTIONS}, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        find(self.config.data_dir, "*", f"It is at {self.HOMEPAGE}.")
        if self.config.name == "terms":
            return splits(train={"prefix": ""})
        return splits(**{split: {"prefix": prefix} for split, prefix in PREFIXES.items()})

    def _generate_examples(self, prefix: str) -> Rows:
        rows = map(example, documents(self.config.data_dir, prefix))
        if self.config.name == "terms":
            names = sorted({label["term"] for row in rows for label in row["labels"]})
            yield from enumerate(term(name, slot="Symptom") for name in names)
        else:
            yield from enumerate(rows)
