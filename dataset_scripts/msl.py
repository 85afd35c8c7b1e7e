"""MSL: Chinese patient queries labelled with 29 symptoms (Shi et al., AAAI 2020).

Configurations: `default`; `terms`; and `weak`, the weakly labelled queries, without any that is
also a validation or test query.
"""

import json
from collections.abc import Iterator
from typing import Any

from .sources import TERMS, TEXTS, PublishedFiles, Rows, Script, Splits, splits, term

SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/xmshi-trio/MSL/c7abd1004c0cc46aef8928dd839e99a7b464538a/data",
    {
        "train.json": "b986a6aa261b8c43b41cb885ca573f883fca54885a30734701aaab70e21932ff",
        "dev.json": "adf9b430d42b0b2cca60c434a6aa025ff5b860a7daf724ce694d6e251cb9ef47",
        "test.json": "07501ec3511c4ea1297a258711ed4ae9c3698b09236811c19c8a8f95066d7ea7",
        "train_weak.json": "3fc09e02faf5186f42abbbaf8b5f1e82e09cf60a660d9a5d15bb1a30dd659ab2",
    },
)
FILES = {"train": "train.json", "validation": "dev.json", "test": "test.json"}


def read(path: str) -> Iterator[dict[str, Any]]:
    with open(path, encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    record = json.loads(line)
                    yield {"text": "".join(record["doc_token"]), "labels": record["doc_label"]}
                except (ValueError, KeyError, TypeError) as error:
                    raise ValueError(
                        f"{path}, line {number}: expected JSON with doc_token and doc_label."
                    ) from error


class Msl(Script):
    HOMEPAGE = "https://github.com/xmshi-trio/MSL"
    LICENSE = "For research only"
    COLUMNS = {"default": TEXTS, "terms": TERMS, "weak": TEXTS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        paths = {s: SOURCE.locate(name, self.config.data_dir, dl_manager) for s, name in FILES.items()}
        if self.config.name == "terms":
            return splits(train={"paths": tuple(paths.values())})
        if self.config.name == "weak":
            weak = SOURCE.locate("train_weak.json", self.config.data_dir, dl_manager)
            return splits(train={"paths": (weak,), "held_out": (paths["validation"], paths["test"])})
        return splits(**{split: {"paths": (path,)} for split, path in paths.items()})

    def _generate_examples(self, paths: tuple[str, ...], held_out: tuple[str, ...] = ()) -> Rows:
        excluded = {query["text"] for path in held_out for query in read(path)}
        queries = (query for path in paths for query in read(path) if query["text"] not in excluded)
        if self.config.name == "terms":
            names = sorted({name for query in queries for name in query["labels"]})
            queries = (term(name, slot="Symptom") for name in names)
        yield from enumerate(queries)
