"""What the page's buttons do."""

from __future__ import annotations

import tempfile
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from medmatch import tasks
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.files.writing import write_records
from medmatch.highlight import highlighted
from medmatch.jobs import Team
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher

Rows = list[list[Any]]


class Workbench:
    """Loads each model on first use. An empty `vocabulary` stands for the default terms."""

    def __init__(self, model: str | None, matcher: str | None, linker: str | None, terms: Any) -> None:
        self._model, self._matcher, self._linker, self._terms = model, matcher, linker, terms
        self.detector = lru_cache(2)(self._new_detector)
        self.linker = lru_cache(2)(self._new_linker)
        self.downloads = tempfile.TemporaryDirectory(prefix="medmatch-")

    def _vocabulary(self, vocabulary: str) -> Any:
        return [line.strip() for line in vocabulary.splitlines() if line.strip()] or self._terms

    def _new_detector(self, vocabulary: str) -> Detector:
        return Detector(self._model, self._vocabulary(vocabulary))

    def _new_linker(self, vocabulary: str) -> Linker:
        return Linker(self._vocabulary(vocabulary) or (None if self._linker else "hpo"), self._linker)

    @cached_property
    def matcher(self) -> Matcher | None:
        return Matcher(self._matcher) if self._matcher else None

    def detect(self, text: str, vocabulary: str) -> tuple[str, Rows]:
        (findings,) = self.detector(vocabulary).detect([text])
        rows = [[f.term, f.id, f.status, round(f.score, 2), f.evidence.text] for f in findings]
        return highlighted(text, findings), rows

    def compare(self, text: str, text_pair: str) -> str:
        if self.matcher:
            (match,) = self.matcher.match([(text, text_pair)])
            return f"{'The same' if match.match else 'Different'} (score {match.score:.2f})"
        vectors = self.linker("").retriever.encoder([text, text_pair])
        return f"Cosine {vectors[0] @ vectors[1]:.2f}. For a yes or no, start with --matcher."

    def link(self, phrase: str, vocabulary: str) -> tuple[str, Rows]:
        (link,) = self.linker(vocabulary).link([phrase], [""])
        answers = [f"{part.id}: {part.term}" for part in link.parts or (link,) if part.id]
        return "; ".join(answers) or "Nothing fits", [
            [c.id, c.term, round(c.score, 2)] for c in link.candidates
        ]

    def code_file(self, path: str | None, job: str, column: str, vocabulary: str) -> str:
        if not path:
            raise InputError("Choose a file first.")
        task = tasks.DETECT if job == "detect" else tasks.LINK
        rows = Layout(text_column=column.strip() or None).rows(path, *task.inputs)
        if job == "detect":
            predict = tasks.detecting(self.detector(vocabulary))
        else:
            predict = tasks.linking(self.linker(vocabulary), top_k=3)
        records = [record for block in Team().map(predict, rows) for record in block]
        output = Path(tempfile.mkdtemp(dir=self.downloads.name), f"{Path(path).stem}-coded.xlsx")
        write_records(output, lambda: records)
        return str(output)
