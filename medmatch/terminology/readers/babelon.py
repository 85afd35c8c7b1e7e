"""HPO's translations: Babelon tables of names, and `*.synonyms.tsv`."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator

from medmatch.files.columns import Column
from medmatch.files.rows import Row

logger = logging.getLogger(__name__)

COLUMNS = (
    Column("translation_value"),
    Column("subject_id"),
    Column("predicate_id", required=False),
    Column("translation_status", required=False),
)
NAMING = re.compile(r"(.*[:#](label|has(Exact|Narrow|Related)Synonym))?")  # and not a definition


def names(rows: Iterable[Row], file: str) -> Iterator[tuple[str, str]]:
    """Yield an id and a name for each translated name."""
    others = 0
    for row in rows:
        value, id, predicate, status = (row.string(column.role) for column in COLUMNS)
        if id == "ID":  # the row of a ROBOT template that says what each column means
            continue
        if not value or status == "NOT_TRANSLATED" or not NAMING.fullmatch(predicate):
            others += 1
            continue
        yield from ((id, name.strip()) for name in value.split("|") if name.strip())
    if others:
        logger.info("%s: rows that are not translated, or are not names, are passed over: %d.", file, others)
