"""The `disease-phrase-matching` pipeline."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from transformers import Pipeline

from .scoring_dabimpm import Compare, Encode, PairScorer
from .tokenization_dabimpm import words_of


def pair_of(item: Any) -> tuple[str, str]:
    phrases = (item.get("text"), item.get("text_pair")) if isinstance(item, Mapping) else item
    if not isinstance(phrases, list | tuple) or [isinstance(p, str) for p in phrases] != [True] * 2:
        raise TypeError('Expected {"text": a string, "text_pair": a string}, or a list of those.')
    return phrases[0], phrases[1]


def evident_score(pair: tuple[str, str]) -> float | None:
    """An empty phrase matches nothing, and a phrase matches itself. Other pairs need the model."""
    first, second = map(words_of, pair)
    if not (first and second):
        return 0.0
    return 1.0 if first == second else None


class PhraseMatchingPipeline(Pipeline):
    """Says whether two phrases mean the same.

    ```python
    same = pipeline("disease-phrase-matching", model=path, trust_remote_code=True)
    same({"text": "latent syphilis", "text_pair": "late syphilis"})  # {"match": ..., "score": ...}
    ```
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False
    _load_video_processor = False

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        encode: Encode | None = None,
        compare: Compare | None = None,
        **kwargs: Any,
    ) -> None:
        """`encode` and `compare` take the place of the model's own, as exported graphs do."""
        # Among several processes, as under `accelerate launch`, Pipeline leaves the model where it is.
        device = kwargs.get("device")
        is_accelerator = isinstance(device, int) and device >= 0 and torch.accelerator.is_available()
        if (is_accelerator or isinstance(device, str | torch.device)) and not hasattr(model, "hf_device_map"):
            model.to(device)
        super().__init__(model, tokenizer, **kwargs)
        self.scorer = PairScorer(self.model, tokenizer, encode, compare)

    def push_to_hub(self, repo_id: str, **settings: Any) -> Any:
        return self.model.push_to_hub(repo_id, **settings)

    def _sanitize_parameters(self, threshold: float | None = None) -> tuple[Any, Any, Any]:
        return {}, {}, {} if threshold is None else {"threshold": threshold}

    def __call__(self, inputs: Any, batch_size: int | None = None, threshold: float | None = None) -> Any:
        single = isinstance(inputs, Mapping | str)
        scores = self._forward(self.preprocess([inputs] if single else inputs), batch_size)
        settings = {**self._postprocess_params, **self._sanitize_parameters(threshold)[2]}
        results = self.postprocess(scores, **settings)
        return results[0] if single else results

    def preprocess(self, items: Any) -> list[tuple[str, str]]:
        return [pair_of(item) for item in items]

    def _forward(self, pairs: list[tuple[str, str]], batch_size: int | None) -> list[float]:
        scores: dict[tuple[str, str], Any] = {pair: evident_score(pair) for pair in pairs}
        open_pairs = [pair for pair, score in scores.items() if score is None]
        margins = torch.tensor(self.scorer(open_pairs, batch_size or self._batch_size), dtype=torch.float64)
        calibration = self.model.config.calibration
        probabilities = torch.sigmoid(calibration["scale"] * margins + calibration["bias"])
        scores.update(zip(open_pairs, probabilities.tolist(), strict=True))
        return [scores[pair] for pair in pairs]

    def postprocess(self, scores: list[float], threshold: float | None = None) -> list[dict[str, Any]]:
        if threshold is None:
            threshold = self.model.config.calibration["threshold"]
        return [{"match": score >= threshold, "score": score} for score in scores]
