"""Lets a TSPMN's status head decide only if it beat the context rules on validation data."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from medmatch.detection.detector import Detector
from medmatch.detection.mentions import Proposal
from medmatch.metrics.slots import status_figures
from medmatch.text.document import Document
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample


def judge_status_head(folder: Path, validation: Sequence[SlotExample]) -> dict[str, float]:
    """Record the verdict in the saved model's config, and return both macro-F1s."""
    examples = [example for example in validation if example.statuses]
    figures = _status_f1s(Detector(folder), examples) if examples else {}
    path = folder / "config.json"
    config = json.loads(path.read_bytes())
    config["status_head_decides"] = bool(figures) and figures["by_head"] > figures["by_rules"]
    path.write_text(json.dumps(config, indent=2))
    return {f"eval_status_macro_f1_{name}": value for name, value in figures.items()}


def _status_f1s(detector: Detector, examples: Sequence[SlotExample]) -> dict[str, float]:
    documents = [Document.of(example.text) for example in examples]
    by_head = detector.finder(documents, detector.thresholds.answer)
    by_rules = [[replace(proposal, status=None) for proposal in proposals] for proposals in by_head]

    def statuses(document: Document, proposals: list[Proposal]) -> dict[int, int]:
        findings = detector.grouper(document, proposals, detector.thresholds)
        return {detector.terminology.find(one.id) or 0: STATUSES.index(one.status) for one in findings}

    return {
        name: status_figures(examples, list(map(statuses, documents, found)))["status_macro_f1"]
        for name, found in (("by_head", by_head), ("by_rules", by_rules))
    }
