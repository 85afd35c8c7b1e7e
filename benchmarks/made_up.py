"""Writes what `benchmarks.scale` searches: distinct names, phrases near them, and a tiny encoder."""

from __future__ import annotations

import argparse
import random
import re
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import BertConfig, BertModel

from medmatch.languages import ENGLISH
from medmatch.models.checkpoints import Checkpoint
from medmatch.terminology import load_terminology

HIDDEN_SIZE = 32
VECTOR_SIZE = 384  # the default encoder's, so that the index is as large and as slow as a real one


def distinct_names(count: int, rng: random.Random) -> list[str]:
    """Return names of two to six words, each word as common as it is in HPO."""
    text = " ".join(" ".join(term.names) for term in load_terminology("hpo"))
    words = re.findall("[a-z]+", text.lower())
    names: dict[str, None] = {}
    while len(names) < count:
        names[" ".join(rng.choices(words, k=rng.randint(2, 6)))] = None
    return list(names)


def save_encoder(folder: Path) -> None:
    """One layer of random weights over the default encoder's tokens."""
    tokenizer = Checkpoint.open(ENGLISH.encoder).tokenizer()
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=HIDDEN_SIZE,
        intermediate_size=HIDDEN_SIZE,
        num_hidden_layers=1,
        num_attention_heads=1,
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder / "transformer")
    tokenizer.save_pretrained(folder / "transformer")
    layers = [
        modules.Transformer(str(folder / "transformer")),
        modules.Pooling(HIDDEN_SIZE),
        modules.Dense(HIDDEN_SIZE, VECTOR_SIZE),
    ]
    SentenceTransformer(modules=layers, device="cpu").save(str(folder / "encoder"), create_model_card=False)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("folder", type=Path)
    flags.add_argument("names", type=int)
    flags.add_argument("phrases", type=int)
    given = flags.parse_args()
    save_encoder(given.folder)
    rng = random.Random(0)
    names = distinct_names(given.names, rng)
    rows = (f"T{number},{name}\n" for number, name in enumerate(names))
    (given.folder / "terms.csv").write_text("id,term\n" + "".join(rows))
    misspelt = (name[:-2] + name[-1] for name in rng.sample(names, given.phrases))
    (given.folder / "phrases.txt").write_text("\n".join(misspelt))


if __name__ == "__main__":
    main()
