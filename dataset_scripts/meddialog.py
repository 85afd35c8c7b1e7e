"""MedDialog: Chinese consultations (Zeng et al., EMNLP 2020), and CovidDialog, which has its layout.

`data_dir` holds `train_data.json`, and perhaps `validate_data.json` and `test_data.json`: lists of
dialogues whose turns begin with their speaker. The files run to gigabytes, so they are streamed.
"""

import re
from pathlib import Path
from typing import Any

from .sources import DIALOGUE, Rows, Script, Splits, find, splits

FILES = {"train": "train_data.json", "validation": "validate_data.json", "test": "test_data.json"}
SPEAKER = re.compile(r"\s*(?:(病人|患者|patient)|医生|doctor)\s*[:：]\s*", re.IGNORECASE)


def dialogue(utterances: list[str]) -> list[dict[str, str]]:
    """An utterance that names no speaker goes on from the one before."""
    turns, role = [], "patient"
    for utterance in utterances:
        if speaker := SPEAKER.match(utterance):
            role = "patient" if speaker[1] else "doctor"
        turns.append({"role": role, "content": utterance[speaker.end() if speaker else 0 :]})
    return turns


class Meddialog(Script):
    HOMEPAGE = "https://github.com/UCSD-AI4H/Medical-Dialogue-System"
    LICENSE = "Copyright haodf.com"
    COLUMNS = {"default": {"text": DIALOGUE}}

    def _split_generators(self, dl_manager: Any) -> Splits:
        train = Path(find(self.config.data_dir, FILES["train"], f"It is at {self.HOMEPAGE}.")[0])
        paths = {split: train.with_name(name) for split, name in FILES.items()}
        return splits(**{split: {"path": str(p)} for split, p in paths.items() if p.is_file()})

    def _generate_examples(self, path: str) -> Rows:
        import ijson

        with open(path, "rb") as file:
            yield from enumerate({"text": dialogue(turns)} for turns in ijson.items(file, "item"))
