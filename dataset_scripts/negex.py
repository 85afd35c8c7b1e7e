"""NegEx: sentences of English clinical reports, each with a concept that is affirmed or negated.

From Chapman et al. The concept is in capitals in the published file, which gives it away, so texts
are lower-cased. The CRC-32 of a sentence puts it in `train`, for development, or in `test`.
`time` is the concept's: `current`, `past` or `hypothetical`.
"""

import re
import zlib
from typing import Any

from .sources import LABELS, MENTIONS, TERMS, PublishedFiles, Rows, Script, Splits, splits, term

FILE = "rsAnnotations-1-120-random.txt"
SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/chapmanbe/negex/d136b972b5d214959807ad5de1881a3225541fe7/genConText",
    {FILE: "890583d9b36c6dd8268a700d2805d9d987dfb3e3fffd5d43db0bad2aedf25291"},
)
STATUSES = {"Affirmed": "present", "Negated": "absent", "Possible": "uncertain"}
TIMES = {"Recent": "current", "Historical": "past", "Not particular": "hypothetical"}


def example(line: str) -> dict[str, Any]:
    concept, sentence, status, time = line.split("\t")[2:6]
    text, name = " ".join(sentence.split()), " ".join(concept.lower().split())
    label = {"term": name, "status": STATUSES[status.strip()]}
    found = re.search(re.escape(name.upper()), text) or re.search(re.escape(name), text.lower())
    mentions = [{**label, "turn": 0, "start": found.start(), "end": found.end()}] if found else []
    return {"text": text.lower(), "labels": [label], "mentions": mentions, "time": TIMES[time.strip()]}


class Negex(Script):
    HOMEPAGE = "https://github.com/chapmanbe/negex"
    LICENSE = "See its repository"
    COLUMNS = {"default": {"text": str, "labels": LABELS, "mentions": MENTIONS, "time": str}, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        path = SOURCE.locate(FILE, self.config.data_dir, dl_manager)
        if self.config.name == "terms":
            return splits(train={"path": path, "half": None})
        return splits(train={"path": path, "half": 0}, test={"path": path, "half": 1})

    def _generate_examples(self, path: str, half: int | None) -> Rows:
        with open(path, encoding="latin-1") as lines:
            rows = [example(line) for line in lines if line.strip()]
        if half is None:
            yield from enumerate(map(term, sorted({row["labels"][0]["term"] for row in rows})))
        else:
            yield from enumerate(r for r in rows if zlib.crc32(r["text"].encode()) % 2 == half)
