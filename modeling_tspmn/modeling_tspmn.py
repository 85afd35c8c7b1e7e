"""TSPMN (Hu et al., ICASSP 2023): which of these terms does this text express?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .configuration_tspmn import STATUSES, TSPMNConfig
from .context_tspmn import ContextHead
from .late_tspmn import PairLayout, align, read_text
from .layers_tspmn import Packing, TextStates, blocks_of, embed, layers_of
from .losses_tspmn import IGNORED, labelled_loss, matching_loss, pretraining_loss
from .sharing_tspmn import push_whole
from .spans_tspmn import Spans, best_spans
from .status_tspmn import WordStatusHead, mean_of_windows
from .words_tspmn import WordTable

if TYPE_CHECKING:
    # transformers copies every file named in an import here, so no saved model lacks its pipeline.
    from .pipeline_tspmn import SlotFillingPipeline  # noqa: F401

# Chosen, not fitted. Stored weights were trained with them, so they are part of the format.
TERM_POSITIONS = 32  # the encoder's last ones, which a `late` term takes so as to share none with the text
SIMILARITY_WEIGHT = 10.0  # turns a cosine into a logit
PRUNED_LOGIT = -1e4  # a score of 0 that fp16 can hold


@dataclass
class TSPMNOutput(ModelOutput):
    """
    Args:
        last_hidden_state: `[windows, length, hidden]`, when the model is given no terms.
        term_states: `[pairs, hidden]`, the `[EOT]` state of each (window, term) pair.
        token_states: `[tokens, hidden]`, the states that `read_mask` asked for.
        similarity: `[pairs]`, how close a term's tokens come to words of the text (`late` only).
        support: `[pairs, length]`, how close each token of the sequence comes to the term.
        text_states: `[rows, length, hidden]` as they enter the last layer, if a status head reads them.
        rows: `[pairs]`, the row of `input_ids` that each pair reads.
    """

    last_hidden_state: Tensor | None = None
    term_states: Tensor | None = None
    token_states: Tensor | None = None
    similarity: Tensor | None = None
    support: Tensor | None = None
    text_states: Tensor | None = None
    rows: Tensor | None = None


@dataclass
class TermMatchingOutput(ModelOutput):
    """`logits` are `[pairs, 2]`, false then true. `losses` holds the parts of `loss` by name."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    status_logits: Tensor | None = None
    support: Tensor | None = None
    losses: dict[str, Tensor] | None = None


def best_windows(logits: Tensor, pair_index: Tensor) -> Tensor:
    """For each (text, term) numbered in `pair_index`, the row of the window that matches best."""
    order = (logits[:, 1] - logits[:, 0]).argsort(descending=True, stable=True)
    order = order[pair_index[order].argsort(stable=True)]
    counts = pair_index.bincount()
    return order[counts.cumsum(0) - counts]


class TermHead(nn.Module):
    """Equation 3's feed-forward network. `trained` travels with the weights that it vouches for."""

    trained: Tensor

    def __init__(self, config: TSPMNConfig, classes: int) -> None:
        super().__init__()
        hidden = config.encoder_config.hidden_size
        self.dropout = nn.Dropout(config.classifier_dropout)
        self.dense = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, classes)
        self.register_buffer("trained", torch.zeros(()))

    def forward(self, states: Tensor) -> Tensor:
        return self.output(torch.tanh(self.dense(self.dropout(states))))


class TSPMNPreTrainedModel(PreTrainedModel):
    config: TSPMNConfig
    config_class = TSPMNConfig
    base_model_prefix = "tspmn"
    _supports_sdpa = True
    _keys_to_ignore_on_load_unexpected = [r"(matching|status|context|token)_head\."]

    def push_to_hub(self, repo_id: str, private: bool = True, token: str | None = None, **commit: Any) -> Any:
        """Upload weights, code, pipeline, tokenizer and card, privately unless asked otherwise."""
        return push_whole(self, repo_id, private, token, **commit)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, TermHead):
            initialization.zeros_(module.trained)


