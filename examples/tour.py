"""What `make demo` runs: the defaults, the ready models, and then a few steps of pre-training."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from medmatch import Detector, Linker, Matcher, cli
from medmatch.cli.display import print_results
from medmatch.cli.share import READY_WRITERS
from medmatch.models.kinds import files_of

TRANSCRIPT = """\
Doctor: Any fever or chills?
Patient: No, but I get out of breath on the stairs.
Doctor: Anything in the family?
Patient: My father had a stroke."""
CATEGORIES = Path(__file__).with_name("categories.csv")
DESCRIBED = [
    "I lie awake until dawn, the room spins when I stand, and I have nearly run out of my tablets.",
    "I toss and turn until dawn, and I'm down to my last two tablets.",
]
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
TERMS = ["headache", "vomiting", "cough"]
ONE_PROCESS = "--num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no"
BRIEFLY = "--max_steps 16 --per_device_train_batch_size 16 --logging_steps 4 --save_strategy no"


def with_no_training() -> None:
    print(
        f"\nProblems that are described, against a team's own categories: --terms {CATEGORIES.name}",
        flush=True,
    )
    detect = Detector(terms=CATEGORIES)
    print_results([{"text": text, "terms": detect(text)} for text in DESCRIBED], "detect")
    detect = Detector()
    for title, text in (("A transcript", TRANSCRIPT), ("A Chinese message", CHINESE)):
        print(f"\n{title}, against HPO: medmatch detect TEXT\n\n{text}", flush=True)
        print_results([{"text": "", "terms": detect(text)}], "detect")
    print("Phrases: medmatch link --terms hpo TEXT...", flush=True)
    link = Linker("hpo")
    print_results([{"text": phrase, **link(phrase)} for phrase in PHRASES], "link")


def with_the_ready_models(folder: Path) -> None:
    from transformers import pipeline

    print(f"\nThe ready TSPMN reads what is doubtful: --model ready --terms {CATEGORIES.name}", flush=True)
    detect = Detector("ready", CATEGORIES)
    print_results([{"text": text, "terms": detect(text)} for text in MESSAGES], "detect")
    print("Do two phrases mean the same? medmatch match A B", flush=True)
    match = Matcher()
    print_results([{"text": a, "text_pair": b, **match(a, b)} for a, b in PAIRS], "match")
    for kind in READY_WRITERS:
        print(f"medmatch ready {kind} --output {folder / kind}", flush=True)
        if not files_of(folder / kind):
            cli.main(["ready", kind, "--output", str(folder / kind)])
    print(f"\nAn ordinary checkpoint, in transformers' pipeline: fill({MESSAGES[0]!r}, terms={TERMS})")
    fill = pipeline("medical-slot-filling", model=str(folder / "slots"), trust_remote_code=True)
    for found in fill(MESSAGES[0], terms=TERMS):
        print(f"  {found['term']}, {found['status']}, {found['score']:.2f}: {found['evidence']['text']}")


def pretrain_briefly(folder: Path) -> None:
    script = Path(__file__).with_name("run_pretrain.py")
    flags = ["--output_dir", str(folder), *BRIEFLY.split()]
    print(f"\nPre-training with CTD and MMTM: accelerate launch examples/{script.name}", *flags, flush=True)
    subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *ONE_PROCESS.split(), script, *flags], check=True
    )
    print("That only shows the recipe at work. docs/ready.md has the command that made the ready TSPMN.")


def main(folder: Path = Path("runs/demo")) -> None:
    cli.set_up_messages()
    with_no_training()
    with_the_ready_models(folder)
    pretrain_briefly(folder / "pretrained")


if __name__ == "__main__":
    main()
