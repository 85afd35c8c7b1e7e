"""The `medical-slot-filling` pipeline."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from transformers import Pipeline

from .configuration_tspmn import STATUSES
from .context_tspmn import statuses_at
from .evidence_tspmn import evidence_of
from .processing_tspmn import TSPMNProcessor
from .scoring_tspmn import Scorer, Scores
from .texts_tspmn import Place, Term, Text, is_dialogue, vocabulary_of

PAIRS_PER_BLOCK, TEXTS_PER_BLOCK = 2_000_000, 1024  # they bound memory, and change no score


class SlotFillingPipeline(Pipeline):
    """Finds the terms that texts express.

    ```python
    fill = pipeline("medical-slot-filling", model=path, trust_remote_code=True)
    fill("my head is pounding")                       # the checkpoint's own vocabulary
    fill(texts, terms=["headache", "nausea"])         # or {"Symptom": [...], "Medicine": [...]}
    fill(texts, terms=[["headache"], ["cough", "flu"]])  # each text has its own
    ```

    A text is a string or a list of `{"role", "content"}` turns. Its result is a list of
    `{"id", "term", "slot", "score", "status", "evidence"}`, best first. The status comes from the
    model's context head, else from its status head, and is None if it has neither. `threshold=0`
    returns every term.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False
    _load_video_processor = False

    def __init__(
        self, model: Any, tokenizer: Any, run: Callable[..., Any] | None = None, **kwargs: Any
    ) -> None:
        """`run` takes the place of the model's forward pass, as an exported graph does."""
        # Among several processes, as under `accelerate launch`, Pipeline leaves the model where it is.
        device = kwargs.get("device")
        is_accelerator = isinstance(device, int) and device >= 0 and torch.accelerator.is_available()
        if (is_accelerator or isinstance(device, str | torch.device)) and not hasattr(model, "hf_device_map"):
            model.to(device)
        super().__init__(model, tokenizer, **kwargs)
        self.scorer = Scorer(self.model, TSPMNProcessor.from_config(tokenizer, model.config), run)
        self._whole_texts = TSPMNProcessor(tokenizer, window=sys.maxsize)

    def push_to_hub(self, repo_id: str, **settings: Any) -> Any:
        return self.model.push_to_hub(repo_id, **settings)

    def _sanitize_parameters(self, **parameters: Any) -> tuple[Any, Any, Any]:
        if unknown := set(parameters) - {"terms", "threshold"}:
            raise TypeError(f"Expected terms, threshold or batch_size, got {sorted(unknown)}.")
        return {name: value for name, value in parameters.items() if value is not None}, {}, {}

    def __call__(self, inputs: Any, batch_size: int | None = None, **parameters: Any) -> Any:
        parameters = {**self._preprocess_params, **self._sanitize_parameters(**parameters)[0]}
        single = isinstance(inputs, str) or is_dialogue(inputs)
        texts = [inputs] if single else list(inputs)
        vocabularies = self._vocabularies(parameters.get("terms"), len(texts))
        threshold = parameters.get("threshold", self.model.config.calibration["threshold"])
        widest = max([1, *map(len, vocabularies)])
        step = max(1, min(TEXTS_PER_BLOCK, PAIRS_PER_BLOCK // widest))
        results = []
        for start in range(0, len(texts), step):
            block = self.preprocess(texts[start : start + step], vocabularies[start : start + step])
            scored = self._forward(block, threshold, batch_size or self._batch_size)
            results += self.postprocess(scored, threshold)
        return results[0] if single else results

    def _vocabularies(self, terms: Any, texts: int) -> list[list[Term]]:
        if terms is None:
            terms = self.model.config.terms
        if not isinstance(terms, str | Mapping):
            terms = list(terms)
            if terms and all(isinstance(own, list | tuple) for own in terms):
                if len(terms) != texts:
                    raise ValueError(f"Expected {texts} lists of terms, one a text, got {len(terms)}.")
                return [vocabulary_of(own) for own in terms]
        if not (vocabulary := vocabulary_of(terms)):
            raise ValueError("The vocabulary is empty. Pass terms=[...] with at least one term.")
        return [vocabulary] * texts

    def preprocess(self, texts: list[Text], vocabularies: list[list[Term]]) -> dict[str, Any]:
        distinct = {id(vocabulary): vocabulary for vocabulary in vocabularies}
        encoded = {
            key: self.scorer.processor.encode_names(vocabulary) for key, vocabulary in distinct.items()
        }
        terms = [encoded[id(vocabulary)] for vocabulary in vocabularies]
        return {"texts": texts, "vocabularies": vocabularies, "terms": terms}

    def _forward(self, block: dict[str, Any], threshold: float, batch_size: int | None) -> dict[str, Any]:
        calibration = self.model.config.calibration
        logit = torch.logit(torch.tensor(float(threshold) - 1e-6).clamp(0, 1)).item()
        margin = (logit - calibration["bias"]) / calibration["scale"]
        return {**block, "scores": self.scorer(block["texts"], block["terms"], margin, batch_size)}

    def postprocess(self, block: dict[str, Any], threshold: float) -> list[list[dict[str, Any]]]:
        rows = zip(block["texts"], block["vocabularies"], block["scores"], strict=True)
        return [self._found(text, terms, scores, threshold) for text, terms, scores in rows]

    def statuses(self, text: Text, places: list[Place]) -> list[str]:
        """What the context head says of the words at each turn, start and end of a text."""
        ((whole,),) = self._whole_texts.split([text])
        return statuses_at(self.model, whole, places)

    def _found(self, text: Text, terms: list[Term], scores: Scores, threshold: float) -> list[dict[str, Any]]:
        config = self.model.config
        logits = config.calibration["scale"] * scores.margins.astype(float) + config.calibration["bias"]
        probabilities = np.exp(-np.logaddexp(0, -logits))
        found, places = [], []
        for index, place in scores.places.items():
            if probabilities[index] >= threshold:
                term = {name: terms[index][name] for name in ("id", "term", "slot")}
                status = STATUSES[scores.status(index)] if config.predicts_status else None
                score, evidence = float(probabilities[index]), evidence_of(text, place)
                found.append({**term, "score": score, "status": status, "evidence": evidence})
                places.append((place[0], evidence["start"], evidence["end"]))
        if found and config.has_context_head:
            for entry, status in zip(found, self.statuses(text, places), strict=True):
                entry["status"] = status
        return sorted(found, key=lambda entry: (-entry["score"], str(entry["id"])))
