"""Peers with a fixed set of labels, on TSPMN's backbone. Each is fitted, and returns its margins."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import logit
from transformers import AutoModel, AutoModelForSequenceClassification, set_seed

from benchmarks.harness import train_briefly
from medmatch.languages import CHINESE
from medmatch.metrics.slots import truth_of
from medmatch.training.slot_data import SlotData
from medmatch.training.slots import BATCH
from modeling_tspmn.building import load_tokenizer
from modeling_tspmn.collators import SlotExample

Margins = Callable[[Sequence[SlotExample]], np.ndarray]


def _tokenize(tokenizer: Any, examples: Sequence[SlotExample]) -> Any:
    return tokenizer(
        [example.text for example in examples], padding=True, truncation=True, return_tensors="pt"
    )


def classifier(data: SlotData, layers: int, steps: int, seed: int) -> Margins:
    set_seed(seed)
    terms, tokenizer = len(data.terminology), load_tokenizer(CHINESE.encoder)
    model = AutoModelForSequenceClassification.from_pretrained(
        CHINESE.encoder, num_hidden_layers=layers, num_labels=terms, problem_type="multi_label_classification"
    )
    # Or its first steps would go to learning that terms are rare.
    torch.nn.init.constant_(model.classifier.bias, -3.0)

    def collate(examples: Sequence[SlotExample]) -> dict[str, Any]:
        return {**_tokenize(tokenizer, examples), "labels": torch.tensor(truth_of(examples, terms)).float()}

    @torch.no_grad()
    def margins(examples: Sequence[SlotExample]) -> np.ndarray:
        order = np.argsort([len(example.text) for example in examples])
        parts = ([examples[n] for n in part] for part in np.array_split(order, len(order) // BATCH + 1))
        logits = torch.cat([model(**_tokenize(tokenizer, part).to(model.device)).logits for part in parts])
        return logits.cpu().numpy()[order.argsort()]

    train_briefly(model, collate, random.Random(seed).choices(data.train, k=steps * BATCH), 1e-4, BATCH)
    model.eval()
    return margins


def setfit(
    data: SlotData, layers: int | None, steps: int, seed: int, encoder: str = CHINESE.encoder
) -> Margins:
    """The SetFit library, with a logistic head for each term."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    labels = truth_of(data.train, len(data.terminology)).astype(int).tolist()
    rows = Dataset.from_dict({"text": [example.text for example in data.train], "label": labels})
    with tempfile.TemporaryDirectory() as folder:
        depth = {"num_hidden_layers": layers} if layers else {}
        AutoModel.from_pretrained(encoder, **depth).save_pretrained(folder)
        load_tokenizer(encoder).save_pretrained(folder)
        model = SetFitModel.from_pretrained(folder, multi_target_strategy="one-vs-rest")
        # A step takes pairs, so half the batch is as many texts as the others get.
        settings = {"batch_size": BATCH // 2, "max_steps": steps, "num_iterations": 20, "seed": seed}
        args = TrainingArguments(output_dir=folder, save_strategy="no", report_to="none", **settings)
        Trainer(model, args, rows).train()
    return lambda examples: logit(model.predict_proba([example.text for example in examples], as_numpy=True))
