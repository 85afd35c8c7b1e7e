"""Findings as a pandas frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from medmatch.detection.detector import Detector
from medmatch.errors import InputError, require
from medmatch.files.rows import Row
from medmatch.jobs.kinds import DetectJob, LinkJob
from medmatch.jobs.runner import Runner
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.shape import Coded
from medmatch.linking.linker import Linker
from medmatch.text.inputs import checked_list, checked_strings, checked_texts

if TYPE_CHECKING:
    import pandas as pd

DTYPES = {"string": "string", "double": "float64", "int64": "Int64", "bool": "boolean"}


def findings_frame(texts: Any, coder: Detector | Linker | None = None, column: str = "text") -> pd.DataFrame:
    """Return the rows of `--shape findings`: one for each mention, and one for a text that has none.

    Args:
        texts: A list, a Series, or a DataFrame. Its index and its columns are kept, with their types.
        coder: By default, a detector of HPO's terms.
        column: The DataFrame's column with the texts.
    """
    require("pandas", "pandas", to="make a data frame")
    import pandas as pd

    if isinstance(texts, pd.Series):
        texts = texts.to_frame(column)
    frame = texts if isinstance(texts, pd.DataFrame) else pd.DataFrame({column: checked_list(texts, "texts")})
    if list(frame.columns).count(column) != 1:
        raise InputError(f"Expected one column {column!r} among {list(frame.columns)}. Choose with column=.")
    coder = coder or Detector()
    job: Any = LinkJob(coder) if isinstance(coder, Linker) else DetectJob(coder)
    values = (
        checked_strings(frame[column], column) if isinstance(coder, Linker) else checked_texts(frame[column])
    )
    answers = Runner(job, shows_progress=False).answers([{"text": text, "context": ""} for text in values])
    shape = Findings(coder.terminology, is_linking=isinstance(coder, Linker))
    row = Row("a row", {"text": None}, {"text": "text"})
    rows = (
        Coded(n, row, text, job.result(answer))
        for n, (text, answer) in enumerate(zip(values, answers, strict=True), 1)
    )
    found = pd.DataFrame(list(shape(rows)), columns=list(shape.columns))
    found = found.astype({name: DTYPES[kind] for name, kind in shape.columns.items()})
    kept = frame.rename(columns=shape.kept_names(list(frame.columns))).iloc[found["row"].to_numpy(int) - 1]
    return kept.assign(**{name: found[name].array for name in found})
