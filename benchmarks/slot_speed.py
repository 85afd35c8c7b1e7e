"""Texts a second for each layout, export and peer, with MSL's and MedDG's terms, and what exports cost."""

from __future__ import annotations

import argparse
import math
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.harness import Store, parser, peak_gigabytes, percent, print_table, rate
from benchmarks.slots import RUNS, data_of, trained
from medmatch.data.slots import public_texts
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.export.models import export_model
from medmatch.languages import CHINESE
from medmatch.metrics.slot_filling import slot_figures
from medmatch.models.pipelines import slot_filling
from medmatch.training.options import SlotOptions
from medmatch.training.slots import train_slots
from medmatch.training.tspmn import group_size

LATE = {"msl": "msl-late", "meddg": "meddg-short"}
SETTINGS = {
    "late": (),
    "late, int8": ("int8",),
    "late, pruned": ("prune",),
    "late, int8, pruned": ("int8", "prune"),
}

WINDOW = 256  # tokens, so that each text is read whole

Work = dict[str, tuple[list[Any], list[str]]]


def pipeline_rate(
    model: Path, texts: list[Any], terms: list[str], device: str, threshold: float | None = None
) -> float:
    fill = slot_filling(model, device, terms_per_sequence=group_size(len(terms)), window=WINDOW)
    return rate(partial(fill, terms=terms, threshold=threshold), texts, repeats=2)


def joint_rates(flags: argparse.Namespace, work: Work) -> list[float]:
    """After one step, since speed does not depend on what was learnt. It is spared all evidence and cues."""
    folder = flags.runs / "joint-one-step"
    if not (folder / "all_results.json").is_file():
        options, arguments = RUNS["msl-joint"]
        data = data_of(flags, "msl-joint")
        few = replace(data, validation=data.validation[:8], test=[])
        train_slots(SlotOptions(**options), few, output_dir=str(folder), **arguments, max_steps=1)
    return [pipeline_rate(folder, *own, flags.device, threshold=1.0) for own in work.values()]


def exported(flags: argparse.Namespace, name: str, setting: str) -> Path:
    """The folder of a data set's `late` model in this setting, which is made now unless it has been."""
    trained(flags, LATE[name])
    model = flags.runs / LATE[name]
    folder = model.with_name("-".join([model.name, *SETTINGS[setting]]))
    if not (folder / "config.json").is_file():
        texts: list[Any] = [example.text for example in data_of(flags, LATE[name]).validation]
        export_model(model, folder, texts=texts, **dict.fromkeys(SETTINGS[setting], True))
    return folder


def micro_f1(flags: argparse.Namespace, name: str, setting: str) -> float | None:
    """None if the export is refused for straying from the original."""
    if not SETTINGS[setting]:
        return trained(flags, LATE[name])["test_micro_f1"]
    data = data_of(flags, LATE[name])
    try:
        folder = exported(flags, name, setting)
    except InputError as error:
        print(error, file=sys.stderr)
        return None
    found = Detector(folder).detect([example.text for example in data.test])
    indices = [[data.terminology.find(finding.id) for finding in own] for own in found]
    return slot_figures(indices, [example.labels for example in data.test])["micro_f1"]


def cross_encoder_rates(work: Work, device: str) -> list[float]:
    from sentence_transformers import CrossEncoder

    peer = CrossEncoder(CHINESE.encoder, num_labels=1, device=device)

    def detect(terms: list[str], texts: Any) -> Any:
        return peer.predict([(term, text) for text in texts for term in terms], show_progress_bar=False)

    return [rate(partial(detect, terms), texts[::4]) for texts, terms in work.values()]


def floor_rates(work: Work, device: str) -> list[float]:
    tokenizer, model = (
        AutoTokenizer.from_pretrained(CHINESE.encoder),
        AutoModel.from_pretrained(CHINESE.encoder),
    )

    @torch.inference_mode()
    def encode(texts: Any) -> None:
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), 8):
            inputs = tokenizer(ordered[start : start + 8], padding=True, return_tensors="pt")
            model.to(device)(**inputs.to(device)).last_hidden_state.cpu()

    return [rate(encode, texts, 3) for texts, _ in work.values()]


def print_speeds(flags: argparse.Namespace, figures: dict[str, dict[str, float | None]]) -> None:
    work: Work = {}
    for name, count in zip(LATE, flags.texts, strict=True):
        splits, terminology = public_texts(name, str(flags.data / name))
        texts = [example.text for example in splits["test"]]
        work[name] = texts[:: len(texts) // count][:count], [term.term for term in terminology]
    rates, memory = {}, 0.0
    for setting in SETTINGS:
        rates[setting] = [
            math.nan if figure is None else pipeline_rate(exported(flags, n, setting), *work[n], flags.device)
            for n, figure in figures[setting].items()
        ]
        memory = memory or peak_gigabytes()
    rates["joint"] = joint_rates(flags, work)
    rates["CrossEncoder, a pass for each term"] = cross_encoder_rates(work, flags.device)
    rates["the encoder on the text alone"] = floor_rates(work, flags.device)
    rows = [
        [name, *(cell for own, base in zip(row, rates["joint"], strict=True) for cell in (own, own / base))]
        for name, row in rates.items()
    ]
    threads = torch.get_num_threads()
    title = f"Texts a second on {flags.device}, {threads} threads; late peaked at {memory:.2f} GB"
    print_table(title, ["", "MSL", "times joint", "MedDG", "times joint"], rows)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--texts", type=int, nargs=2, default=(32, 12), help="of MSL and of MedDG")
    flags.add_argument("--device", default="cpu")
    flags.add_argument("--accuracy_only", action="store_true")
    given = flags.parse_args()
    store = Store(given.runs, "exports")
    figures = {s: {n: store.get(f"{n} {s}", micro_f1, given, n, s) for n in LATE} for s in SETTINGS}
    rows = [
        [s, *("refused" if f is None else percent(f) for f in own.values())] for s, own in figures.items()
    ]
    print_table("Test micro-F1", ["", *LATE], rows)
    if not given.accuracy_only:
        print_speeds(given, figures)


if __name__ == "__main__":
    main()
