"""A `Detector` of several terminologies."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

from medmatch.combining import Combined
from medmatch.detection.detector import Detector
from medmatch.results import Finding
from medmatch.text.reader import read_by_each
from modeling_tspmn.texts_tspmn import Text


class CombinedDetector(Combined, Detector):  # type: ignore[misc]
    """Gives the findings that each terminology would give alone, best first, each with its `terminology`."""

    kind = Detector

    def with_threshold(self, threshold: float) -> Detector:
        other = copy.copy(self)
        other.members = {name: member.with_threshold(threshold) for name, member in self.members.items()}
        other.thresholds = replace(self.thresholds, answer=threshold)
        return other

    def _detect_block(self, texts: Sequence[Text]) -> list[list[Finding]]:
        readers = [member.reader for member in self.members.values()]
        documents = zip(*(read_by_each(readers, text) for text in texts), strict=True)
        results: list[list[Finding]] = [[] for _ in texts]
        for (name, member), read in zip(self.members.items(), documents, strict=True):
            for result, findings in zip(results, member.findings_in(read), strict=True):
                result.extend(replace(finding, terminology=name) for finding in findings)
        return [sorted(findings, key=lambda finding: -finding.score) for findings in results]
