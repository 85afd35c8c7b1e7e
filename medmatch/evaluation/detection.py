"""Measures a detector on labelled texts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from medmatch.calibration import calibration_error
from medmatch.detection.detector import Detector
from medmatch.evaluation.findings import Evaluation, Mistake
from medmatch.jobs.kinds import DetectJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.runner import Runner
from medmatch.metrics.slot_filling import per_term, slot_figures
from medmatch.metrics.slots import status_figures
from medmatch.results import Finding
from medmatch.terminology import Terminology
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample

LEAST_PLOTTED = 0.02  # the least score on the curves; at 0 every term of every text would be a finding

ByTerm = dict[int, Finding]  # a text's findings, by their terms' positions in the terminology


def measure_detection(
    detector: Detector, examples: Sequence[SlotExample], group: ProcessGroup, every_finding: bool = False
) -> Evaluation:
    """The figures are of what `detect` answers. A second pass finds the near misses, for the plots.

    Args:
        every_finding: Count findings that are denied, doubted or another person's, as public corpora do.
    """
    terminology = detector.terminology
    found = scored = _detect(detector, examples, group)
    if detector.thresholds.answer > LEAST_PLOTTED:
        near = _detect(detector.with_threshold(LEAST_PLOTTED), examples, group)
        scored = [misses | answers for misses, answers in zip(near, found, strict=True)]
    if not every_finding:
        found, scored = (list(map(_filtered, examples, findings)) for findings in (found, scored))

    wanted = [list(example.labels) for example in examples]
    scores, truth = _decisions(examples, scored)
    figures = slot_figures(found, wanted, range(len(terminology)))
    figures["calibration_error"] = calibration_error(scores, truth)
    if any(example.statuses for example in examples):
        figures |= status_figures(examples, [_statuses(findings) for findings in found])

    mistakes: list[Mistake] = []
    for example, answers, candidates in zip(examples, found, scored, strict=True):
        mistakes += _mistakes(example, answers, candidates, terminology)
    commonest_first = sorted(per_term(found, wanted, ()).items(), key=lambda row: -row[1]["support"])
    by_name = {terminology[term].term: row for term, row in commonest_first}
    return Evaluation(figures=figures, scores=scores, truth=truth, mistakes=mistakes, per_term=by_name)


def _detect(detector: Detector, examples: Sequence[SlotExample], group: ProcessGroup) -> list[ByTerm]:
    answers = Runner(DetectJob(detector), group).answers([{"text": example.text} for example in examples])
    positions = {term.id: position for position, term in enumerate(detector.terminology)}
    return [{positions[finding.id]: finding for finding in findings} for findings in answers]


def _filtered(example: SlotExample, findings: ByTerm) -> ByTerm:
    """Return the findings that a user would filter for, and any whose label has a status to compare with."""
    return {term: one for term, one in findings.items() if one.is_affirmed or term in example.statuses}


def _statuses(findings: ByTerm) -> dict[int, int]:
    return {term: STATUSES.index(finding.status) for term, finding in findings.items()}


def _decisions(examples: Sequence[SlotExample], scored: Sequence[ByTerm]) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of each term that was scored or labelled in a text, and whether it is labelled."""
    decisions = [
        (findings[term].score if term in findings else 0.0, term in example.labels)
        for example, findings in zip(examples, scored, strict=True)
        for term in sorted({*findings, *example.labels})
    ]
    scores, truth = np.array(decisions, float).reshape(-1, 2).T
    return scores, truth.astype(bool)


def _mistakes(
    example: SlotExample, found: ByTerm, scored: ByTerm, terminology: Terminology
) -> Iterator[Mistake]:
    """Yield a text's missed terms, false terms and wrong statuses."""
    for term in sorted({*found, *example.labels}):
        name = terminology[term].term
        score = scored[term].score if term in scored else 0.0
        evidence = (scored[term],) if term in scored else ()
        if term not in found:
            expected, got, severity = name, "", 1 - score
        elif term not in example.labels:
            expected, got, severity = "", name, score
        elif term in example.statuses and STATUSES[example.statuses[term]] != found[term].status:
            expected = f"{name} ({STATUSES[example.statuses[term]]})"
            got = f"{name} ({found[term].status})"
            severity = score
        else:
            continue
        yield Mistake(example.text, expected, got, score=score, severity=severity, found=evidence)
