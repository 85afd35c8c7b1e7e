"""KaMed: Chinese consultations (Li et al., SIGIR 2021).

`data_dir` holds `*.session.json` files, loose or in the zip archives that they are published in.
"""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets

from .sources import DIALOGUE, Rows, Splits, find, info, splits

HOMEPAGE = "https://github.com/lddsdu/VRBot"


def sessions(path: str) -> Iterator[Any]:
    if not path.endswith(".zip"):
        yield json.loads(Path(path).read_bytes())
        return
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".json") and not name.startswith("__MACOSX"):
                yield json.loads(archive.read(name))


class Kamed(datasets.GeneratorBasedBuilder):
    def _info(self) -> datasets.DatasetInfo:
        return info(__doc__, {"text": DIALOGUE}, HOMEPAGE, "See its repository")

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = self.config.data_dir
        zipped = folder and any(Path(folder).glob("*.zip"))
        paths = find(folder, "*.zip" if zipped else "*.session.json", f"It is at {HOMEPAGE}.")
        return splits(train={"paths": paths})

    def _generate_examples(self, paths: list[str]) -> Rows:
        for key, session in enumerate(session for path in paths for session in sessions(path)):
            turns = session["dialogues"]
            yield key, {"text": [{"role": t["role"], "content": t["sentence"]} for t in turns]}
