"""Pairs a second for the LSTM DA-BiMPM and the MiniLM CrossEncoder, on the same test pairs."""

from __future__ import annotations

import random

from sentence_transformers import CrossEncoder

from benchmarks.harness import parser, print_table, rate
from benchmarks.pairs import FOLDERS
from medmatch.data.pairs import public_positives, public_target
from medmatch.languages import ENGLISH
from medmatch.matcher import Matcher
from medmatch.training.options import PairOptions
from medmatch.training.pairs import train_pairs

PAIRS = 1000


def main() -> None:
    flags = parser(__doc__).parse_args()
    model = flags.runs / "askapatient-pairs"
    if not (model / "all_results.json").is_file():
        folder = str(flags.data / "askapatient")
        options = PairOptions(dataset_name="askapatient", data_dir=folder, model_name_or_path=ENGLISH.encoder)
        train_pairs(options, output_dir=str(model))
    ours, peer, rows = Matcher(model, device="cpu"), CrossEncoder(ENGLISH.cross_encoder, device="cpu"), []
    for name in ("askapatient", "mimic_titles"):
        test = public_target(public_positives(name, str(flags.data / FOLDERS[name])), 0, "random").test
        pairs = [(pair.text, pair.text_pair) for pair in random.Random(0).sample(test, PAIRS)]
        rows.append([name, rate(ours.match, pairs, 2), rate(peer.predict, pairs, 2)])
    print_table("Pairs a second", ["", "DA-BiMPM, LSTM", "CrossEncoder"], rows)


if __name__ == "__main__":
    main()
