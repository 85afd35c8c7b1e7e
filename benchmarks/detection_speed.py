"""The CPU time and memory of detection with no labels, beside an earlier release and FastHPOCR."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks import corpora
from benchmarks.detection import fasthpocr
from benchmarks.harness import parser, print_table
from medmatch import load_terminology

HERE = Path(__file__).parent.parent
LENGTHS = (50_000, 500_000)


def timed(checkout: Path, terms: Any, texts: list[str], **environment: str) -> dict[str, float]:
    """Return the figures of a new process. Its start is warm if an earlier one had the same terms."""
    command = [sys.executable, "-P", str(HERE / "benchmarks" / "timed_detection.py")]
    settings = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"} | environment
    job = json.dumps({"terms": terms, "texts": texts})
    return json.loads(subprocess.check_output(command, input=job, text=True, env=settings))


def rate(texts: list[str], seconds: float) -> float:
    return sum(map(len, texts)) / seconds


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument(
        "--released", type=Path, metavar="DIR", help="a checkout of the release to compare with"
    )
    given = flags.parse_args()
    reports = [one.text for one in corpora.load(given.data, "case_reports", "test").texts]
    msl = corpora.load(given.data, "msl", "test")
    queries = [one.text for one in msl.texts]
    work = {
        "case reports, HPO": ("hpo", reports),
        "case reports, `clinical`": ("clinical", reports),
        "MSL": ([term.term for term in load_terminology(msl.terms)], queries),
    }
    checkouts = {"medmatch": HERE} | ({"the release": given.released} if given.released else {})
    rows: list[list[Any]] = []
    for name, (terms, texts) in work.items():
        for system, checkout in checkouts.items():
            if terms == "clinical" and checkout != HERE:
                continue
            timed(checkout, terms, texts[:1])
            figures = timed(checkout, terms, texts)
            speed = rate(texts, figures["seconds"])
            rows.append([name, system, speed, figures["start"], figures["gigabytes"]])
    unbroken = re.sub(r"\W+", " ", " ".join(reports) * 2)
    for length in LENGTHS:
        figures = timed(HERE, "hpo", [unbroken[:length]])
        rows.append(
            [
                f"{length:,} characters with no punctuation",
                "medmatch",
                length / figures["seconds"],
                "",
                figures["gigabytes"],
            ]
        )
    # Last, since a new process's peak memory starts from this one's.
    find, start = fasthpocr(given.runs), time.process_time()
    find(reports)
    rows.append(["case reports, HPO", "FastHPOCR", rate(reports, time.process_time() - start), "", ""])
    print_table("One thread", ["", "", "characters a CPU second", "CPU seconds to start", "peak GB"], rows)
    with tempfile.TemporaryDirectory() as cache:
        first = timed(HERE, "hpo", ["fever"], MEDMATCH_CACHE=cache)["start"]
    print(f"\nThe first start on HPO: {first:.0f} CPU seconds")


if __name__ == "__main__":
    main()