class TSPMNModel(TSPMNPreTrainedModel):
    """Equation 2: the encoder, giving one state for each (window, term) pair.

    Its inputs come from `TSPMNProcessor`. Given a tokenizer's output alone, it is a plain encoder.
    """

    _auto_class = "AutoModel"

    def __init__(self, config: TSPMNConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config, dtype=config.dtype)
        self.encoder.pooler = None
        self.word_table = WordTable(**config.word_table) if config.word_table else None
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def freeze(self, layers: int) -> None:
        """Keep the embeddings and the lowest `layers` layers out of training."""
        for module in [self.encoder.embeddings, *blocks_of(self.encoder)[:layers]]:
            module.requires_grad_(False)

    def _embed(self, ids: Tensor, mask: Tensor, segments: Tensor, start: int = 0) -> Tensor:
        rows, columns = mask.nonzero(as_tuple=True)
        places = mask.long().cumsum(1)[rows, columns] - 1  # padding takes no position
        # The tail of a very long term shares the last position, rather than being cut off.
        positions = (places + start).clamp(max=self.config.max_positions - 1)
        positions = positions + self.config.first_position
        return embed(self.encoder, ids[rows, columns], positions, segments[rows, columns])

    def encode_terms(self, term_ids: Tensor, term_mask: Tensor) -> Tensor:
        """The lower layers of `late` terms, which no text affects: `[tokens, hidden]`."""
        if self.word_table is not None:
            return self._encode_as_texts(term_ids, term_mask, self.word_table)
        start = max(self.config.max_positions - TERM_POSITIONS, self.config.longest_window)
        states = self._embed(term_ids, term_mask, torch.ones_like(term_ids), start)
        packing = Packing(term_mask.sum(1))
        for layer in layers_of(self.encoder)[: self.config.lower_layers]:
            states = layer(states, packing)
        return states

    def _encode_as_texts(self, term_ids: Tensor, term_mask: Tensor, table: WordTable) -> Tensor:
        """Read terms as a sentence encoder would: each token's lower state, final state and word vector."""
        ids = functional.pad(term_ids, (1, 0), value=self.config.cls_token_id)
        mask = functional.pad(term_mask, (1, 0), value=1)
        states, packing = self._embed(ids, mask, torch.zeros_like(ids)), Packing(mask.sum(1))
        terms = TextStates(layers_of(self.encoder), self.config.lower_layers, states, packing)
        own = Packing(term_mask.sum(1))
        final = terms.final_states(functional.pad(term_mask, (1, 0))[:, : packing.mask.shape[1]])
        vectors = own.pack(table(term_ids)[:, : own.mask.shape[1]])
        return torch.cat([own.pack(terms.lower_states[:, 1:]), final, vectors.to(final.dtype)], dim=1)

    def _align_spans(
        self, ids: Tensor, words: Tensor, text: TextStates, terms: Tensor, pairing: PairLayout
    ) -> tuple[Tensor, Tensor]:
        """`terms` are the final states and word vectors of the distinct terms' tokens."""
        table, hidden = self.word_table, self.config.encoder_config.hidden_size
        assert table is not None
        sums = (pairing.terms.pad(terms) * pairing.terms.mask[:, :, None]).sum(1)
        views = [
            (text.padded_final_states(), sums[:, :hidden], self.config.span_weights["encoder"]),
            (table(ids), sums[:, hidden:], self.config.span_weights["vectors"]),
        ]
        return best_spans(Spans(words, table.starts(ids), table.ends_a_clause(ids)), views, pairing)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        word_mask: Tensor | None = None,
        term_ids: Tensor | None = None,
        term_mask: Tensor | None = None,
        lower_term_states: Tensor | None = None,
        candidates: Tensor | None = None,
        windows: Tensor | None = None,
        read_mask: Tensor | None = None,
        **kwargs: Any,
    ) -> TSPMNOutput:
        """
        Args:
            input_ids: `[rows, length]`, padded on either side: windows of text (`late`) or whole
                sequences of terms and text (`joint`).
            word_mask: Which of `input_ids` are the text's own tokens.
            term_ids: `late`: `[terms, length]`, the batch's distinct terms, each ending in `[EOT]`.
            lower_term_states: `late`: the result of `encode_terms`, in place of `term_ids`.
            candidates: `late`: `[sequences, n]` rows of `term_ids`, padded with -1.
            windows: `late`: `[sequences]` the row of `input_ids` that these candidates read.
            read_mask: Tokens of `input_ids` whose final states are wanted too.
        """
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        segments = torch.zeros_like(input_ids) if token_type_ids is None else token_type_ids
        words = (mask if word_mask is None else word_mask).bool()
        embedded, packing = self._embed(input_ids, mask, segments), Packing(mask.sum(1), mask)
        text = TextStates(layers_of(self.encoder), self.config.lower_layers, embedded, packing)
        token_states = None if read_mask is None else text.final_states(read_mask)
        for_status = text.last_inputs() if self.config.reads_word_statuses else None
        if candidates is not None and windows is not None and term_mask is not None:
            if lower_term_states is None:
                assert term_ids is not None, "late needs term_ids or lower_term_states"
                lower_term_states = self.encode_terms(term_ids, term_mask)
            pairing = PairLayout(candidates, windows, Packing(term_mask.sum(1)))
            if self.word_table is None:
                similarity, support = align(lower_term_states, text.lower_states, words, pairing)
            else:
                hidden = self.config.encoder_config.hidden_size
                lower_term_states, alone = lower_term_states[:, :hidden], lower_term_states[:, hidden:]
                similarity, support = self._align_spans(input_ids, words, text, alone, pairing)
            term_states = self._read_text(text, lower_term_states, pairing, similarity)
            rows = windows[pairing.pairs.mask.nonzero()[:, 0]]
            return TSPMNOutput(None, term_states, token_states, similarity, support, for_status, rows)
        ends = input_ids == self.config.eot_token_id
        if self.config.layout == "joint" and ends.any():
            support = _joint_support(text.lower_states, ends, words)
            rows = ends.nonzero()[:, 0]
            return TSPMNOutput(None, text.final_states(ends), token_states, None, support, for_status, rows)
        if token_states is not None:
            return TSPMNOutput(token_states=token_states)
        return TSPMNOutput(text.padded_final_states() * packing.mask[..., None])

    def _read_text(self, text: TextStates, terms: Tensor, pairing: PairLayout, similarity: Tensor) -> Tensor:
        """Each pair's `[EOT]` state. A pruned pair gets a neighbour's, which the head then overrules."""
        if self.training or self.config.min_similarity is None:
            return read_text(text.upper, text.memories, terms, pairing)
        # The best pair is always read, so that the batch is never empty.
        kept = similarity >= similarity.max().clamp(max=self.config.min_similarity)
        states = read_text(text.upper, text.memories, terms, pairing.only(kept))
        return states[(kept.long().cumsum(0) - 1).clamp(min=0)]


