"""All that the page works with, shared by its tabs: the terminology in use, the models, the uploads."""

from __future__ import annotations

import logging
import tempfile
import threading
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.jobs.toolbox import Toolbox
from medmatch.matcher import Matcher
from medmatch.page import choices
from medmatch.page.choices import Choice
from medmatch.page.desk import Desk
from medmatch.page.ledger import Ledger
from medmatch.page.spreadsheet import Spreadsheet

logger = logging.getLogger(__name__)

MOST_SPREADSHEETS = 4  # whose results stay in memory, one for each of a few tabs


class Workbench:
    """
    Args:
        uploads: A private folder for uploads and coded files, which goes when the page stops.
        kept_in: The folder of corrections, which stays.
    """

    def __init__(self, toolbox: Toolbox, uploads: Path, kept_in: Path) -> None:
        self.uploads = uploads
        self.spreadsheets: dict[str, Spreadsheet] = {}
        self._toolbox = replace(toolbox, reading={**toolbox.reading, "corrections": ()})
        self._kept_in = kept_in
        self._choosing = threading.Lock()
        self._first = first = Choice.of_flags(toolbox)
        self.choices = {one.key: one for one in [*choices.built_in(), first, *choices.kept_lists(kept_in)]}
        self._ledgers = {first.key: Ledger(kept_in / f"{first.key}.jsonl")}
        self.desk = Desk(first.name, self._toolbox, self._ledgers[first.key])
        self.desk.ledger.give(self.desk.checked(toolbox.reading.get("corrections", ())))

    def use(self, choice: Choice) -> None:
        """Change the terminology, for every tab. If that fails, nothing changes."""
        toolbox = self._toolbox
        if choice is not self._first:  # `--roll-up` names the first one's terms
            toolbox = replace(toolbox, terms=choice.terms, reading={**toolbox.reading, "roll_up": ()})
        with self._choosing:
            ledger = self._ledgers.get(choice.key) or Ledger(self._kept_in / f"{choice.key}.jsonl")
            desk = Desk(choice.name, toolbox, ledger)
            if choice.family == choices.PASTED:
                choices.keep_list(choice, self._kept_in)
            if choice.family and not ledger.path.exists() and (rows := choices.inherited(choice, desk)):
                desk.change(f"Copied {len(rows):,} from the earlier list", lambda _: rows)
                logger.warning("Corrections copied from the earlier list, for the same terms: %d.", len(rows))
            self._ledgers[choice.key] = ledger
            self.choices = self.choices | {choice.key: choice}
            self.desk = desk

    def desk_for(self, key: str) -> Desk:
        """Refuse a tab that still shows another terminology, whose ids would mean something else."""
        desk = self.desk
        if key != desk.key:
            raise InputError(f"Nothing was done, since another tab changed the terminology to {desk.name}.")
        return desk

    @cached_property
    def matcher(self) -> Matcher:
        return self._toolbox.new_matcher()

    def new_file(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.uploads), name)

    def add(self, spreadsheet: Spreadsheet) -> None:
        newest = [*self.spreadsheets.values(), spreadsheet][-MOST_SPREADSHEETS:]
        self.spreadsheets = {one.key: one for one in newest}

    def spreadsheet(self, key: str) -> Spreadsheet:
        if key not in self.spreadsheets:
            raise InputError("That file is no longer open. Choose it again.")
        return self.spreadsheets[key]

    def state(self) -> Record:
        """Return what every tab shows. Each asks for it often, and reads its text again when it differs."""
        desk, toolbox = self.desk, self._toolbox
        desk.ledger.refresh()
        return {
            "terminology": desk.key,
            "name": desk.name,
            "version": desk.terminology.version,
            "terms": len(desk.terminology),
            "choices": [{"key": one.key, "name": one.name} for one in self.choices.values()],
            "models": [Path(name).name for name in (toolbox.model, toolbox.linker, toolbox.matcher) if name],
            "file": str(desk.ledger.path),
            "revision": desk.ledger.revision,
            "corrections": len(desk.ledger.rows),
            "spreadsheet": next(reversed(self.spreadsheets), None),
        }
