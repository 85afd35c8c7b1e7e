"""Trains a sentence encoder to bring names of one term together, and to part those of two."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import Trainer

from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.ngrams import spelling
from medmatch.retrieval.pooling import Pooling
from medmatch.retrieval.retriever import Retriever

SHARPNESS = 25.0  # turns a cosine into a logit; sentence-transformers' own loss has 20
MINED, NGRAM_WEIGHT = 5, 0.3  # a negative is one of so many hits, retrieved as an untrained linker does
LENGTH_GROUPS = 6  # on one CPU, rows go through in groups of like length, so that little work is padding

Name = tuple[str, int]  # with its term's position
Triplet = tuple[Name, Name, Name]  # an anchor, another name of its term, and a hard negative


def mine_triplets(
    anchors: Sequence[Name], names: Sequence[Sequence[str]], retriever: Retriever, rng: random.Random
) -> list[Triplet]:
    """A negative is among the terms that the untrained retriever likes best for the anchor."""
    triplets = []
    retrieved = retriever([name for name, _ in anchors], MINED, NGRAM_WEIGHT)
    for (anchor, term), hits in zip(anchors, retrieved, strict=True):
        own = {spelling(name) for name in names[term]}
        wrong = [hit for hit in hits if hit.term != term and spelling(hit.name) not in own]
        others = [name for name in names[term] if name != anchor] or [anchor]
        positive = others[0] if rng.random() < 0.5 else rng.choice(others)
        # An anchor as its own negative is masked by the loss, like any name of its term.
        negative = (hit.name, hit.term) if wrong and (hit := rng.choice(wrong)) else (anchor, term)
        triplets.append(((anchor, term), (positive, term), negative))
    return triplets


def contrastive_loss(anchors: Tensor, candidates: Tensor, terms: Tensor) -> Tensor:
    """Each anchor must pick candidate of its own number. Others of the same term are no rivals."""
    count = len(anchors)
    logits = SHARPNESS * functional.normalize(anchors, dim=1) @ functional.normalize(candidates, dim=1).T
    targets = torch.arange(count, device=logits.device)
    same = (terms[:count, None] == terms).index_put((targets, targets), terms.new_zeros((), dtype=torch.bool))
    return functional.cross_entropy(logits.masked_fill(same, -torch.inf), targets)


@dataclass(frozen=True)
class TripletCollator:
    encoder: SentenceEncoder

    def __call__(self, triplets: Sequence[Triplet]) -> dict[str, Tensor]:
        """Anchors, then positives, then negatives. `owners` gives the name of each row of tokens."""
        names = [triplet[place] for place in range(3) for triplet in triplets]
        pieces = self.encoder.tokenize([name for name, _ in names])
        rows = sorted(((row, n) for n, own in enumerate(pieces) for row in own), key=lambda r: len(r[0]))
        ids, mask = self.encoder.pad([row for row, _ in rows])
        return {
            "input_ids": torch.from_numpy(ids),
            "attention_mask": torch.from_numpy(mask),
            "owners": torch.tensor([owner for _, owner in rows]),
            "terms": torch.tensor([term for _, term in names[len(triplets) :]]),
        }


class ContrastiveTrainer(Trainer):
    loss_is_scaled_for_ga = False

    def __init__(self, *args: Any, pooling: Pooling, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model_accepts_loss_kwargs = False
        self.pooling = pooling.to(self.args.device)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        groups = LENGTH_GROUPS if self.args.use_cpu and self.args.world_size == 1 else 1
        pooled = []
        for ids, mask in zip(
            inputs["input_ids"].chunk(groups), inputs["attention_mask"].chunk(groups), strict=True
        ):
            width = int(mask.sum(1).max())
            states = model(input_ids=ids[:, :width], attention_mask=mask[:, :width])[0]
            pooled.append(self.pooling(states, mask[:, :width]))
        rows, count = torch.cat(pooled).float(), len(inputs["terms"]) // 2
        vectors = rows.new_zeros(3 * count, rows.shape[1]).index_add(0, inputs["owners"], rows)
        return contrastive_loss(vectors[:count], vectors[count:], inputs["terms"])