def _joint_support(states: Tensor, ends: Tensor, words: Tensor) -> Tensor:
    """The cosine of each term's last token with every word of its sequence: `[pairs, length]`."""
    states = functional.normalize(states.detach(), dim=-1)
    rows, columns = ends.nonzero(as_tuple=True)
    cosines = (states @ states.transpose(1, 2))[rows, columns - 1]
    return cosines.masked_fill(~words[rows, : states.shape[1]], -1.0)


class TSPMNForTermMatching(TSPMNPreTrainedModel):
    """TSPMN with the head that says whether, and with which status, each term is expressed."""

    _auto_class = "AutoModelForSequenceClassification"
    _keep_in_fp32_modules_strict = ["context_head"]  # not every device has an LSTM in half precision

    def __init__(self, config: TSPMNConfig) -> None:
        super().__init__(config)
        self.tspmn = TSPMNModel(config)
        self._add_heads(config)
        self.post_init()

    def _add_heads(self, config: TSPMNConfig) -> None:
        self.matching_head = TermHead(config, classes=2)
        self.status_head = TermHead(config, len(STATUSES)) if config.predicts_status else None
        hidden = config.encoder_config.hidden_size
        self.word_status_head = WordStatusHead(hidden) if config.reads_word_statuses else None
        self.context_head = ContextHead(hidden) if config.has_context_head else None

    def _match(self, encoded: Any, labels: Tensor | None) -> Tensor:
        if encoded.term_states is None:
            raise ValueError("Expected texts and terms from TSPMNProcessor, got no terms.")
        if self.training and labels is not None:
            self.matching_head.trained.fill_(1)
        logits = self.matching_head(encoded.term_states)
        if self.config.similarity and encoded.similarity is not None:
            prior = SIMILARITY_WEIGHT * (encoded.similarity - 1)
            if not self.training and self.config.min_similarity is not None:
                prior = prior.masked_fill(encoded.similarity < self.config.min_similarity, PRUNED_LOGIT)
            logits = logits + torch.stack([torch.zeros_like(prior), prior], dim=1)
        return logits

    def _status(self, encoded: Any, logits: Tensor, pair_index: Tensor | None, words: Any) -> Tensor | None:
        if self.status_head is None:
            return None
        if self.word_status_head is None:
            rows = slice(None) if pair_index is None else best_windows(logits.detach(), pair_index)
            return self.status_head(encoded.term_states[rows])
        if words is None:
            raise ValueError("Expected word_mask from TSPMNProcessor, which the status head needs.")
        words = words[:, : encoded.text_states.shape[1]].bool()
        by_words = self.word_status_head(encoded.text_states, words, encoded.support, encoded.rows)
        by_window = self.status_head(encoded.term_states) + by_words
        return by_window if pair_index is None else mean_of_windows(by_window, logits, pair_index)

    def forward(
        self,
        input_ids: Tensor,
        pair_index: Tensor | None = None,
        labels: Tensor | None = None,
        status_labels: Tensor | None = None,
        **inputs: Any,
    ) -> TermMatchingOutput:
        """
        Args:
            pair_index: The (text, term) that each (window, term) belongs to. With it, a text's
                windows are merged by keeping the best; without it, each has its own row.
            labels: For each row of the result, the probability that the term is expressed.
            status_labels: For each row, an index into `STATUSES`, or -100.
            inputs: See `TSPMNModel.forward`.
        """
        encoded = self.tspmn(input_ids, **inputs)
        logits, support = self._match(encoded, labels), encoded.support
        status_logits = self._status(encoded, logits, pair_index, inputs.get("word_mask"))
        if pair_index is not None:
            best = best_windows(logits.detach(), pair_index)
            logits, support = logits[best], support[best]
        if labels is None:
            return TermMatchingOutput(logits=logits, status_logits=status_logits, support=support)
        losses = {"matching": matching_loss(logits, labels)}
        loss = _with_status(losses["matching"], losses, status_logits, status_labels)
        return TermMatchingOutput(loss, logits, status_logits, support, losses)


