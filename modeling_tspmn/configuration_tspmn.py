"""Configuration of the Term Semantics Pre-trained Matching Network."""

from __future__ import annotations

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 4
LAYOUTS = ("late", "joint")
STATUSES = ("present", "absent", "uncertain")
ROBERTA_FAMILY = ("roberta", "xlm-roberta", "camembert")
ENCODERS = ("bert", "distilbert", *ROBERTA_FAMILY)
TASK = "medical-slot-filling"


class TSPMNConfig(PreTrainedConfig):
    """Settings of a TSPMN: its encoder, its layout and the vocabulary it was trained on.

    Args:
        encoder_config: Configuration of a BERT-family encoder, or its dictionary form.
        layout: `joint` reads terms and text as one sequence, as in the paper. `late` encodes them
            apart and lets each term read the text in the upper layers only.
        lower_layers: In `late`, how many layers a term spends alone. Three quarters by default.
        terms_per_sequence: How many terms share one sequence. It changes scores in `joint` only.
        window: Tokens of text in one sequence. Longer texts are read in overlapping windows.
        similarity: In `late`, add the similarity of a term's tokens to the text's to its logit.
        min_similarity: When predicting, terms less similar than this score 0 and skip the upper layers.
        predicts_status: Whether the model has a head for present, absent and uncertain.
        eot_token_id: The token that closes each term.
        cls_token_id: The token that opens it, in a model that has a `word_table`.
        terms: The default vocabulary: `{"id", "term", "slot", "synonyms"}` for each term.
        calibration: `scale` and `bias` of the logit, the decision `threshold`, and the `precisions`
            that other thresholds gave, all fitted on validation data.
        status_head_decides: False if rules did as well on validation data, and so give the status.
        status_reads_evidence: The status head sees the words that support a term, in every window
            that expresses it. In format version 1 it sees only the `[EOT]` of the best window.
        has_context_head: Whether a head that those rules taught stands in for them. New in format 3.
        word_table: The shape of the term vectors that a `late` model carries, if any. Such a model reads a
            term with its description, and its similarity is that of the text's best span. New in format 4.
        span_weights: What that similarity is a sum of: for the term `vectors` and for the `encoder`'s final
            states, the weights of the term's cosines with the span and with the span's clause.
    """

    model_type = "tspmn"
    sub_configs = {"encoder_config": AutoConfig}
    _auto_class = "AutoConfig"

    def __init__(
        self,
        encoder_config: Any = None,
        layout: str = "late",
        lower_layers: int | None = None,
        terms_per_sequence: int = 20,
        window: int | None = None,
        similarity: bool = False,
        min_similarity: float | None = None,
        predicts_status: bool = False,
        classifier_dropout: float = 0.1,
        eot_token_id: int = 0,
        terms: list[dict[str, Any]] | None = None,
        calibration: dict[str, Any] | None = None,
        format_version: int = FORMAT_VERSION,
        status_reads_evidence: bool = False,
        status_head_decides: bool = True,
        has_context_head: bool = False,
        word_table: dict[str, int] | None = None,
        span_weights: dict[str, list[float]] | None = None,
        cls_token_id: int = 0,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {format_version}, and this code reads up to "
                f"{FORMAT_VERSION}. Upgrade medmatch."
            )
        if not isinstance(encoder_config, PreTrainedConfig):
            encoder_config = AutoConfig.for_model(**(encoder_config or {"model_type": "bert"}))
        self.encoder_config: Any = encoder_config
        self.layout = layout
        depth = self.encoder_config.num_hidden_layers
        self.lower_layers = depth * 3 // 4 if lower_layers is None else lower_layers
        self.word_table = word_table
        self.span_weights = span_weights or {}
        self._check_architecture()
        self.terms_per_sequence = terms_per_sequence
        self.window = self.longest_window if window is None else window
        self.similarity = similarity
        self.min_similarity = min_similarity
        self.predicts_status = predicts_status
        self.status_reads_evidence = status_reads_evidence
        self.status_head_decides = status_head_decides
        self.has_context_head = has_context_head
        self.classifier_dropout = classifier_dropout
        self.eot_token_id = eot_token_id
        self.cls_token_id = cls_token_id
        self.terms = terms or []
        self.calibration = calibration or {"scale": 1.0, "bias": 0.0, "threshold": 0.5}
        self.format_version = FORMAT_VERSION  # what saving writes
        kwargs.setdefault("tie_word_embeddings", True)
        super().__init__(**kwargs)
        # Saving lists only the class being saved, but every Auto class must open every checkpoint.
        self.auto_map = {
            "AutoConfig": "configuration_tspmn.TSPMNConfig",
            "AutoModel": "modeling_tspmn.TSPMNModel",
            "AutoModelForSequenceClassification": "modeling_tspmn.TSPMNForTermMatching",
            "AutoModelForPreTraining": "modeling_tspmn.TSPMNForPreTraining",
            "AutoProcessor": "processing_tspmn.TSPMNProcessor",
        }
        self.custom_pipelines = {
            TASK: {"impl": "pipeline_tspmn.SlotFillingPipeline", "pt": ["AutoModelForSequenceClassification"]}
        }

    def _check_architecture(self) -> None:
        kind, depth = self.encoder_config.model_type, self.encoder_config.num_hidden_layers
        if kind not in ENCODERS:
            raise ValueError(f"Expected a BERT-family encoder ({', '.join(ENCODERS)}), got {kind}.")
        if self.layout not in LAYOUTS:
            raise ValueError(f"Expected a layout among {LAYOUTS}, got {self.layout!r}.")
        if self.word_table and self.layout != "late":
            raise ValueError("A TSPMN that carries term vectors has the late layout.")
        if not 0 <= self.lower_layers < depth:
            raise ValueError(f"Expected lower_layers from 0 to {depth - 1}, got {self.lower_layers}.")

    @property
    def uses_status_head(self) -> bool:
        return self.predicts_status and self.status_head_decides

    @property
    def reads_word_statuses(self) -> bool:
        return self.predicts_status and self.status_reads_evidence

    @property
    def first_position(self) -> int:
        """The position of a sequence's first token: RoBERTa's start after its padding index."""
        encoder = self.encoder_config
        return encoder.pad_token_id + 1 if encoder.model_type in ROBERTA_FAMILY else 0

    @property
    def max_positions(self) -> int:
        """How many tokens the encoder has positions for."""
        return self.encoder_config.max_position_embeddings - self.first_position

    @property
    def longest_window(self) -> int:
        """Half of the positions go to the text, so that terms never compete with it for room."""
        return min(256, self.max_positions // 2)

    def get_text_config(self, *args: Any, **kwargs: Any) -> PreTrainedConfig:
        return self.encoder_config
