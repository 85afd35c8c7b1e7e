"""AskAPatient, fold 0: patients' phrases mapped to SNOMED CT (Limsopatham and Collier, ACL 2016)."""

from typing import Any

from .sources import PHRASES, TERMS, PublishedFiles, Rows, Script, Splits, phrase, splits, term

SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/nutli/concept_normalisation/e75513c70db375c564ab1449818c8e8d7b266461",
    {
        "AskAPatient.fold-0.train.txt": "66e9ae23f8167429176e98d33d05fbb6d7c50b27bd1f29851acaddda3599b4a9",
        "AskAPatient.fold-0.validation.txt": "7b39b3910bb6139753f5af22399b46d20e116ffefaeb99f4fa77aba089931d59",
        "AskAPatient.fold-0.test.txt": "f129a0d1e80b96bb169fd0a42a361a6d44401e829cd0eaa8ebd8667f93489c8b",
    },
)


def read(path: str) -> list[dict[str, Any]]:
    with open(path, encoding="latin-1") as lines:
        rows = [[cell.strip() for cell in line.split("\t")] for line in lines if line.strip()]
    return [phrase(text, [id], name) for id, name, text in rows]


class Askapatient(Script):
    HOMEPAGE = "https://zenodo.org/records/55013"
    LICENSE = "CC BY 4.0"
    COLUMNS = {"default": PHRASES, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = self.config.data_dir
        paths = {name.split(".")[2]: SOURCE.locate(name, folder, dl_manager) for name in SOURCE.hashes}
        if self.config.name == "terms":
            return splits(train={"paths": tuple(paths.values())})
        return splits(**{split: {"paths": (path,)} for split, path in paths.items()})

    def _generate_examples(self, paths: tuple[str, ...]) -> Rows:
        rows = [row for path in paths for row in read(path)]
        if self.config.name == "terms":
            names = {row["ids"][0]: row["term"] for row in reversed(rows)}
            rows = [term(name, id) for id, name in sorted(names.items())]
        yield from enumerate(rows)