def _with_status(
    loss: Tensor, parts: dict[str, Tensor], logits: Tensor | None, labels: Tensor | None
) -> Tensor:
    """Add any loss of statuses to `loss`, and to its `parts`. A status counts as much as one match does."""
    if logits is None or labels is None:
        return loss
    parts["status"] = labelled_loss(logits, labels)
    return loss + parts["status"] * (labels != IGNORED).float().mean()


class TokenHead(nn.Module):
    """Predicts a masked token, as BERT's masked-language head does."""

    def __init__(self, encoder_config: Any) -> None:
        super().__init__()
        hidden = encoder_config.hidden_size
        self.dense = nn.Linear(hidden, hidden)
        self.norm = nn.LayerNorm(hidden, eps=1e-12)
        self.decoder = nn.Linear(hidden, encoder_config.vocab_size)

    def forward(self, states: Tensor) -> Tensor:
        return self.decoder(self.norm(functional.gelu(self.dense(states))))


class TSPMNForPreTraining(TSPMNForTermMatching):
    """TSPMN with both pre-training heads. The matching head carries over into fine-tuning."""

    _auto_class = "AutoModelForPreTraining"
    _tied_weights_keys = {"token_head.decoder.weight": "tspmn.encoder.embeddings.word_embeddings.weight"}

    def _add_heads(self, config: TSPMNConfig) -> None:
        super()._add_heads(config)
        self.token_head = TokenHead(config.encoder_config)

    def get_output_embeddings(self) -> nn.Linear:
        return self.token_head.decoder

    def set_output_embeddings(self, new_embeddings: nn.Linear) -> None:
        self.token_head.decoder = new_embeddings

    def forward(  # type: ignore[override]
        self,
        input_ids: Tensor,
        token_labels: Tensor,
        labels: Tensor | None = None,
        ctd_weight: float = 0.9,
        status_labels: Tensor | None = None,
        **inputs: Any,
    ) -> TermMatchingOutput:
        """
        Args:
            token_labels: Like `input_ids`: the original token where it was masked, else -100.
            labels: For each term, whether it belongs to the text (CTD). Without them and without
                terms, this is plain masked-language modelling.
            ctd_weight: Equation 6's lambda.
            status_labels: For each term, an index into `STATUSES`, or -100.
        """
        masked = token_labels != IGNORED
        encoded = self.tspmn(input_ids, read_mask=masked, **inputs)
        tokens = labelled_loss(self.token_head(encoded.token_states), token_labels[masked])
        if labels is None:
            return TermMatchingOutput(loss=tokens, losses={"mlm": tokens})
        logits = self._match(encoded, labels)
        losses = {"ctd": matching_loss(logits, labels), "mmtm": tokens}
        loss = pretraining_loss(losses["ctd"], tokens, ctd_weight)
        if status_labels is not None:
            status_logits = self._status(encoded, logits, None, inputs.get("word_mask"))
            loss = _with_status(loss, losses, status_logits, status_labels)
        return TermMatchingOutput(loss=loss, logits=logits, losses=losses)
