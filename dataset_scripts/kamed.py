"""KaMed: Chinese consultations (Li et al., SIGIR 2021).

`data_dir` holds `*.session.json` files, loose or in the zip archives that they are published in.
"""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .sources import DIALOGUE, Rows, Script, Splits, find, splits


def sessions(path: str) -> Iterator[Any]:
    if not path.endswith(".zip"):
        yield json.loads(Path(path).read_bytes())
        return
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".json") and not name.startswith("__MACOSX"):
                yield json.loads(archive.read(name))


class Kamed(Script):
    HOMEPAGE = "https://github.com/lddsdu/VRBot"
    LICENSE = "See its repository"
    COLUMNS = {"default": {"text": DIALOGUE}}

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = self.config.data_dir
        zipped = folder and any(Path(folder).glob("*.zip"))
        paths = find(folder, "*.zip" if zipped else "*.session.json", f"It is at {self.HOMEPAGE}.")
        return splits(train={"paths": paths})

    def _generate_examples(self, paths: list[str]) -> Rows:
        for key, session in enumerate(session for path in paths for session in sessions(path)):
            turns = session["dialogues"]
            yield key, {"text": [{"role": t["role"], "content": t["sentence"]} for t in turns]}
