"""What `make demo` runs: results with no training, and then two small models, which are trained once."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from medmatch import Detector, Linker, Matcher
from medmatch.cli import set_up_messages
from medmatch.cli.display import print_results

TRANSCRIPT = """\
Doctor: Any fever or chills?
Patient: No, but I get out of breath on the stairs.
Doctor: Anything in the family?
Patient: My father had a stroke."""
CATEGORIES = Path(__file__).with_name("categories.csv")
DESCRIBED = "I toss and turn until dawn, the room spins when I stand, and I'm down to my last two tablets."
CHINESE = "不发烧，就是拉肚子，还有点恶心"
PHRASES = ["ringing in my ears", "nose bleeds", "enlarged liver and spleen", "parking permit"]
MESSAGES = [
    "My head is pounding and I threw up twice last night.",
    "No fever, but I can't stop coughing and I'm short of breath.",
    "I've got an itchy rash, and my knees hurt.",
    "Could you move my appointment to Friday?",
    "Parking at your clinic is a real pain.",
]
PAIRS = [
    ("Enlarged liver", "Hepatomegaly"),
    ("Low blood sugar", "Hypoglycemia"),
    ("Enlarged liver", "Hypoglycemia"),
    ("Hypertension", "Hypotension"),
    ("Lung cancer", "Breast cancer"),
]
BRIEFLY: dict[str, Any] = {"eval_strategy": "no", "save_strategy": "no", "logging_steps": 0.25}


def with_no_training() -> None:
    print(f"\nProblems that are described, against a team's own categories: --terms {CATEGORIES.name}")
    print(f"\n{DESCRIBED}", flush=True)
    print_results([{"text": "", "terms": Detector(terms=CATEGORIES)(DESCRIBED)}], "detect")
    print("A reader would find three: trouble sleeping, dizziness and a repeat prescription.")
    detect = Detector()
    for title, text in (("A transcript", TRANSCRIPT), ("A Chinese message", CHINESE)):
        print(f"\n{title}, against HPO: medmatch detect TEXT\n\n{text}", flush=True)
        print_results([{"text": "", "terms": detect(text)}], "detect")
    print("Phrases: medmatch link --terms hpo TEXT...", flush=True)
    link = Linker("hpo")
    print_results([{"text": phrase, **link(phrase)} for phrase in PHRASES], "link")


def teach_a_detector(folder: Path) -> None:
    from examples.tour_data import teaching_materials
    from medmatch.training.options import TeachOptions
    from medmatch.training.teaching import teach

    if not (folder / "all_results.json").is_file():
        print(f"Teaching a TSPMN from made-up messages with no labels, into {folder}", flush=True)
        teach(
            TeachOptions(max_terms=16, use_student=True),
            teaching_materials(MESSAGES),
            output_dir=str(folder),
            max_steps=250,
            **BRIEFLY,
        )
    results = json.loads((folder / "all_results.json").read_bytes())
    student, teacher = (100 * results[f"{who}_micro_f1"] for who in ("student", "teacher"))
    print(f"\nMicro-F1 on held-out, model-written messages: {student:.1f}. Its teacher: {teacher:.1f}.")
    print("Those use wordings that the made-up messages lack. The teacher has most of them built in.")
    print(f"medmatch detect --model {folder} TEXT...")
    detect = Detector(folder)
    print_results([{"text": text, "terms": detect(text)} for text in MESSAGES], "detect")


def train_a_matcher(folder: Path) -> None:
    from examples.tour_data import pairs_of_hpo
    from medmatch.languages import ENGLISH
    from medmatch.training.options import PairOptions
    from medmatch.training.pairs import train_pairs

    if not (folder / "all_results.json").is_file():
        print(f"Training a DA-BiMPM on HPO's names, into {folder}", flush=True)
        options = PairOptions(negatives="hard", model_name_or_path=ENGLISH.encoder)  # `ready` knows all HPO
        train_pairs(options, pairs_of_hpo(PAIRS), output_dir=str(folder), max_steps=700, **BRIEFLY)
    accuracy = 100 * json.loads((folder / "all_results.json").read_bytes())["test_accuracy"]
    print(f"\nAccuracy on the synonyms, siblings and contrasts of held-out terms: {accuracy:.1f}.")
    for flag, match in ((f"--model {folder} ", Matcher(folder)), ("", Matcher())):
        print(f"medmatch match {flag}A B")
        print_results([{"text": a, "text_pair": b, **match(a, b)} for a, b in PAIRS], "match")


def main(folder: Path = Path("runs/demo")) -> None:
    set_up_messages()
    with_no_training()
    teach_a_detector(folder / "slots")
    train_a_matcher(folder / "pairs")
    print("These two models had minutes of training. For real use, teach your own: see docs/training.md.")


if __name__ == "__main__":
    main()
