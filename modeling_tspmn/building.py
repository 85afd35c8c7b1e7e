"""Builds a TSPMN around a pre-trained encoder."""

from __future__ import annotations

from typing import Any, TypeVar

import torch
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from .configuration_tspmn import TSPMNConfig
from .modeling_tspmn import TSPMNForPreTraining, TSPMNForTermMatching
from .processing_tspmn import ADDED_TOKENS, END_OF_TERM

Model = TypeVar("Model", bound=TSPMNForTermMatching)


def load_tokenizer(name_or_path: str) -> Any:
    """The encoder's tokenizer, lower-casing if its vocabulary has no capitals to offer."""
    tokenizer = AutoTokenizer.from_pretrained(name_or_path)
    if tokenizer.tokenize("B") == [tokenizer.unk_token]:  # bert-base-chinese would lose "CT", "B超"
        tokenizer = AutoTokenizer.from_pretrained(name_or_path, do_lower_case=True)
    return tokenizer


def from_encoder(
    model_class: type[Model], name_or_path: str, layers: int | None = None, **settings: Any
) -> tuple[Model, Any]:
    """A model with this encoder's weights and new heads, and its tokenizer.

    Args:
        layers: Keep only so many of the encoder's lowest layers.
        settings: Arguments of `TSPMNConfig`.
    """
    encoder_config = AutoConfig.from_pretrained(name_or_path, dtype=torch.float32)
    if layers is not None:
        if not 0 < layers <= encoder_config.num_hidden_layers:
            raise ValueError(f"Expected 1 to {encoder_config.num_hidden_layers} layers, got {layers}.")
        encoder_config.num_hidden_layers = layers
    config = TSPMNConfig(encoder_config, **settings)
    tokenizer = load_tokenizer(name_or_path)
    tokenizer.add_tokens(ADDED_TOKENS, special_tokens=True)
    config.eot_token_id = tokenizer.convert_tokens_to_ids(END_OF_TERM)
    config.cls_token_id = tokenizer.cls_token_id

    encoder = AutoModel.from_pretrained(name_or_path, config=encoder_config, dtype=torch.float32)
    encoder.resize_token_embeddings(max(len(tokenizer), encoder_config.vocab_size), mean_resizing=False)
    config.encoder_config = encoder.config
    model = model_class(config)
    encoder.pooler = None
    model.tspmn.encoder.load_state_dict(encoder.state_dict())
    # A joint [EOT] stays random: as a copy of [SEP] it never learns to stand for its own term.
    if config.layout == "late":
        with torch.no_grad():
            embeddings: Any = model.get_input_embeddings().weight
            embeddings[config.eot_token_id] = embeddings[tokenizer.sep_token_id]
    if isinstance(model, TSPMNForPreTraining):
        _copy_token_head(model, name_or_path)
    return model, tokenizer


@torch.no_grad()
def _copy_token_head(model: TSPMNForPreTraining, name_or_path: str) -> None:
    """Start from the encoder's own masked-language head, which is new if it was saved with none."""
    source = AutoModelForMaskedLM.from_pretrained(name_or_path, dtype=torch.float32)
    body, decoder = set(source.base_model.modules()), source.get_output_embeddings()
    for module in source.modules():
        if module is decoder:
            model.token_head.decoder.bias[: len(decoder.bias)] = decoder.bias
        elif module not in body and isinstance(module, torch.nn.Linear):
            model.token_head.dense.load_state_dict(module.state_dict())
        elif module not in body and isinstance(module, torch.nn.LayerNorm):
            model.token_head.norm.load_state_dict(module.state_dict())
