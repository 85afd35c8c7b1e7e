"""Pairs a CPU second for the ready DA-BiMPM and the MiniLM CrossEncoder, on the same test pairs."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sentence_transformers import CrossEncoder

from benchmarks.harness import parser, print_table
from benchmarks.pairs import FOLDERS
from medmatch.data.pairs import public_positives, public_target
from medmatch.languages import ENGLISH
from medmatch.matcher import Matcher
from medmatch.training.ready_pairs import checkpoint
from medmatch.vectors.pair_model import shipped_pair_model

PAIRS = 1000


def main() -> None:
    flags = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        checkpoint.write(Path(folder))
        written = Matcher(folder, device="cpu")
    peer = CrossEncoder(ENGLISH.cross_encoder, device="cpu")
    scorers: dict[str, Callable[[Any], Any]] = {
        "the ready model alone": shipped_pair_model(),
        "`match`": Matcher().match,
        "`match --model`": written.match,
        "CrossEncoder": peer.predict,
    }
    rows = []
    for name in ("askapatient", "mimic_titles"):
        test = public_target(public_positives(name, str(flags.data / FOLDERS[name])), 0, "random").test
        pairs = [(pair.text, pair.text_pair) for pair in random.Random(0).sample(test, PAIRS)]
        rows.append([name, *(_rate(score, pairs) for score in scorers.values())])
    print_table("Pairs a CPU second", ["", *scorers], rows)


def _rate(score: Callable[[Any], Any], pairs: list[tuple[str, str]]) -> float:
    score(pairs[:1])
    start = time.process_time()
    score(pairs)
    return len(pairs) / (time.process_time() - start)


if __name__ == "__main__":
    main()
