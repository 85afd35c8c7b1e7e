"""Peers with a fixed set of labels, on TSPMN's backbone. Each is fitted, and returns its margins."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn import functional
from transformers import AutoModel, AutoModelForSequenceClassification, set_seed

from benchmarks.harness import train_briefly
from medmatch.languages import CHINESE_ENCODER
from medmatch.metrics.slots import truth_of
from medmatch.retrieval.encoder import pool
from medmatch.training.running import epochs_for
from medmatch.training.slot_data import SlotData
from modeling_tspmn.building import load_tokenizer
from modeling_tspmn.collators import SlotExample

BATCH = 16

Margins = Callable[[Sequence[SlotExample]], np.ndarray]


def _tokenize(tokenizer: Any, examples: Sequence[SlotExample]) -> Any:
    return tokenizer(
        [example.text for example in examples], padding=True, truncation=True, return_tensors="pt"
    )


@torch.no_grad()
def _outputs(
    model: Any, run: Callable[[Any], Any], tokenizer: Any, examples: Sequence[SlotExample]
) -> np.ndarray:
    batches = (
        _tokenize(tokenizer, examples[n : n + 64]).to(model.eval().device)
        for n in range(0, len(examples), 64)
    )
    return torch.cat([run(batch) for batch in batches]).float().cpu().numpy()


def _draws(data: SlotData, steps: int, seed: int) -> list[SlotExample]:
    """As many examples as TSPMN meets."""
    count = steps * BATCH if steps > 0 else len(data.train) * epochs_for(len(data.train), BATCH, 600, 2, 30)
    return random.Random(seed).choices(data.train, k=count)


def classifier(data: SlotData, layers: int, steps: int, seed: int) -> Margins:
    set_seed(seed)
    terms, tokenizer = len(data.terminology), load_tokenizer(CHINESE_ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(
        CHINESE_ENCODER, num_hidden_layers=layers, num_labels=terms, problem_type="multi_label_classification"
    )
    torch.nn.init.constant_(
        model.classifier.bias, -3.0
    )  # or its first steps go to learning that terms are rare

    def collate(examples: Sequence[SlotExample]) -> dict[str, Any]:
        return {**_tokenize(tokenizer, examples), "labels": torch.tensor(truth_of(examples, terms)).float()}

    train_briefly(model, collate, _draws(data, steps, seed), 1e-4, BATCH)
    return lambda examples: _outputs(model, lambda batch: model(**batch).logits, tokenizer, examples)


class _Contrastive(torch.nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(CHINESE_ENCODER, num_hidden_layers=layers)

    def embed(self, inputs: Any) -> torch.Tensor:
        return pool(self.encoder(**inputs)[0], inputs["attention_mask"], first_token=False)

    def forward(self, labels: torch.Tensor, **inputs: Any) -> tuple[torch.Tensor]:
        first, second = self.embed(inputs).chunk(2)
        return (functional.mse_loss(functional.cosine_similarity(first, second), labels),)


def setfit(data: SlotData, layers: int, steps: int, seed: int) -> Margins:
    """SetFit's method (Tunstall et al., 2022): cosine loss on pairs, then a logistic head for each term."""
    set_seed(seed)
    rng, model, tokenizer = random.Random(seed), _Contrastive(layers), load_tokenizer(CHINESE_ENCODER)

    def partner(example: SlotExample, same: bool) -> SlotExample:
        fitting = [other for other in data.train if set(other.labels).isdisjoint(example.labels) != same]
        return rng.choice(fitting or [example])

    def collate(examples: Sequence[SlotExample]) -> dict[str, Any]:
        same = [n % 2 == 0 for n in range(len(examples))]
        both = [*examples, *map(partner, examples, same)]
        return {**_tokenize(tokenizer, both), "labels": torch.tensor(same).float()}

    train_briefly(model, collate, _draws(data, steps, seed), 2e-5, BATCH)
    vectors = _outputs(model.encoder, model.embed, tokenizer, data.train)
    heads = [
        LogisticRegression(max_iter=300).fit(vectors, column) if 0 < column.sum() < len(column) else None
        for column in truth_of(data.train, len(data.terminology)).T
    ]

    def margins(examples: Sequence[SlotExample]) -> np.ndarray:
        own = _outputs(model.encoder, model.embed, tokenizer, examples)
        return np.stack([h.decision_function(own) if h else np.full(len(own), -np.inf) for h in heads], 1)

    return margins
