"""What `make demo` runs: trains two small English models on HPO, once, and shows all three jobs."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from medmatch.cli import set_up_messages
from medmatch.cli.display import print_results

MESSAGES = [
    "My head is pounding and I threw up twice last night.",
    "No fever, but I can't stop coughing and I'm short of breath.",
    "I've got an itchy rash, and my knees hurt.",
    "Could you move my appointment to Friday?",
]
PAIRS = [
    ("Enlarged liver", "Hepatomegaly"),
    ("Low blood sugar", "Hypoglycemia"),
    ("Enlarged liver", "Hypoglycemia"),
]
PHRASES = ["ringing in my ears", "nose bleeds", "enlarged liver and spleen", "parking permit"]
BRIEFLY: dict[str, Any] = {"eval_strategy": "no", "save_strategy": "no", "logging_steps": 0.2}


def train_detector(folder: Path) -> None:
    from examples.tour_data import slot_data
    from medmatch.training.options import SlotOptions
    from medmatch.training.slots import train_slots

    print(f"Training a TSPMN into {folder}, for about two minutes", file=sys.stderr)
    train_slots(SlotOptions(max_terms=16), slot_data(), output_dir=str(folder), num_train_epochs=1, **BRIEFLY)


def train_matcher(folder: Path) -> None:
    from medmatch.training.options import PairOptions
    from medmatch.training.pairs import train_pairs

    print(f"Training a DA-BiMPM into {folder}, for about two minutes", file=sys.stderr)
    options = PairOptions(dataset_name="hpo", method="target")
    train_pairs(options, output_dir=str(folder), max_steps=700, **BRIEFLY)


def main(folder: Path = Path("runs/demo")) -> None:
    set_up_messages()
    for name, train in (("slots", train_detector), ("pairs", train_matcher)):
        if not (folder / name / "all_results.json").is_file():
            train(folder / name)
    from medmatch import Detector, Linker, Matcher

    detect, match, link = Detector(folder / "slots"), Matcher(folder / "pairs"), Linker("hpo")
    print("\nThese two models had minutes of training on HPO and made-up text. For real use, train your own.")
    print(f"\nmedmatch detect --model {folder / 'slots'} TEXT...")
    print_results([{"text": text, "terms": detect(text)} for text in MESSAGES], "detect")
    print(f"medmatch match --model {folder / 'pairs'} A B")
    print_results([{"text": a, "text_pair": b, **match(a, b)} for a, b in PAIRS], "match")
    print("medmatch link --terms hpo TEXT...")
    print_results([{"text": phrase, **link(phrase)} for phrase in PHRASES], "link")


if __name__ == "__main__":
    main()
