"""ReMeDi: Chinese consultations (Yan et al., SIGIR 2022).

`data_dir` holds JSON lists of `{"information": [{"role", "sentence"}]}`. This reader follows that
description and is untested on the real release.
"""

from collections.abc import Iterator
from typing import Any

import datasets
import ijson

from .sources import DIALOGUE, Rows, Splits, find, info, splits

HOMEPAGE = "https://github.com/yanguojun123/Medical-Dialogue"


def dialogues(path: str) -> Iterator[list[dict[str, str]]]:
    with open(path, "rb") as file:
        for turns in ijson.items(file, "item.information"):
            yield [{"role": turn["role"].lower(), "content": turn["sentence"]} for turn in turns]


class Remedi(datasets.GeneratorBasedBuilder):
    def _info(self) -> datasets.DatasetInfo:
        return info(__doc__, {"text": DIALOGUE}, HOMEPAGE, "See its repository")

    def _split_generators(self, dl_manager: Any) -> Splits:
        return splits(train={"paths": find(self.config.data_dir, "*.json", f"It is at {HOMEPAGE}.")})

    def _generate_examples(self, paths: list[str]) -> Rows:
        yield from enumerate({"text": turns} for path in paths for turns in dialogues(path))
