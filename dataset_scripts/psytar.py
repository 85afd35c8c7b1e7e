"""PsyTAR: sentences from patients' reviews of psychiatric drugs (Zolnoori et al., 2019).

As detection, an example is a sentence with a mapped concept, and the terms are the concepts of 20
or more sentences. Posts are split by the CRC-32 of their id: a fifth each to test and validation.
`mentions` locates the annotators' phrases, where they occur verbatim.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from .sources import MENTIONS, TERMS, TEXTS, PublishedFiles, Rows, Script, Splits, splits, term

SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/basaldella/psytarpreprocessor/dce7fd9fc91930dd9de0f4793529d5695a10e681/data",
    {"PsyTAR_dataset.xlsx": "057bf5a170fd4e217318afc47ef38eacb014bb01e5f57176693bed29bc77050a"},
)
FEWEST_SENTENCES = 20  # of a term, so that a fifth of the posts still has a few
SPLIT_OF_REMAINDER = ("test", "validation", "train", "train", "train")

Sentence = tuple[str, int]  # post and position in it


def columns(sheet: Any, *wanted: int | str) -> Iterator[list[Any]]:
    rows = sheet.iter_rows(values_only=True)
    header = next(rows)
    places = [header.index(column) if isinstance(column, str) else column for column in wanted]
    cells = ([row[place] for place in places] for row in rows if len(row) > max(places))
    return (row for row in cells if None not in row)


def read(path: str) -> tuple[dict[Sentence, str], dict[Sentence, list[tuple[str, str]]]]:
    """The sentences, and for each the name and phrase of its concepts."""
    import openpyxl

    with open(path, "rb") as file:  # a download has no extension for openpyxl to go by
        book = openpyxl.load_workbook(file, read_only=True)
        rows = columns(book["Sentence_Labeling"], "drug_id", "sentence_index", "sentences")
        texts = {(post, int(index)): str(text) for post, index, text in rows}
        concepts = defaultdict(list)
        for sheet in (sheet for sheet in book if "Mapped" in sheet.title):
            for post, index, phrase, concept in columns(sheet, 1, 2, 3, "UMLS1"):
                parts = [part.strip() for part in concept.lower().split("/")]
                if len(parts) > 1 and (post, int(index)) in texts:
                    concepts[post, int(index)].append((parts[1], str(phrase)))
    return texts, concepts


def split_of(sentence: Sentence) -> str:
    return SPLIT_OF_REMAINDER[zlib.crc32(sentence[0].encode()) % len(SPLIT_OF_REMAINDER)]


def mention(name: str, phrase: str, text: str) -> list[dict[str, Any]]:
    start = text.lower().find(phrase.strip().lower())
    place = {"turn": 0, "start": start, "end": start + len(phrase.strip())}
    return [{"term": name, "status": None, **place}] if start >= 0 else []


class Psytar(Script):
    HOMEPAGE = "https://github.com/basaldella/psytarpreprocessor"
    LICENSE = "CC BY 4.0"
    COLUMNS = {"default": TEXTS | {"mentions": MENTIONS}, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        path = SOURCE.locate("PsyTAR_dataset.xlsx", self.config.data_dir, dl_manager)
        names = ["train"] if self.config.name == "terms" else ["train", "validation", "test"]
        return splits(**{name: {"path": path, "split": name} for name in names})

    def _generate_examples(self, path: str, split: str) -> Rows:
        texts, concepts = read(path)
        counts = Counter(name for found in concepts.values() for name in dict(found))
        kept = sorted(name for name, count in counts.items() if count >= FEWEST_SENTENCES)
        if self.config.name == "terms":
            yield from enumerate(term(name, slot="Finding") for name in kept)
            return
        for key, (sentence, found) in enumerate(sorted(concepts.items())):
            if split_of(sentence) == split:
                text, known = texts[sentence], [(n, phrase) for n, phrase in found if n in kept]
                labels = list(dict.fromkeys(name for name, _ in known))
                mentions = [m for name, phrase in known for m in mention(name, phrase, text)]
                yield key, {"text": text, "labels": labels, "mentions": mentions}
