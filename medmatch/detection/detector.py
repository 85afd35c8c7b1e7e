"""Chooses among the retriever, a TSPMN, and a TSPMN on the retriever's shortlist."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medmatch.calibration import Calibration
from medmatch.detection import voting
from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.linker_folder import SETTINGS_FILE
from medmatch.results import Evidence, Finding, Thresholds
from medmatch.retrieval.retriever import open_retriever
from medmatch.terminology import Term, Terminology, load_terminology
from medmatch.text.inputs import checked_texts, is_one_text
from modeling_tspmn.cues_tspmn import cue_status
from modeling_tspmn.texts_tspmn import Text

LARGEST_READ_WHOLE = 500
SHORTLIST = 32
TEXTS_PER_BLOCK = 256


class Detector:
    """Finds the terms that texts and dialogues express.

    ```python
    detect = Detector()                          # HPO, with no training
    detect = Detector("runs/msl")                # a trained TSPMN and its own vocabulary
    detect = Detector(terms=["fever", "cough"])
    detect("No fever, but I do cough")
    ```

    Args:
        model: A TSPMN; or a sentence encoder or trained linker, which detects by retrieval.
        terms: `hpo`, `icd10cm`, a file, a list or `{slot: [...]}`. By default the model's, else HPO.
        threshold: The least score of a finding, in place of the model's own.
        min_precision: Mark for review the findings that are less sure than this precision needs.
        shortlist: How many retrieved terms a TSPMN decides on; 0 has it read them all. By default
            32, for vocabularies of more than 500 terms.
        retriever: The sentence encoder or trained linker that makes the shortlist.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        terms: Any = None,
        threshold: float | None = None,
        min_precision: float | None = None,
        shortlist: int | None = None,
        retriever: str | Path | None = None,
        device: str | None = None,
    ) -> None:
        if shortlist is not None and shortlist < 0:
            raise InputError(f"Expected --shortlist of 0 or more, got {shortlist}.")
        checkpoint = None if model is None else Checkpoint.open(model)
        self.pipeline, self.shortlist = None, 0
        if checkpoint and checkpoint.kind in ("tspmn", "dabimpm"):
            from medmatch.models.pipelines import slot_filling  # retrieval alone needs no PyTorch

            self.terminology = _vocabulary(Checkpoint.open(checkpoint.name, "tspmn"), terms)
            self.pipeline = slot_filling(checkpoint.name, device)
            calibration = Calibration.from_dict(self.pipeline.model.config.calibration)
            if len(self.terminology) > (shortlist or LARGEST_READ_WHOLE) and shortlist != 0:
                self.shortlist = shortlist or SHORTLIST
                self.retriever = open_retriever(terms or self.terminology, retriever, device)[0]
        else:
            if terms is None and not (checkpoint and (checkpoint.folder / SETTINGS_FILE).is_file()):
                terms = "hpo"
            self.retriever = open_retriever(terms, model or retriever, device)[0]
            self.terminology = self.retriever.terminology
            calibration = Calibration(threshold=voting.default_threshold(len(self.retriever.index.names)))
        self.thresholds = Thresholds.of(calibration, threshold, min_precision)

    def __call__(self, text: Any) -> Any:
        """A text's findings as dictionaries, best first; or a list of those for a list of texts."""
        single = is_one_text(text)
        results = [[f.to_dict() for f in found] for found in self.detect([text] if single else text)]
        return results[0] if single else results

    def with_threshold(self, threshold: float) -> Detector:
        """Return a detector that shares this one's models and has another threshold."""
        other = copy.copy(self)
        other.thresholds = replace(self.thresholds, answer=threshold)
        return other

    def detect(self, texts: Sequence[Text]) -> list[list[Finding]]:
        texts = checked_texts(texts)
        find = self._by_retrieval if self.pipeline is None else self._by_matching
        blocks = [find(texts[n : n + TEXTS_PER_BLOCK]) for n in range(0, len(texts), TEXTS_PER_BLOCK)]
        return [
            [replace(finding, review=self.thresholds.review(finding.score)) for finding in found]
            for block in blocks
            for found in block
        ]

    def _by_matching(self, texts: Sequence[Text]) -> list[list[Finding]]:
        assert self.pipeline is not None
        terms: list[Any]
        if self.shortlist:
            votes = voting.votes_of(self.retriever, texts, voting.NEIGHBOURS)
            lists = (voting.shortlist(own, self.shortlist) for own in votes)
            terms = [[self.terminology[term].to_dict() for term in own] for own in lists]
        else:
            terms = [term.to_dict() for term in self.terminology]
        results = self.pipeline([text or "" for text in texts], terms=terms, threshold=self.thresholds.answer)
        findings = [[Finding(**{**f, "evidence": Evidence(**f["evidence"])}) for f in own] for own in results]
        return list(map(_one_for_each_span, findings)) if self.shortlist else findings

    def _by_retrieval(self, texts: Sequence[Text]) -> list[list[Finding]]:
        results = []
        for text, votes in zip(texts, voting.votes_of(self.retriever, texts), strict=True):
            # Of several mentions of a term the last stands, as it may correct an earlier one.
            last = {vote.hit.term: vote for vote in voting.most_specific(votes, self.thresholds.answer)}
            findings = [self._finding(text, vote) for vote in last.values()]
            results.append(sorted(findings, key=lambda finding: (-finding.score, finding.id)))
        return results

    def _finding(self, text: Text, vote: voting.Vote) -> Finding:
        term, span = self.terminology[vote.hit.term], vote.span
        status = cue_status(text, span.turn, span.start, span.end, vote.hit.name)
        evidence = Evidence(span.start, span.end, span.text, None if isinstance(text, str) else span.turn)
        return Finding(term.id, term.term, term.slot, round(vote.hit.similarity, 4), status, evidence)


def _vocabulary(checkpoint: Checkpoint, terms: Any) -> Terminology:
    if terms is not None:
        return load_terminology(terms)
    if not checkpoint.config.get("terms"):
        raise InputError(f"{checkpoint.name} has no vocabulary of its own. Pass --terms.")
    return Terminology.of_distinct(map(Term.from_dict, checkpoint.config["terms"]))


def _one_for_each_span(findings: list[Finding]) -> list[Finding]:
    """A shortlist is full of near-duplicates. Of those that rest on the same words, keep the best."""
    kept: list[Finding] = []
    for finding in findings:
        own = finding.evidence
        if not any(
            e.turn == own.turn and e.start < own.end and own.start < e.end for e in (k.evidence for k in kept)
        ):
            kept.append(finding)
    return kept
