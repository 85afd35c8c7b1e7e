"""Trains term vectors, and saves them with the concepts that they know."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from transformers import set_seed

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_folder
from medmatch.languages import CHINESE, ENGLISH
from medmatch.models.kinds import files_of
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training import running
from medmatch.training.options import VectorOptions
from medmatch.training.vectors.model import TableOfTokens, VectorTrainer
from medmatch.training.vectors.quizzes import KINDS, QuizCollator, Quizzes
from medmatch.training.vectors.readings import readings_of
from medmatch.training.vectors.sources import Sources, gather
from medmatch.training.vectors.vocabulary import build_tokenizer, tokens_of
from medmatch.vectors.known import KnownConcepts
from medmatch.vectors.table import TermVectors, unit

KINDS_OF_NOTHING = 192


def train_vectors(options: VectorOptions, **arguments: Any) -> dict[str, float]:
    """Train and save term vectors, and return the mean loss with the sizes of what they learnt from.

    Args:
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    args = running.training_arguments(
        arguments,
        per_device_train_batch_size=sum(KINDS.values()),
        max_steps=2000,
        learning_rate=3e-3,
        warmup_steps=0.02,
        weight_decay=1.0,
        max_grad_norm=0.0,
        save_steps=0.34,
    )
    if args.max_steps < 1:
        raise InputError(f"Expected --max_steps of 1 or more, got {args.max_steps}: quizzes have no epochs.")
    sources = gather(options.corpus_dir, options.knowledge_dir, options.corpus_share, options.hold_out_teams)
    english, chinese = (SentenceEncoder(name) for name in (options.english_encoder, options.chinese_encoder))
    general = [word for word in sorted(english.tokenizer.get_vocab()) if _is_a_word(word)]
    tokenizer = build_tokenizer(sources.texts(), general)
    tokens = tokens_of(tokenizer)
    set_seed(args.seed)
    torch.set_flush_denormal(True)  # the moments of rare rows decay into numbers that are slow to multiply
    table = TableOfTokens(tokens, readings_of(tokens, english, chinese), options.size)
    count = args.max_steps * args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    trainer = VectorTrainer(table, args, QuizCollator(tokenizer), Quizzes(sources, count, args.seed))
    running.train(trainer, options, arguments, sources)
    if args.should_save:
        with torch.no_grad():
            vectors = TermVectors.rounded(tokenizer, table.cpu().rows(torch.arange(len(tokens))).numpy())
        folder = Path(str(args.output_dir))
        with atomic_folder(folder, files_of(folder)) as staging:
            vectors.write(staging)
            known_concepts(vectors, sources).write(staging)
            (staging / "README.md").write_bytes((files("model_cards") / "vectors.md").read_bytes())
        running.push_if_asked(folder, arguments)
    trainer.accelerator.wait_for_everyone()
    return {
        "train_loss": trainer.state.log_history[-1]["train_loss"],
        "tokens": len(tokens),
        "concepts": len(sources.concepts),
        "descriptions": sum(len(concept.descriptions) for concept in sources.concepts),
        "teams": len(sources.teams),
    }


def _is_a_word(token: str) -> bool:
    return token.isalpha() and any(all(map(one.script.match, token)) for one in (ENGLISH, CHINESE))


def known_concepts(vectors: TermVectors, sources: Sources) -> KnownConcepts:
    everyday = [concept for concept in sources.concepts if concept.is_everyday]
    means = np.stack([vectors(concept.names + concept.descriptions).mean(0) for concept in everyday])
    nothing = vectors(["", *dict.fromkeys(sources.nothing + sources.medicines)])
    kinds = KMeans(min(KINDS_OF_NOTHING, len(nothing)), random_state=0).fit(nothing).cluster_centers_
    return KnownConcepts([concept.names[0] for concept in everyday], unit(means), unit(kinds))
