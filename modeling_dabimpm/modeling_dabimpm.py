"""DA-BiMPM: do these two disease phrases mean the same?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .configuration_dabimpm import DABiMPMConfig
from .encoders_dabimpm import BiLSTM, encoder_of
from .losses_dabimpm import domain_loss, matching_loss, mean_discrepancy, objective, reverse_gradient
from .matching_dabimpm import STRATEGIES, Matcher, PhraseStates
from .sharing_dabimpm import push_whole
from .words_dabimpm import WordComparison

if TYPE_CHECKING:
    # transformers copies every file named in an import here, so no saved model lacks its pipeline.
    from .pipeline_dabimpm import PhraseMatchingPipeline  # noqa: F401


@dataclass
class DABiMPMOutput(ModelOutput):
    """`last_hidden_state` is `[phrases, length, size]`; `features`, the paper's F, is by pair."""

    last_hidden_state: Tensor | None = None
    features: Tensor | None = None


@dataclass
class PhraseMatchingOutput(ModelOutput):
    """`logits` are `[pairs, 2]`, different then same. `losses` holds what is worth logging."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    features: Tensor | None = None
    losses: dict[str, Tensor] | None = None


class Classifier(nn.Module):
    """The predictor, and the discriminator. `trained` travels with the weights that it vouches for."""

    trained: Tensor

    def __init__(self, input_size: int, config: DABiMPMConfig) -> None:
        super().__init__()
        self.dense = nn.Linear(input_size, 2 * config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)
        self.output = nn.Linear(2 * config.hidden_size, 2)
        self.register_buffer("trained", torch.zeros(()))

    def hidden(self, features: Tensor) -> Tensor:
        return torch.tanh(self.dense(features))

    def forward(self, features: Tensor) -> Tensor:
        return self.output(self.dropout(self.hidden(features)))


class DABiMPMPreTrainedModel(PreTrainedModel):
    config: DABiMPMConfig
    config_class = DABiMPMConfig
    base_model_prefix = "bimpm"
    _supports_sdpa = True
    _keys_to_ignore_on_load_unexpected = [r"(predictor|discriminator)\."]

    def push_to_hub(self, repo_id: str, private: bool = True, token: str | None = None, **commit: Any) -> Any:
        """Upload weights, code, pipeline, tokenizer and card, privately unless asked otherwise."""
        return push_whole(self, repo_id, private, token, **commit)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, Matcher):
            initialization.normal_(module.weights)
        elif isinstance(module, Classifier):
            initialization.zeros_(module.trained)
        elif isinstance(module, nn.Embedding):
            initialization.normal_(module.weight)
        elif isinstance(module, nn.Linear):
            initialization.xavier_uniform_(module.weight)
            initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)


class DABiMPMModel(DABiMPMPreTrainedModel):
    """Encoder, matcher and aggregation. Its inputs come from `DABiMPMTokenizer`."""

    _auto_class = "AutoModel"

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__(config)
        self.encoder: Any = encoder_of(config)
        self.matcher = Matcher(config.state_size, config.perspectives)
        self.words = WordComparison(config) if config.term_vectors else None
        size = 2 * STRATEGIES * config.perspectives + (self.words.size if self.words else 0)
        self.aggregation = BiLSTM(size, config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)
        self.post_init()

    def compare(self, p: PhraseStates, q: PhraseStates) -> Tensor:
        """Return the paper's F, `[pairs, 4 * hidden]`.

        A cross-encoder trains on either order of the phrases, and predicts from the mean of both.
        """
        if not self.config.cross:
            return self._aggregate(p, q)
        swapped = torch.zeros_like(p.mask[:, 0])
        if self.training:
            return self._read(p, q, swapped.bernoulli_(0.5))
        return (self._read(p, q, swapped) + self._read(p, q, ~swapped)) / 2

    def _read(self, p: PhraseStates, q: PhraseStates, swapped: Tensor) -> Tensor:
        p, q, summary = self.encoder.read(p, q, swapped)
        return self._aggregate(p, q) + summary.repeat(1, 2)

    def _aggregate(self, p: PhraseStates, q: PhraseStates) -> Tensor:
        """Equations 4 and 5: the four ending states."""
        for_p, for_q = self._match(p, q)
        end_p, end_q = self.aggregation(for_p, p.mask).final, self.aggregation(for_q, q.mask).final
        return torch.cat([end_p[0], end_p[1], end_q[0], end_q[1]], dim=1)

    def _match(self, p: PhraseStates, q: PhraseStates) -> list[Tensor]:
        if self.words is None:
            return list(map(self.dropout, self.matcher(p, q)))
        matched = map(self.dropout, self.matcher(self.words.context_of(p), self.words.context_of(q)))
        compared = self.words(p, q), self.words(q, p)
        return [torch.cat(both, dim=2) for both in zip(matched, compared, strict=True)]

    def forward(self, input_ids: Tensor, pairs: Tensor | None = None, **words: Tensor) -> DABiMPMOutput:
        """
        Args:
            input_ids: `[phrases, length]`: token ids, or rows of `piece_ids` and `character_ids`.
            pairs: `[pairs, 2]` rows of `input_ids`.
        """
        if (input_ids[:, 0] < 0).any():
            raise ValueError("Expected input_ids padded on the right, as DABiMPMTokenizer gives them.")
        phrases = self.encoder(input_ids, **words)
        states = phrases.states[..., : self.config.state_size].permute(1, 2, 0, 3).flatten(2)
        if pairs is None:
            return DABiMPMOutput(states)
        return DABiMPMOutput(states, self.compare(phrases.select(pairs[:, 0]), phrases.select(pairs[:, 1])))


class DABiMPMForPhraseMatching(DABiMPMPreTrainedModel):
    """BiMPM with its predictor, and the domain discriminator that training may set against it."""

    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: DABiMPMConfig) -> None:
        super().__init__(config)
        size = 4 * config.hidden_size
        self.bimpm = DABiMPMModel(config)
        self.predictor = Classifier(size, config)
        self.discriminator = Classifier(size * (2 if config.conditioned else 1), config)
        self.post_init()

    def predict(self, features: Tensor) -> Tensor:
        """The mean of both orders of the phrases, so that swapping them changes nothing."""
        first, second = features.chunk(2, dim=1)
        return (self.predictor(features) + self.predictor(torch.cat([second, first], dim=1))) / 2

    def discriminate(self, features: Tensor, logits: Tensor) -> Tensor:
        features = reverse_gradient(features)
        if self.config.conditioned:  # Long et al. (2018): one copy of the features for each label
            features = (logits.detach().softmax(1)[:, :, None] * features[:, None]).flatten(1)
        return self.discriminator(features)

    def forward(
        self,
        input_ids: Tensor,
        pairs: Tensor,
        labels: Tensor | None = None,
        domains: Tensor | None = None,
        adaptation: str | None = None,
        adaptation_weight: float = 0.5,
        **words: Any,
    ) -> PhraseMatchingOutput:
        """
        Args:
            labels: 1 for the same, 0 for different, -100 for an unlabelled pair.
            domains: 0 for the source, 1 for the target.
            adaptation: `adversarial`, `mmd` or None.
            adaptation_weight: Equation 8's lambda, or the weight of the MMD.
        """
        features = self.bimpm(input_ids, pairs, **words).features
        logits = self.predict(features)
        if labels is None:
            return PhraseMatchingOutput(logits=logits, features=features)
        if self.training:
            self.predictor.trained.fill_(1)
        loss = matching_loss(logits, labels)
        losses = {"matching": loss}
        if adaptation == "adversarial" and domains is not None:
            domain = domain_loss(self.discriminate(features, logits), domains)
            losses |= {"domain": domain, "joint": objective(loss, domain, adaptation_weight)}
            loss = loss + adaptation_weight * domain
        elif adaptation == "mmd" and domains is not None:
            losses["mmd"] = mean_discrepancy(self.predictor.hidden(features), domains)
            loss = loss + adaptation_weight * losses["mmd"]
        return PhraseMatchingOutput(loss, logits, features, losses)
