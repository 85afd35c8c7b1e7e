"""One terminology in use: its detector, its linker, and the corrections that they obey."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from medmatch.corrections import Correction, read_corrections
from medmatch.corrections.sharing import shared_out
from medmatch.corrections.sheet import READ
from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.jobs.toolbox import Toolbox
from medmatch.page.ledger import Change, Ledger, Rows
from medmatch.page.search import TermSearch
from medmatch.page.verdicts import overlaid, terms_of
from medmatch.terminology import Term, Terminologies, Terminology

Task = Literal["detect", "link"]
Edit = Callable[[Rows], Iterable[Correction]]
UNKNOWN_TERM = "Its term is not in this terminology."


class Desk:
    """
    Args:
        toolbox: With no corrections of its own.

    Attributes:
        key: What a request calls this terminology.
    """

    def __init__(self, name: str, toolbox: Toolbox, ledger: Ledger) -> None:
        self.name = name
        self.key = ledger.path.stem
        self.toolbox = toolbox
        self.ledger = ledger
        self._plain: dict[Task, Any] = {"detect": toolbox.new_detector()}
        self._corrected: dict[Task, tuple[Rows, Any]] = {}
        self._searches: dict[bool, TermSearch] = {}
        self._opening = threading.Lock()
        self.terminology: Terminology = self._plain["detect"].terminology
        self._linkers_own = self.plain("link").terminology if toolbox.linker and not toolbox.terms else None

    def plain(self, task: Task) -> Any:
        """Return the detector or the linker, with no corrections. The linker is opened on first use."""
        if task not in self._plain:
            with self._opening:
                if task not in self._plain:
                    self._plain[task] = self.toolbox.new_linker(self._plain["detect"])
        return self._plain[task]

    def coder(self, task: Task) -> Any:
        """Return the detector or the linker that obeys today's corrections."""
        return self._obeying(task, self.ledger.rows)

    def _obeying(self, task: Task, rows: Rows) -> Any:
        """A kept row whose term has left the terminology stays in the file, and is not applied."""
        obeyed, coder = self._corrected.get(task, (None, None))
        if obeyed != rows:
            known = self.terms_for(task)
            usable = [row for row in _numbered(rows) if _is_about(row, known)]
            coder = self.plain(task).with_corrections(usable)
            self._corrected[task] = rows, coder
        return coder

    def terms_for(self, task: Task) -> Terminology:
        """A trained linker may have a terminology of its own."""
        return self._linkers_own if task == "link" and self._linkers_own else self.terminology

    def search(self, task: Task) -> TermSearch:
        is_own = self.terms_for(task) is not self.terminology
        if is_own not in self._searches:
            self._searches[is_own] = TermSearch(self.terms_for(task))
        return self._searches[is_own]

    def term(self, label: str, member: str = "") -> Term | None:
        """Return the term with this id or name, from the named one of several terminologies if it has one."""
        for terminology in filter(None, [self._members.get(member), self.terminology, self._linkers_own]):
            if label and (position := terminology.find(label)) is not None:
                return terminology[position]
        return None

    def record_of(self, row: Correction) -> Record:
        """Return a row of a reviewed sheet, with the names of its terms for people to read."""
        given, correct = (self.term(label, row.terminology) for label in (row.id, row.correct_id))
        names = {"term": given.term if given else "", "correct_term": correct.term if correct else ""}
        return {name: getattr(row, name) for name in READ} | names

    def change(self, label: str, edit: Edit, task: Task | None = None) -> Change:
        """Apply and save, unless the new rows conflict, cannot be saved, or do nothing in `task`."""
        with self.ledger.editing():
            change = self._saved(label, edit, task)
            if change.added or change.removed:
                self.ledger.history.append(change)
        return change

    def undo(self, id: str) -> Change:
        with self.ledger.editing():
            change = next((one for one in self.ledger.history if one.id == id), None)
            if change is None:
                raise InputError("That change was undone already, or was made before medmatch last started.")
            self._saved(change.label, change.undone)
            self.ledger.history.remove(change)
        return change

    def _saved(self, label: str, edit: Edit, task: Task | None = None) -> Change:
        rows = tuple(dict.fromkeys(edit(self.ledger.rows)))
        added = set(rows) - set(self.ledger.rows)
        if added:  # rows can always be removed, also if the rest conflict
            reasons = self._reasons(task, rows) if task else self._reasons_in_any_task(rows)
            if task and (useless := added & reasons.keys()):
                raise InputError(f"That would have no effect. {reasons[useless.pop()]}")
        return self.ledger.save(rows, label, self.record_of)

    def take_sheet(self, path: Path) -> Change:
        """Add a reviewed sheet's rows, which replace what was said of the same findings."""
        rows = self.checked(read_corrections(path))
        return self.change(f"{len(rows):,} from {path.name}", lambda kept: overlaid(kept, rows))

    def checked(self, rows: Sequence[Correction]) -> list[Correction]:
        """Return a sheet's rows as the page writes its own: with ids, and each about one terminology.

        A sheet that conflicts or names an unknown term is refused, by its own row numbers.
        """
        own = self._linkers_own
        self.plain("detect").with_corrections([row for row in rows if not (own and _is_about(row, own))])
        shares = shared_out(rows, self._members) if self._members else {"": list(rows)}

        def id_of(label: str, member: str) -> str:
            return term.id if (term := self.term(label, member)) else label

        return [
            replace(row, id=id_of(row.id, name), correct_id=id_of(row.correct_id, name), terminology=name)
            for name, share in shares.items()
            for row in share
        ]

    @property
    def _members(self) -> dict[str, Terminology]:
        return self.terminology.members if isinstance(self.terminology, Terminologies) else {}

    def ineffective(self) -> dict[Correction, str]:
        """Return the rows that can have no effect, each with the reason."""
        rows, known = self.ledger.rows, [self.terms_for("detect"), self.terms_for("link")]
        reasons = {row: UNKNOWN_TERM for row in rows if not any(_is_about(row, terms) for terms in known)}
        try:
            return reasons | self._reasons_in_any_task(rows)
        except InputError as conflict:  # the list must still open, so that one of them can be removed
            return reasons | dict.fromkeys(rows, str(conflict))

    def _reasons_in_any_task(self, rows: Rows) -> dict[Correction, str]:
        """No linker is opened for this. Its reasons count for whole phrases: other rows are Detect's."""
        of_link = self._reasons("link", rows) if "link" in self._plain else {}
        of_phrases = {row: why for row, why in of_link.items() if row.sentence in ("", row.evidence)}
        return of_phrases | self._reasons("detect", rows)

    def _reasons(self, task: Task, rows: Rows) -> dict[Correction, str]:
        """Return the rows that do nothing in this task, each with the reason. A conflict is refused."""
        coder = self._obeying(task, rows)
        members = getattr(coder, "members", {"": coder}).values()
        by_place = {row.where: why for one in members for row, why in one.corrections.ineffective}
        return {row: by_place[row.where] for row in _numbered(rows) if row.where in by_place}


def _numbered(rows: Rows) -> list[Correction]:
    """Messages name a row by its number in the tab Corrections."""
    return [replace(row, where=f"Correction {number}") for number, row in enumerate(rows, 1)]


def _is_about(row: Correction, terminology: Terminology) -> bool:
    return all(label in terminology for label in terms_of(row))
