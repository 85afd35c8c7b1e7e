"""`--shape findings`: a row for each mention, with empty columns for a reviewer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from medmatch import __version__
from medmatch.files import attributes
from medmatch.files.excel_writing import Look
from medmatch.files.records import Listing, Record
from medmatch.jobs.protocol import clear_of
from medmatch.jobs.shapes.mentions import Sentences, mentions_of
from medmatch.jobs.shapes.shape import Coded, Shape
from medmatch.results import STATUSES
from medmatch.text.blocks import characters_in

RUNNERS_UP = 4  # with the answer, the five candidates that `link` lists by default
LONGEST_REPEATED = 2000  # characters, about a page: a longer text stands only in the first of its rows

TO_READ = dict.fromkeys(("sentence", "evidence", "term", "id", "status", "subject", "time"), "string")
TO_READ["score"] = "double"
TO_FILL_IN = {"verdict": ("right", "wrong"), "correct_id": (), "correct_status": STATUSES}
CANDIDATE = {"id": "string", "term": "string", "score": "double"}
OF_DETECTION = {"slot": "string", "section": "string", "cue": "string", "turn": "int64"}
OF_DETECTION["evidence_number"] = "int64"
# With a prefix, since many an input has its own "site", "result" or "dose".
OF_ATTRIBUTES = {f"attribute_{name}": kind for name, kind in attributes.COLUMNS.items()}
OF_LINKING = {"billable": "bool"}
for _rank in range(1, RUNNERS_UP + 1):
    OF_LINKING |= {f"runner_up_{_rank}_{name}": kind for name, kind in CANDIDATE.items()}
PLACE = {"start": "int64", "end": "int64", "row": "int64", "review": "bool", "roll_up": "string"}
PLACE |= {"ended": "bool", "source_codes": "string"}
VERSIONS = dict.fromkeys(("system", "system_version", "medmatch_version"), "string")


class Findings(Shape):
    on_a_terminal = ("row", "evidence", "term", "id", "status", "subject", "time", "score")
    look = Look(
        title="findings",
        widths={"sentence": 55, "evidence": 22, "term": 26, "correct_status": 16, "score": 8}
        | {"attributes": 30}
        | dict.fromkeys(OF_ATTRIBUTES, 24),
        usual_width=13,
        wrapped=("sentence", "evidence", "term", "attributes"),
        to_fill_in=TO_FILL_IN,
    )

    @cached_property
    def columns(self) -> dict[str, str]:
        columns = TO_READ | dict.fromkeys(TO_FILL_IN, "string")
        if self.has_several:
            columns["terminology"] = "string"
        if self.is_linking:
            return columns | OF_LINKING | PLACE | VERSIONS
        return columns | {"attributes": "string"} | OF_DETECTION | PLACE | VERSIONS | OF_ATTRIBUTES

    def kept_names(self, names: Sequence[str]) -> dict[str, str]:
        return clear_of(self.columns, names)

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        """A text with no finding keeps a row."""
        for coded in rows:
            sentences = Sentences(coded.text, self.is_linking)
            is_long = characters_in(coded.text) > LONGEST_REPEATED
            for number, mention in enumerate(mentions_of(coded) or [{}]):
                yield self.record(coded, mention, sentences, with_text=not (number and is_long))

    def record(self, coded: Coded, mention: Record, sentences: Sentences, with_text: bool = True) -> Record:
        names = self.kept_names(list(coded.row.values))
        record = {names[name]: value for name, value in coded.row.values.items()}
        column = names[coded.row.names["text"]]
        if not with_text:
            record[column] = None
        elif isinstance(record[column], str) and len(record[column]) > LONGEST_REPEATED:
            record[column] = Listing(record[column])
        fields = mention | _runners_up(mention) | _attribute_cells(mention)
        fields["system"], fields["system_version"] = self.system_of(mention)
        fields |= {
            "sentence": sentences.around(mention) if mention else None,
            "evidence": mention.get("text"),
            "evidence_number": sentences.number_of(mention) if mention else None,
            "roll_up": "; ".join(ancestor["id"] for ancestor in mention.get("roll_up") or ()) or None,
            "source_codes": "; ".join(mention.get("source_codes") or ()) or None,
            "row": coded.number,
            "medmatch_version": __version__,
        }
        return record | {name: fields.get(name) for name in self.columns}


def _attribute_cells(mention: Record) -> Record:
    cells = {f"attribute_{name}": value for name, value in attributes.flat(mention).items()}
    return cells | {"attributes": attributes.described(mention) or None}


def _runners_up(link: Record) -> Record:
    others = [candidate for candidate in link.get("candidates", ()) if candidate["id"] != link["id"]]
    return {f"runner_up_{rank}_{name}": one[name] for rank, one in enumerate(others, 1) for name in CANDIDATE}
