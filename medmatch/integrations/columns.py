"""A column of texts in, and a column of results out, with a fixed Arrow type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from medmatch import schemas
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.linking.linker import Linker


def output_of(coder: Detector | Linker, names: Sequence[str], column: str, output: str | None) -> pa.Field:
    """Return the field that the results get in a table with these columns."""
    default, kind = ("terms", schemas.FINDINGS) if isinstance(coder, Detector) else ("link", schemas.LINK)
    if column not in names:
        raise InputError(f"No column {column!r}. Columns found: {list(names)}. Choose one with column=.")
    if (output or default) in names:
        raise InputError(f"There is a column {output or default!r} already. Choose a name with output=.")
    return pa.field(output or default, kind)


def with_results(batch: Any, coder: Detector | Linker, column: str, field: pa.Field) -> Any:
    """Return an Arrow table or batch with the results for one of its columns added."""
    texts = batch[column].to_pylist()
    if isinstance(coder, Detector):
        results: Any = [schemas.for_arrow([one.to_dict() for one in found]) for found in coder.detect(texts)]
    else:
        results = coder(texts)
    return batch.append_column(field, pa.array(results, field.type))
