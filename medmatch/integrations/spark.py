"""Codes a column of a Spark DataFrame."""

from __future__ import annotations

import os
import pickle
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from medmatch.errors import require

require("spark", "pyspark", "pandas", "pyarrow", to="run on Spark")
# ruff: noqa: E402

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from medmatch.detection.detector import Detector
from medmatch.export.bundles import write_bundle
from medmatch.integrations.columns import output_of, with_results
from medmatch.linking.linker import Linker


def code_column(
    frame: DataFrame, coder: Detector | Linker, column: str = "text", output: str | None = None
) -> DataFrame:
    """Return the frame with a column of results.

    The driver sends the coder's models and indexes to the executors as a bundle. Each Python worker
    opens that once, and downloads and builds nothing. It only needs medmatch installed.

    Args:
        output: The new column. By default `terms` for a detector, and `link` for a linker.
    """
    field = output_of(coder, frame.columns, column, output)
    bundle = _send_bundle(frame.sparkSession.sparkContext, coder)
    arguments = {
        name: value for name, value in coder.arguments.items() if name not in ("model", "terms", "retriever")
    }
    schema = StructType([*frame.schema, StructField(field.name, from_arrow_type(field.type))])
    return frame.mapInArrow(
        partial(_coded_batches, bundle, pickle.dumps((type(coder), arguments)), column, field), schema
    )


def _send_bundle(context: Any, coder: Detector | Linker) -> str:
    """Return the name under which the executors unpack it. They fetch the archive as long as Spark runs."""
    scratch, name = Path(tempfile.mkdtemp(prefix="medmatch-")), f"medmatch-{uuid.uuid4().hex}"
    weakref.finalize(context, shutil.rmtree, scratch, ignore_errors=True)
    write_bundle(scratch / "bundle", [coder])
    archive = shutil.make_archive(str(scratch / name), "tar", scratch, "bundle")
    shutil.rmtree(scratch / "bundle")
    context.addArchive(f"{Path(archive).as_uri()}#{name}")
    return name


@lru_cache(2)  # a detector and a linker of one query
def _coder(bundle: str, pickled: bytes) -> Detector | Linker:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Spark runs a worker for each core
    kind, arguments = pickle.loads(pickled)
    return kind(model=Path(SparkFiles.get(bundle), "bundle"), **arguments)


def _coded_batches(
    bundle: str, pickled: bytes, column: str, field: pa.Field, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield with_results(batch, _coder(bundle, pickled), column, field)
