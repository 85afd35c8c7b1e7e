"""ReMeDi: Chinese consultations (Yan et al., SIGIR 2022).

`data_dir` holds JSON lists of `{"information": [{"role", "sentence"}]}`. This reader follows that
description and is untested on the real release.
"""

from collections.abc import Iterator
from typing import Any

from .sources import DIALOGUE, Rows, Script, Splits, find, splits


def dialogues(path: str) -> Iterator[list[dict[str, str]]]:
    import ijson

    with open(path, "rb") as file:
        for turns in ijson.items(file, "item.information"):
            yield [{"role": turn["role"].lower(), "content": turn["sentence"]} for turn in turns]


class Remedi(Script):
    HOMEPAGE = "https://github.com/yanguojun123/Medical-Dialogue"
    LICENSE = "See its repository"
    COLUMNS = {"default": {"text": DIALOGUE}}

    def _split_generators(self, dl_manager: Any) -> Splits:
        return splits(train={"paths": find(self.config.data_dir, "*.json", f"It is at {self.HOMEPAGE}.")})

    def _generate_examples(self, paths: list[str]) -> Rows:
        yield from enumerate({"text": turns} for path in paths for turns in dialogues(path))
