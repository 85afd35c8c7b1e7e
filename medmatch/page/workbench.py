"""What the page's buttons do."""

from __future__ import annotations

import tempfile
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.highlight import highlighted
from medmatch.jobs.kinds import DetectJob, LinkJob
from medmatch.jobs.protocol import Job
from medmatch.jobs.runner import Runner, Workload
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher

Rows = list[list[Any]]
CANDIDATES_IN_A_FILE = 3


class Workbench:
    """Loads each model on first use. An empty `vocabulary` stands for the default terms.

    `folder` is private, and holds uploads and coded files until it is cleaned up.
    """

    def __init__(self, model: str | None, matcher: str | None, linker: str | None, terms: Any) -> None:
        self._model = model
        self._matcher = matcher
        self._linker = linker
        self._terms = terms
        self.detector = lru_cache(2)(self._new_detector)
        self.linker = lru_cache(2)(self._new_linker)
        self.folder = tempfile.TemporaryDirectory(prefix="medmatch-")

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
        candidates = [[c.id, c.term, round(c.score, 2)] for c in link.candidates]
        return "; ".join(answers) or "Nothing fits", candidates

    def code_file(self, path: str | None, task: str, column: str, vocabulary: str) -> str:
        """Return the path of a workbook with the file's rows and their results."""
        if not path:
            raise InputError("Choose a file first.")
        job_class: type[Job[Any]] = DetectJob if task == "detect" else LinkJob
        output = Path(tempfile.mkdtemp(dir=self.folder.name), f"{Path(path).stem}-coded.xlsx")
        rows = Layout(text_column=column.strip() or None).open(path, *job_class.columns)
        workload = Workload.checked(job_class, rows, output)
        if not workload.count:
            raise InputError(f"{Path(path).name} has no rows. Add some, under the column text.")
        job: Job[Any]
        if task == "detect":
            job = DetectJob(self.detector(vocabulary))
        else:
            job = LinkJob(self.linker(vocabulary), CANDIDATES_IN_A_FILE)
        Runner[Any](job).write(workload, output)
        return str(output)
