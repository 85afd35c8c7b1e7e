"""Codes a column of a `datasets.Dataset`."""

from __future__ import annotations

from typing import Any

from medmatch.errors import require

require("datasets", "datasets", to="code a Dataset")
# ruff: noqa: E402

import datasets
import pyarrow as pa

from medmatch.detection.detector import Detector
from medmatch.integrations.columns import output_of, with_results
from medmatch.linking.linker import Linker


def code_dataset(
    dataset: datasets.Dataset,
    coder: Detector | Linker,
    column: str = "text",
    output: str | None = None,
    **options: Any,
) -> datasets.Dataset:
    """Return the data set with a column of results, which `datasets` caches as it does any `map`.

    Args:
        output: The new column. By default `terms` for a detector, and `link` for a linker.
        options: Of `Dataset.map`, such as `num_proc`.
    """
    field = output_of(coder, dataset.column_names, column, output)
    features = datasets.Features(dataset.features | datasets.Features.from_arrow_schema(pa.schema([field])))
    arguments = {"coder": coder, "column": column, "field": field}
    mapped = dataset.with_format("arrow").map(
        with_results, batched=True, features=features, fn_kwargs=arguments, **options
    )
    return mapped.with_format(dataset.format["type"])
