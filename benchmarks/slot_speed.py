"""Texts a second for each layout, export and peer, on the same texts, with MSL's and MedDG's terms.

Speed does not depend on what a model has learnt, so the MSL models serve for both vocabularies.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.harness import parser, peak_gigabytes, print_table, rate
from benchmarks.slots import trained
from medmatch.export.models import export_model
from medmatch.languages import CHINESE_ENCODER
from medmatch.pipelines import slot_filling
from medmatch.training.slot_data import public_texts
from medmatch.training.tspmn import group_size

Work = dict[str, tuple[list[Any], list[str]]]


def pipeline_rates(model: Any, work: Work, device: str, repeats: int) -> list[float]:
    fill, rates = slot_filling(model, device), []
    for texts, terms in work.values():
        fill.scorer.processor.terms_per_sequence = group_size(len(terms))
        fill.scorer.processor.window = fill.model.config.longest_window
        rates.append(rate(partial(fill, terms=terms), texts, repeats))
    return rates


def cross_encoder_rates(work: Work, device: str) -> list[float]:
    from sentence_transformers import CrossEncoder

    peer = CrossEncoder(CHINESE_ENCODER, num_labels=1, device=device)

    def detect(terms: list[str], texts: Any) -> Any:
        return peer.predict([(term, text) for text in texts for term in terms], show_progress_bar=False)

    return [rate(partial(detect, terms), texts) for texts, terms in work.values()]


def floor_rates(work: Work, device: str) -> list[float]:
    tokenizer, model = (
        AutoTokenizer.from_pretrained(CHINESE_ENCODER),
        AutoModel.from_pretrained(CHINESE_ENCODER),
    )

    @torch.inference_mode()
    def encode(texts: Any) -> None:
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), 8):
            inputs = tokenizer(ordered[start : start + 8], padding=True, return_tensors="pt")
            model.to(device)(**inputs.to(device)).last_hidden_state.cpu()

    return [rate(encode, texts, 3) for texts, _ in work.values()]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--texts", type=int, nargs=2, default=(32, 12), help="of MSL and of MedDG")
    flags.add_argument("--device", default="cpu")
    given = flags.parse_args()
    work: Work = {}
    for name, count in zip(("msl", "meddg"), given.texts, strict=True):
        splits, terminology = public_texts(name, str(given.data / name))
        texts = [example.text for example in splits["test"]]
        work[name] = texts[:: len(texts) // count][:count], [term.term for term in terminology]
    late, joint, int8 = (given.runs / name for name in ("msl-late", "msl-joint", "msl-late-int8"))
    for run in (late, joint):
        trained(given, run.name)
    rates = {"late": pipeline_rates(late, work, given.device, 3)}
    memory = peak_gigabytes()
    rates["joint"] = pipeline_rates(joint, work, given.device, 2)
    if not int8.is_dir():
        export_model(late, int8, int8=True)
    rates["late, ONNX int8"] = pipeline_rates(int8, work, "cpu", 3)
    rates["CrossEncoder, a pass for each term"] = cross_encoder_rates(work, given.device)
    rates["the encoder on the text alone"] = floor_rates(work, given.device)
    rows = [
        [name, *(cell for own, base in zip(row, rates["joint"], strict=True) for cell in (own, own / base))]
        for name, row in rates.items()
    ]
    title = (
        f"Texts a second on {given.device}, {torch.get_num_threads()} threads; late peaked at {memory:.2f} GB"
    )
    print_table(title, ["", "MSL", "times joint", "MedDG", "times joint"], rows)


if __name__ == "__main__":
    main()
