"""An uploaded file: codes it in the background, and chooses the rows that are most worth reviewing."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.files.columns import TEXT
from medmatch.files.layout import Layout
from medmatch.files.records import Record
from medmatch.files.source import Source
from medmatch.files.table import Table
from medmatch.jobs.kinds import JOBS
from medmatch.jobs.runner import Runner, Workload
from medmatch.jobs.shapes.counts import Counts
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.review import LEAST_SCORE, WorthReviewing
from medmatch.jobs.shapes.shape import Coded, write_shaped
from medmatch.page.bodies import Coding
from medmatch.page.desk import Desk
from medmatch.page.messages import explained
from medmatch.service.gate import FAILED, log_failure
from medmatch.text.surroundings import REACH

PREVIEWED = ("row", "sentence", "evidence", "term", "id", "status", "subject", "time")
QUEUED = ("row", "id", "turn", "start")
ROWS_PREVIEWED, BARS = 10, 12  # about a screen of each
QUEUE = 100  # findings, a quarter of an hour's work


class Stopped(Exception):
    """The user wants no more of this run."""


@dataclass
class Run:
    """One pass over the file, with the corrections of one `revision`. It ends with `result` or `error`."""

    asked: Coding
    revision: str
    output: Path
    share: float = 0.0
    result: Record | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    is_stopped: bool = False

    def advance(self, share: float) -> None:
        if self.is_stopped:
            raise Stopped
        self.share = share

    def shown(self) -> Record:
        names = ("revision", "share", "result", "error", "warnings")
        fields = {name: getattr(self, name) for name in names}
        return self.asked.model_dump() | fields | {"output": self.output.parent.name}


class Spreadsheet:
    """
    Attributes:
        runs: The latest for each goal: the `findings`, and the `queue` to review.
    """

    def __init__(self, path: Path) -> None:
        self.key = secrets.token_hex(8)
        self.path = path
        self.runs: dict[str, Run] = {}

    def start(self, desk: Desk, asked: Coding, output: Path) -> None:
        self.stop()
        run = Run(asked, desk.ledger.revision, output)
        self.runs = self.runs | {asked.goal: run}
        threading.Thread(target=self._work, args=(desk, run), daemon=True).start()

    def stop(self) -> None:
        for run in self.runs.values():
            run.is_stopped = True
        self.runs = {goal: run for goal, run in self.runs.items() if run.result}

    def output(self, desk: Desk, name: str) -> Path:
        run = self.runs.get("findings")
        if not (run and run.result and run.output.parent.name == name):
            raise InputError("Another tab has coded this file since. Code it again.")
        desk.ledger.refresh()
        if run.revision != desk.ledger.revision:
            raise InputError("The corrections have changed since this file was coded. Code it again.")
        return run.output

    def _work(self, desk: Desk, run: Run) -> None:
        try:
            with explained(self.path.parent.parent) as run.warnings:
                result = (self._findings if run.asked.goal == "findings" else self._queue)(desk, run)
            run.result = result
        except Stopped:
            pass
        except InputError as error:
            run.error = str(error)
        except Exception as error:
            log_failure(error)
            run.error = FAILED

    def _findings(self, desk: Desk, run: Run) -> Record:
        """Write a sheet of findings that is ready to be reviewed. Return its counts and its first rows."""
        coder = desk.coder(run.asked.task)
        workload, coded = self._coded(coder, run)
        shape = Findings(coder.terminology, is_linking=run.asked.task == "link")
        write_shaped(run.output, shape, workload.rows, lambda: coded)
        first = islice(shape(coded), ROWS_PREVIEWED)
        return {
            "name": run.output.name,
            "rows": workload.count,
            "with_findings": sum(bool(one.result.get("terms") or one.result.get("id")) for one in coded),
            "counts": list(islice(Counts(coder.terminology)(coded), BARS)),
            "first": [_previewed(record, coded) for record in first],
        }

    def _queue(self, desk: Desk, run: Run) -> Record:
        """Return what `--review` would choose, near misses included, each with its row's text."""
        coder, is_linking = desk.coder(run.asked.task), run.asked.task == "link"
        threshold = coder.thresholds.answer
        _, coded = self._coded(
            coder if is_linking else coder.with_threshold(min(threshold, LEAST_SCORE)), run
        )
        items = []
        for record in WorthReviewing(coder.terminology, is_linking, QUEUE, threshold)(coded):
            inputs = JOBS[run.asked.task].read(coded[record["row"] - 1].row)
            items.append({name: record.get(name) for name in QUEUED} | dict(inputs))
        return {"items": items}

    def _coded(self, coder: Any, run: Run) -> tuple[Workload, list[Coded]]:
        kind: Any = JOBS[run.asked.task]
        layout = Layout(text_column=run.asked.column, sheet=run.asked.sheet)
        header = Table(Source(self.path), [replace(TEXT, required=False)], layout.sheet).header
        if not header and layout.text_column == "text":
            layout = replace(layout, text_column=None)  # plain lines have no column to choose
        workload = Workload.checked(kind, layout.open(str(self.path), *kind.columns), run.output, Findings)
        if not workload.count:
            raise InputError(f"{self.path.name} has no rows below its header.")
        runner = Runner(kind(coder), shows_progress=False, on_progress=run.advance)
        return workload, list(runner.coded(workload))


def _previewed(record: Record, coded: list[Coded]) -> Record:
    """A row with no finding has no sentence, and shows how its text begins."""
    text = coded[record["row"] - 1].text
    beginning = text[:REACH] if isinstance(text, str) else ""
    return {name: record[name] for name in PREVIEWED} | {"sentence": record["sentence"] or beginning}
