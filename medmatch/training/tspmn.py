"""The TSPMN that a training run starts from: new around an encoder, or an earlier checkpoint."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from medmatch import ready_slots
from medmatch.errors import InputError
from medmatch.languages import Language
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BLEND, TEACHER
from medmatch.models.ready import is_ready
from medmatch.terminology import Term
from medmatch.training.options import EncoderOptions
from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.building import Model, from_encoder
from modeling_tspmn.configuration_tspmn import ENCODERS, LAYOUTS
from modeling_tspmn.texts_tspmn import Text

SHORTEST_WINDOW, SHORTEST_FITTED_WINDOW = 8, 40  # tokens: room for a few words; for a sentence and its cue
TEXTS_MEASURED = 5000  # enough to tell the length that 99% of the texts keep within
LONGEST_GROUP = 20  # terms, as in the paper


def starting_checkpoint(options: EncoderOptions, language: Language, to_fine_tune: bool = True) -> Checkpoint:
    """The one that `options` name, or else the language's encoder.

    Fine-tuning starts from the ready TSPMN if that is built on this encoder, in the shape that is asked for.
    """
    name = options.model_name_or_path
    fits = options.layout != "joint" and options.num_layers is None and options.similarity is not False
    is_default = (
        not name and to_fine_tune and fits and ready_slots.settings()["base_model"] == language.encoder
    )
    if is_ready(name) or is_default:
        return ready_slots.cached_checkpoint()
    return Checkpoint.open(name or language.encoder)


def starting_model(
    model_class: type[Model],
    checkpoint: Checkpoint,
    options: EncoderOptions,
    texts: Sequence[Text],
    **settings: Any,
) -> tuple[Model, TSPMNProcessor]:
    """The model and its processor. `texts` decide the window."""
    if options.layout not in (None, *LAYOUTS):
        raise InputError(f"Expected --layout {' or '.join(LAYOUTS)}, got {options.layout!r}.")
    settings["has_context_head"] = False  # it is taught last, on the embeddings that training leaves
    chosen = {name: getattr(options, name) for name in ("layout", "similarity", "terms_per_sequence")}
    settings |= {name: value for name, value in chosen.items() if value is not None}
    if checkpoint.kind == "tspmn":
        if options.num_layers is not None:
            raise InputError("--num_layers cuts down a plain encoder, not a TSPMN checkpoint.")
        if checkpoint.config.get("word_table") and options.layout == "joint":
            raise InputError("A TSPMN with term vectors is late. For joint, start from a plain encoder.")
        model, tokenizer = checkpoint.load(model_class, **settings), checkpoint.tokenizer()
    else:
        settings.setdefault("similarity", settings.get("layout") != "joint")
        _check_encoder(checkpoint, options.num_layers)
        model, tokenizer = from_encoder(model_class, str(checkpoint.folder), options.num_layers, **settings)
        # A local path would say where the user keeps their files, in every pushed copy.
        model.config.encoder_config.name_or_path = checkpoint.hub_name or ""
    config = model.config
    for key in (TEACHER, BLEND):  # which were true of the weights before this training
        vars(config).pop(key, None)
    longest = config.longest_window
    config.window = options.window or _fitting_window(texts, tokenizer, longest)
    if not SHORTEST_WINDOW <= config.window <= longest:
        raise InputError(f"Expected --window from {SHORTEST_WINDOW} to {longest}, got {config.window}.")
    if config.terms_per_sequence < 1:
        raise InputError(f"Expected --terms_per_sequence of 1 or more, got {config.terms_per_sequence}.")
    frozen = options.frozen_layers
    if frozen is None:
        frozen = config.encoder_config.num_hidden_layers // (2 if config.word_table else 3)
    if frozen:
        model.tspmn.freeze(frozen)
    return model, TSPMNProcessor.from_config(tokenizer, config)


def matching_model(
    checkpoint: Checkpoint,
    options: EncoderOptions,
    texts: Sequence[Text],
    terms: Iterable[Term],
    **settings: Any,
) -> tuple[TSPMNForTermMatching, TSPMNProcessor]:
    """The model to fine-tune on this vocabulary. It keeps no verdict or pruning of an earlier checkpoint."""
    vocabulary = [term.to_dict() for term in terms]
    settings |= {"terms": vocabulary, "terms_per_sequence": group_size(len(vocabulary))}
    settings |= {"status_reads_evidence": True, "status_head_decides": True, "min_similarity": None}
    return starting_model(TSPMNForTermMatching, checkpoint, options, texts, **settings)


def _check_encoder(checkpoint: Checkpoint, num_layers: int | None) -> None:
    """Refuse an encoder that a TSPMN cannot be built around, or whose files do not load."""
    model_type = checkpoint.config["model_type"]
    if model_type not in ENCODERS:
        raise InputError(
            f"{checkpoint.name}: Expected a BERT-family encoder ({', '.join(ENCODERS)}), got {model_type}."
        )
    checkpoint.tokenizer()
    depth = checkpoint.transformer().config.num_hidden_layers
    if num_layers is not None and not 0 < num_layers <= depth:
        raise InputError(f"Expected --num_layers from 1 to {depth}, got {num_layers}.")


def _fitting_window(texts: Sequence[Text], tokenizer: Any, longest: int) -> int:
    """Long texts are best read in pieces of the length that the model was trained on."""
    split = TSPMNProcessor(tokenizer, window=longest).split(texts[:TEXTS_MEASURED])
    lengths = sorted(len(window.ids) + 2 for windows in split for window in windows)  # with [CLS] and [SEP]
    usual = lengths[len(lengths) * 99 // 100] if lengths else 0
    return min(longest, max(SHORTEST_FITTED_WINDOW, usual))


def group_size(terms: int) -> int:
    """Groups of equal size: 15 and 14 for 29 terms, 20 for 155, as in the paper."""
    return math.ceil(terms / math.ceil(terms / LONGEST_GROUP))
