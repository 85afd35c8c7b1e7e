"""Trains the ready DA-BiMPM: terminologies are the source domain, and people's phrases the target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from transformers import set_seed

from medmatch.data.pairs import public_positives, split_fold, with_negatives
from medmatch.errors import InputError
from medmatch.files.atomic import atomic_folder
from medmatch.lexicon.disease_names import DiseaseNames
from medmatch.models.kinds import files_of
from medmatch.training import running
from medmatch.training.options import ReadyPairOptions
from medmatch.training.pairs import calibrated_figures
from medmatch.training.ready_pairs.checkpoint import new_model, pack
from medmatch.training.ready_pairs.drawing import MOST_WORDS, Drawer, words_in
from medmatch.training.vectors.sources import gather, names_of_diseases
from medmatch.vectors.table import shipped_vectors
from modeling_dabimpm.losses_dabimpm import SOURCE, TARGET
from modeling_dabimpm.negatives import Negatives, Pair, Synonyms
from modeling_dabimpm.sampling import Feed, PairCollator, PairStream
from modeling_dabimpm.trainer import Adaptation, PhraseMatchingTrainer

# The open sets whose terms allow it, with their folders. AskAPatient's posts are for non-commercial use.
OPEN_SETS = {"ncbi_disease": "ncbi_disease", "mimic_titles": "mimic3_demo"}
MOST_OF_AN_OPEN_SET = 3000  # matches
NAMES, DESCRIPTIONS, UNLABELLED = 11, 4, 1  # shares of a batch
SHARES = NAMES + DESCRIPTIONS + UNLABELLED
STEPS, BATCH, VALIDATED = 1200, 128, 2000
# Under the paper's, which halves the cost of a step. Words are also compared directly, and need less of them.
SETTINGS = {"character_size": 16, "spelling_size": 16, "hidden_size": 64, "perspectives": 10}


@dataclass(frozen=True)
class Domains:
    """`names` are the source; `descriptions` and `unlabelled` the target. `validation` has other concepts."""

    names: list[Pair]
    descriptions: list[Pair]
    unlabelled: list[Pair]
    validation: list[Pair]

    @classmethod
    def draw(cls, options: ReadyPairOptions, count: int, seed: int) -> Domains:
        """Draw enough that a run of `count` pairs meets each about once."""
        unlabelled = _open_pairs(options.data_dir, Random(seed))
        drawer = Drawer(gather(options.corpus_dir, options.knowledge_dir).concepts, shipped_vectors())
        rng = Random(seed)
        validation = drawer.names(VALIDATED, rng, True) + drawer.descriptions(VALIDATED // 2, rng, True)
        names = drawer.names(count * NAMES // SHARES, rng)
        return cls(names, drawer.descriptions(count * DESCRIPTIONS // SHARES, rng), unlabelled, validation)

    def feeds(self) -> list[Feed]:
        """The open sets' labels are left to the verifier, which must meet pairs that are new to the model."""
        feeds = _dealt(self.names, NAMES, SOURCE) + _dealt(self.descriptions, DESCRIPTIONS, TARGET)
        return [*feeds, Feed(self.unlabelled or self.descriptions, TARGET, labelled=False)]


def _dealt(pairs: Sequence[Pair], shares: int, domain: int) -> list[Feed]:
    size = len(pairs) // shares
    if not size:
        raise InputError("The corpus has too few descriptions. Pass medmatch's own folder as --corpus_dir.")
    return [Feed(pairs[share * size : (share + 1) * size], domain) for share in range(shares)]


def _open_pairs(data_dir: str | None, rng: Random) -> list[Pair]:
    pairs = []
    for name, folder in OPEN_SETS.items() if data_dir else ():
        train = split_fold(public_positives(name, str(Path(str(data_dir), folder))), 0)[0]
        some = rng.sample(train, min(len(train), MOST_OF_AN_OPEN_SET))
        pairs += with_negatives(some, Negatives(train, Synonyms(train)), "mixed")
    return [pair for pair in pairs if words_in(pair) <= MOST_WORDS]  # longer ones would pad every batch


def fit(
    options: ReadyPairOptions, arguments: Mapping[str, Any], domains: Domains | None = None
) -> PhraseMatchingTrainer:
    args = running.training_arguments(
        arguments,
        max_steps=STEPS,
        per_device_train_batch_size=BATCH,
        learning_rate=3e-3,
        warmup_steps=0.03,
        max_grad_norm=5.0,
        save_steps=0.2,
    )
    if args.max_steps < 1:
        raise InputError(f"Expected --max_steps of 1 or more, got {args.max_steps}: pairs are drawn afresh.")
    count = args.max_steps * args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    domains = domains or Domains.draw(options, count, args.seed)
    set_seed(args.seed)
    # The moments of rare characters decay into numbers that are slow to multiply.
    torch.set_flush_denormal(True)
    model, tokenizer = new_model(**SETTINGS)
    weight = options.adaptation_weight
    trainer = PhraseMatchingTrainer(
        model,
        args,
        PairCollator(tokenizer),
        PairStream(domains.feeds(), count, args.seed, words_in),
        domains.validation,
        processing_class=tokenizer,
        adaptation=Adaptation("adversarial" if weight else None, weight, ramp=True),
        measure=lambda pairs, margins: calibrated_figures(model, pairs, margins),
    )
    running.train(trainer, options, arguments)
    return trainer


def train_ready_pairs(options: ReadyPairOptions, **arguments: Any) -> dict[str, float]:
    """Train the model, save the files that the package ships, and return its validation figures.

    Args:
        arguments: `output_dir` and any other `TrainingArguments`.
    """
    trainer = fit(options, arguments)
    results = running.restore_calibration(trainer)
    if trainer.args.should_save:
        folder = Path(str(trainer.args.output_dir))
        with atomic_folder(folder, files_of(folder)) as staging:
            pack(trainer.accelerator.unwrap_model(trainer.model), staging)
            if options.knowledge_dir:
                DiseaseNames.of(names_of_diseases(options.knowledge_dir)).write(staging)
    trainer.accelerator.wait_for_everyone()
    return results
