"""Configuration of the domain-adaptive bilateral multi-perspective matcher."""

from __future__ import annotations

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 3
TASK = "disease-phrase-matching"


class DABiMPMConfig(PreTrainedConfig):
    """Settings of a DA-BiMPM. The defaults are BiMPM's.

    Args:
        encoder_config: A transformer to encode phrases, in place of word vectors and the BiLSTMs.
        vocab_size: Rows of the frozen table from which word vectors are averaged.
        word_size: Its columns.
        character_size: Size of a character's embedding.
        spelling_size: State of the character BiLSTM, in each direction.
        hidden_size: State of the context and aggregation BiLSTMs, in each direction.
        perspectives: Learned weightings for each of the four matching strategies.
        conditioned: Whether the discriminator sees the predicted label as well as the features.
        base_model: The Hub model that gave the word vectors or the encoder. None for a user's own.
        calibration: `scale` and `bias` of the logit, the decision `threshold`, and the `precisions`
            that other thresholds gave, all fitted on validation data.
        dataset_name: The public data set that it was trained on. None for a user's own files.
        fold: The fifth of that data set's concepts that training never saw, and so the one to test on.
        cross: Whether the transformer reads both phrases as one sequence. New in format 2.
        term_vectors: Whether the table holds medmatch's term vectors. A word is then the sum of its pieces,
            and words are also compared without their context. New in format 3.
    """

    model_type = "dabimpm"
    sub_configs = {"encoder_config": AutoConfig}
    _auto_class = "AutoConfig"

    def __init__(
        self,
        encoder_config: PreTrainedConfig | dict[str, Any] | None = None,
        vocab_size: int = 30522,
        word_size: int = 300,
        character_size: int = 20,
        spelling_size: int = 50,
        hidden_size: int = 100,
        perspectives: int = 20,
        dropout: float = 0.1,
        conditioned: bool = False,
        base_model: str | None = None,
        calibration: dict[str, Any] | None = None,
        format_version: int = FORMAT_VERSION,
        dataset_name: str | None = None,
        fold: int | None = None,
        cross: bool = False,
        term_vectors: bool = False,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"This DA-BiMPM has format version {format_version}, and this code reads up to "
                f"{FORMAT_VERSION}. Upgrade medmatch."
            )
        if isinstance(encoder_config, dict):
            encoder_config = AutoConfig.for_model(**encoder_config)
        self.encoder_config: Any = encoder_config
        self.vocab_size = vocab_size
        self.word_size = word_size
        self.character_size = character_size
        self.spelling_size = spelling_size
        self.hidden_size = hidden_size
        self.perspectives = perspectives
        self.dropout = dropout
        self.conditioned = conditioned
        self.base_model = base_model
        self.calibration = calibration or {"scale": 1.0, "bias": 0.0, "threshold": 0.5}
        self.format_version = format_version
        self.dataset_name = dataset_name
        self.fold = fold
        self.cross = cross
        self.term_vectors = term_vectors
        kwargs.setdefault("id2label", {0: "different", 1: "same"})
        super().__init__(**kwargs)
        self.auto_map = {
            "AutoConfig": "configuration_dabimpm.DABiMPMConfig",
            "AutoModel": "modeling_dabimpm.DABiMPMModel",
            "AutoModelForSequenceClassification": "modeling_dabimpm.DABiMPMForPhraseMatching",
        }
        pipeline = "pipeline_dabimpm.PhraseMatchingPipeline"
        self.custom_pipelines = {TASK: {"impl": pipeline, "pt": ["AutoModelForSequenceClassification"]}}

    @property
    def state_size(self) -> int:
        """Size of a context state in one direction. A transformer's state is split in halves."""
        return self.hidden_size if self.encoder_config is None else self.encoder_config.hidden_size // 2
