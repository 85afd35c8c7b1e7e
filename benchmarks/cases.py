"""Runs small written cases through the defaults, and reports how many of each kind pass.

A case is `{"kind", "job", "terms", "text", "want", "forbid"}`. It passes if each of `want` is found with its
status, its subject and any time, and none of `forbid` is present, the patient's and not hypothetical.
A bar separates terms that are equally right.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table
from medmatch import Detector, Linker

CASES = Path(__file__).with_name("labels") / "cases.jsonl"

Record = dict[str, Any]


@cache
def _job(job: str, terms: str | tuple[str, ...]) -> Any:
    return (Detector if job == "detect" else Linker)(terms=terms)


def answers(case: Record) -> list[Record]:
    terms = case["terms"]
    result = _job(case["job"], terms if isinstance(terms, str) else tuple(terms))(case["text"])
    if case["job"] == "detect":
        return result
    return [result | part for part in result.get("parts", [result]) if part["id"]]


def passes(case: Record, found: list[Record]) -> bool:
    def is_wanted(entry: Record, want: Record) -> bool:
        expected = {"subject": "patient"} | {
            name: want[name] for name in ("status", "subject", "time") if name in want
        }
        terms = (want.get("id") or want["term"]).split("|")
        return (entry["id"] in terms or entry["term"] in terms) and expected.items() <= entry.items()

    asserted = [
        e
        for e in found
        if (e["status"], e["subject"]) == ("present", "patient") and e["time"] != "hypothetical"
    ]
    if any({entry["id"], entry["term"]} & set(case["forbid"]) for entry in asserted):
        return False
    return all(any(is_wanted(entry, want) for entry in found) for want in case["want"])


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("file", nargs="?", type=Path, default=CASES)
    flags.add_argument("--failures", action="store_true", help="print each case that fails, with its answer")
    flags.add_argument("--job", choices=("detect", "link"), help="default: both")
    given = flags.parse_args()
    results = defaultdict(list)
    for case in map(json.loads, given.file.read_text(encoding="utf-8").splitlines()):
        if given.job not in (None, case["job"]):
            continue
        found = answers(case)
        results[case["kind"]].append(passes(case, found))
        if given.failures and not results[case["kind"]][-1]:
            got = [
                tuple(entry[name] for name in ("term", "score", "status", "subject", "time"))
                for entry in found
            ]
            wanted = [tuple(want.values()) for want in case["want"]]
            print(f"{case['kind']}: {case['text']!r}\n  wanted {wanted}, not {case['forbid']}\n  got {got}")
    print_table(
        "Cases", ["kind", "pass", "of"], ([kind, sum(own), len(own)] for kind, own in results.items())
    )


if __name__ == "__main__":
    main()
