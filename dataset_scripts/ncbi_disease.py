"""NCBI-Disease: mentions in PubMed abstracts, mapped to CTD's MEDIC (Doğan et al., 2014).

`medic_06Jul2012.txt` is looked for in `data_dir`, then in a folder `medic` beside it. A mention's
ids are MEDIC's main ones, and a composite mention has several. Its context is its abstract.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .sources import PHRASES, TERMS, PublishedFiles, Rows, Script, Splits, phrase, splits
from .terminologies import plain, read_medic

CORPUS = PublishedFiles(
    "https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data",
    {
        "train/NCBItrainset_corpus.txt": "f311381b28a6d0f641f57f4a963bb83619c2bdec5cd9caabb1381f894d5db817",
        "devel/NCBIdevelopset_corpus.txt": "02db559974624ae9cbe6cd95d64d953e6926bb63afb6b25b63e53bd8b41a4b55",
        "test/NCBItestset_corpus.txt": "61c8050bf6979ef7b943ec1158dfc03b651ea3367d4c37356f9de4841e85c9a3",
    },
)
MEDIC_FILE = "medic_06Jul2012.txt"
MEDIC = PublishedFiles(
    "https://raw.githubusercontent.com/dmis-lab/BioSyn/c984e904e8c17bf9fa24e75c8bd80025efc43d6d/preprocess/resources",
    {MEDIC_FILE: "4cee49829be79b7b71492ad275ea9373250446f15bbf485d728bde39dbffa156"},
)


def mentions(path: str) -> Iterator[tuple[str, list[str], str]]:
    """Text, ids and abstract of each mention, from PubTator's format."""
    parts: dict[str, str] = {}
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if found := re.match(r"\d+\|([ta])\|(.*)", line):
            parts[found[1]] = found[2]
        elif line.strip():
            _, _, _, text, _, ids = line.split("\t")
            codes = [id.strip().rpartition(":")[2] for id in re.split(r"[|+]", ids)]
            yield text.strip(), codes, f"{parts['t']} {parts['a']}"


class NcbiDisease(Script):
    HOMEPAGE = "https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/"
    LICENSE = "Public domain; cite CTD for MEDIC"
    COLUMNS = {"default": PHRASES, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = medic_folder = self.config.data_dir
        if folder and not Path(folder, MEDIC_FILE).is_file():
            beside = Path(folder).with_name("medic")
            medic_folder = str(beside) if beside.is_dir() else folder
        medic = MEDIC.locate(MEDIC_FILE, medic_folder, dl_manager)
        if self.config.name == "terms":
            return splits(train={"medic": medic, "path": None})
        paths = [CORPUS.locate(name, folder, dl_manager) for name in CORPUS.hashes]
        names = zip(("train", "validation", "test"), paths, strict=True)
        return splits(**{split: {"medic": medic, "path": path} for split, path in names})

    def _generate_examples(self, medic: str, path: str | None) -> Rows:
        with open(medic, encoding="utf-8") as lines:
            entries = list(read_medic(lines))
        if path is None:
            yield from enumerate(map(plain, entries))
            return
        by_id = {id: e for e in entries for id in e["other_ids"]} | {e["id"]: e for e in entries}
        for key, (text, ids, abstract) in enumerate(mentions(path)):
            known = [by_id.get(id, {"id": id, "term": None}) for id in ids]
            yield (key, phrase(text, list(dict.fromkeys(e["id"] for e in known)), known[0]["term"], abstract))
