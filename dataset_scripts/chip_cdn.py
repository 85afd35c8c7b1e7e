"""CHIP-CDN: Chinese clinical diagnoses mapped to ICD-10, Beijing edition v601 (CBLUE, 2022).

Answers are names, so rows of the terminology that share a name are one term, under its first code.
An answer that the terminology lacks has its name as its id. The test set has no public answers:
the development set serves as test, and every tenth training diagnosis as validation.
"""

import json
from pathlib import Path
from typing import Any

from .sources import PHRASES, TERMS, PublishedFiles, Rows, Script, Splits, find, phrase, splits, term

CODES = "%E5%9B%BD%E9%99%85%E7%96%BE%E7%97%85%E5%88%86%E7%B1%BB%20ICD-10%E5%8C%97%E4%BA%AC%E4%B8%B4%E5%BA%8A%E7%89%88v601.xlsx"
SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/Sherlock-coder/CBLUE/8f879e3624b06a184288a8770113da5fddcb61ff/data/CHIP-CDN",
    {
        "CHIP-CDN_train.json": "636b82fbfb78ca23287494ddbf15940263b6a5a2009f05d9a603f68163316f5a",
        "CHIP-CDN_dev.json": "205a79d4d03da7fe5eef9010a892a63068f47fd28b8bc42572687f89106aa850",
        CODES: "00f6040c608ae908e0310f44a9d49d436cb4b69f4d8a52ddb12fc9a4e85166a1",
    },
)


def codes_by_name(path: str) -> dict[str, str]:
    import openpyxl

    codes: dict[str, str] = {}
    with open(path, "rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True).worksheets[0]
        for code, name in sheet.iter_rows(max_col=2, values_only=True):
            if name:
                codes.setdefault(str(name).strip(), str(code or name).strip())
    return codes


class ChipCdn(Script):
    HOMEPAGE = "https://github.com/CBLUEbenchmark/CBLUE"
    LICENSE = "Not stated"
    COLUMNS = {"default": PHRASES, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        folder = self.config.data_dir
        codes = find(folder, "*.xlsx")[0] if folder else SOURCE.locate(CODES, None, dl_manager)
        if self.config.name == "terms":
            return splits(train={"codes": codes})
        train, dev = (SOURCE.locate(f"CHIP-CDN_{n}.json", folder, dl_manager) for n in ("train", "dev"))
        return splits(
            train={"codes": codes, "path": train, "tenth": False},
            validation={"codes": codes, "path": train, "tenth": True},
            test={"codes": codes, "path": dev},
        )

    def _generate_examples(self, codes: str, path: str | None = None, tenth: bool | None = None) -> Rows:
        ids = codes_by_name(codes)
        if path is None:
            yield from enumerate(term(name, code) for name, code in ids.items())
            return
        for key, row in enumerate(json.loads(Path(path).read_bytes())):
            if tenth in (None, key % 10 == 9):
                names = [name.strip('" ') for name in row["normalized_result"].split("##")]
                yield key, phrase(row["text"], [ids.get(name, name) for name in names], names[0])
