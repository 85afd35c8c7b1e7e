"""`--shape note-nlp`: the table NOTE_NLP of the OMOP Common Data Model, version 5.4."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from medmatch import __version__
from medmatch.errors import InputError
from medmatch.files import attributes
from medmatch.files.cells import as_string
from medmatch.files.records import Record
from medmatch.files.rows import Row
from medmatch.jobs.shapes.identities import NOTE_ID, Identities, digest_of
from medmatch.jobs.shapes.mentions import Sentences, mentions_of
from medmatch.jobs.shapes.ranges import greatest_dose
from medmatch.jobs.shapes.shape import Coded, Shape
from medmatch.results import is_patients
from medmatch.terminology.readers.athena import SYSTEM as ATHENA

LONGEST_TEXT = 250  # characters of `snippet` and `lexical_variant`, which are varchar(250)
LONGEST_MODIFIERS = 2000  # varchar(2000)
SEPARATORS = re.compile(r"\s*[;\r\n]\s*")  # in a value, they would start another pair
MOST_DIGITS = 18  # any such number fits in a bigint
NO_CONCEPT = 0  # OMOP's "No matching concept"
IDS = 2**53  # so that JSON holds them exactly
COLUMNS = {
    "note_nlp_id": "int64",
    "note_id": "int64",
    "section_concept_id": "int64",
    "snippet": "string",
    "offset": "string",
    "lexical_variant": "string",
    "note_nlp_concept_id": "int64",
    "note_nlp_source_concept_id": "int64",
    "nlp_system": "string",
    "nlp_date": "date32",
    "nlp_datetime": "timestamp[us]",
    "term_exists": "string",
    "term_temporal": "string",
    "term_modifiers": "string",
}


class NoteNlp(Shape):
    on_a_terminal = ("note_id", "offset", "lexical_variant", "term_exists", "term_temporal", "term_modifiers")

    @property
    def columns(self) -> dict[str, str]:
        return COLUMNS

    @classmethod
    def check(cls, row: Row) -> None:
        _note_id(row)

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        identities = Identities()
        now = datetime.datetime.now().replace(microsecond=0)
        run = {"nlp_system": f"medmatch {__version__}", "nlp_date": now.date(), "nlp_datetime": now}
        for coded in rows:
            sentences, note_id = Sentences(coded.text), _note_id(coded.row)
            for id, mention in self._identified(coded, identities.of_row(coded).hex()):
                ids = {"note_nlp_id": id, "note_id": coded.number if note_id is None else note_id}
                fields = ids | run | self._fields(_as_it_was(mention), sentences)
                yield {name: fields[name] for name in COLUMNS}

    def _identified(self, coded: Coded, row: str) -> Iterator[tuple[int, Record]]:
        """Yield the mentions that have a code. One that two terminologies both give is yielded once."""
        seen: Counter[tuple[object, ...]] = Counter()  # the parts of one phrase may repeat
        first_to_give: dict[tuple[object, ...], str | None] = {}
        for mention in (mention for mention in mentions_of(coded) if mention["id"]):
            system = self.system_of(mention)[0] or mention["term"]
            place = (system, *map(mention.get, ("id", "turn", "start", "text")))
            if first_to_give.setdefault(place, mention.get("terminology")) == mention.get("terminology"):
                seen[place] += 1
                yield int.from_bytes(digest_of(row, place, seen[place])) % IDS, mention

    def _fields(self, mention: Record, sentences: Sentences) -> Record:
        system, _ = self.system_of(mention)
        concept = int(mention["id"]) if system == ATHENA else NO_CONCEPT
        exists = mention["status"] == "present" and is_patients(mention["term"], mention["subject"])
        reach = max(0, LONGEST_TEXT - len(mention["text"])) // 2
        return {
            "section_concept_id": NO_CONCEPT,
            "snippet": sentences.around(mention, reach)[:LONGEST_TEXT],
            "offset": str(mention["start"]) if "start" in mention else None,
            "lexical_variant": mention["text"][:LONGEST_TEXT],
            "note_nlp_concept_id": concept,
            "note_nlp_source_concept_id": concept,
            "term_exists": "Y" if exists else "N",
            "term_temporal": mention["time"],
            "term_modifiers": _modifiers(mention, system),
        }


def _as_it_was(mention: Record) -> Record:
    """What has ended was true."""
    return mention | {"status": "present", "time": "past"} if mention.get("ended") else mention


def _modifiers(mention: Record, system: str | None) -> str:
    """The code is here too, since only Athena's concepts have an OMOP id. A pair is never cut short."""
    modifiers = {
        "code": mention["id"],
        "system": system,
        "negation": mention["status"] == "absent",
        "uncertain": mention["status"] == "uncertain",
        "conditional": mention["time"] == "hypothetical",
        "subject": mention["subject"],
        "resolved": mention.get("ended"),
        **{name: value for name, value in attributes.flat(mention).items() if name != "result_number"},
        "dose_max": greatest_dose(dose) if (dose := attributes.stated(mention).get("dose")) else None,
        "source_codes": ",".join(mention.get("source_codes") or ()) or None,
        **{name: mention.get(name) for name in ("section", "turn", "score", "terminology")},
    }
    pairs = ""
    for name, value in modifiers.items():
        pair = f";{name}=" + SEPARATORS.sub(
            " ", str(value).lower() if isinstance(value, bool) else str(value)
        )
        if value is not None and len(pairs) + len(pair) <= LONGEST_MODIFIERS:
            pairs += pair
    return pairs.removeprefix(";")


def _note_id(row: Row) -> int | None:
    """Return the row's own `note_id`, if it has such a column."""
    for name in NOTE_ID.matches(list(row.values)):
        cell = as_string(row.values[name], row.where, name).strip()
        if not (cell.isdecimal() and len(cell) <= MOST_DIGITS):
            raise InputError(
                f"{row.where}: OMOP's note_id is a whole number, and this one is not. Correct it, or "
                "rename the column to have the rows' numbers used."
            )
        return int(cell)
    return None
