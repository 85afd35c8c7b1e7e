"""Runs a detector, matcher or linker over labelled data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from medmatch.calibration import calibration_error
from medmatch.data.labelled import LabelledPhrase
from medmatch.detection.detector import Detector
from medmatch.evaluation.findings import Evaluation, Mistake
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.metrics.linking import is_right, link_figures
from medmatch.metrics.pairs import pair_figures
from medmatch.metrics.slot_filling import per_term, slot_figures
from medmatch.metrics.slots import status_figures
from medmatch.results import Finding
from modeling_dabimpm.negatives import Pair
from modeling_tspmn import STATUSES
from modeling_tspmn.collators import SlotExample

LEAST_PLOTTED = 0.02


def measure_detection(detector: Detector, examples: Sequence[SlotExample]) -> Evaluation:
    thresholds, terminology = detector.thresholds, detector.terminology
    lenient = detector
    if detector.pipeline is not None:  # near misses are wanted too, for the plots
        lenient = detector.with_threshold(min(thresholds.answer, LEAST_PLOTTED))
    results = lenient.detect([example.text for example in examples])
    scored = [{terminology.find(finding.id) or 0: finding for finding in own} for own in results]
    found = [{term: f for term, f in own.items() if f.score >= thresholds.answer} for own in scored]
    wanted = [list(example.labels) for example in examples]
    decisions = [
        (own[term].score if term in own else 0.0, term in labels)
        for own, labels in zip(scored, wanted, strict=True)
        for term in {*own, *labels}
    ]
    scores, truth = (np.array([s for s, _ in decisions], float), np.array([t for _, t in decisions], bool))
    figures = slot_figures(found, wanted, range(len(terminology)))
    figures["calibration_error"] = calibration_error(scores, truth)
    if any(example.statuses for example in examples):
        statuses = [{term: STATUSES.index(f.status) for term, f in own.items()} for own in found]
        figures |= status_figures(examples, statuses)
    table = per_term(found, wanted, ())
    rows = sorted(table.items(), key=lambda row: -row[1]["support"])
    mistakes = [
        mistake
        for example, own in zip(examples, scored, strict=True)
        for mistake in _mistakes(detector, example, own)
    ]
    return Evaluation(figures, scores, truth, mistakes, {terminology[t].term: row for t, row in rows})


def _mistakes(detector: Detector, example: SlotExample, scored: dict[int, Finding]) -> list[Mistake]:
    mistakes = []
    for term in sorted({*scored, *example.labels}):
        name, finding = detector.terminology[term].term, scored.get(term)
        score, shown = (finding.score, (finding,)) if finding else (0.0, ())
        if finding is None or score < detector.thresholds.answer:
            if term in example.labels:
                mistakes.append(Mistake(example.text, name, "", score, 1 - score, shown))
        elif term not in example.labels:
            mistakes.append(Mistake(example.text, "", name, score, score, shown))
        elif term in example.statuses and (status := STATUSES[example.statuses[term]]) != finding.status:
            wrong = f"{name} ({status})", f"{name} ({finding.status})"
            mistakes.append(Mistake(example.text, *wrong, score, score, shown))
    return mistakes


def measure_matching(matcher: Matcher, pairs: Sequence[Pair]) -> Evaluation:
    matches = matcher.match([(pair.text, pair.text_pair) for pair in pairs])
    scores, truth = np.array([m.score for m in matches]), np.array([bool(p.label) for p in pairs])
    words = {True: "same", False: "different"}
    mistakes = [
        Mistake(f"{p.text} | {p.text_pair}", words[not m.match], words[m.match], m.score, abs(m.score - 0.5))
        for p, m in zip(pairs, matches, strict=True)
        if m.match != p.label
    ]
    return Evaluation(pair_figures(scores, truth, matcher.thresholds.answer), scores, truth, mistakes)


def measure_linking(linker: Linker, mentions: Sequence[LabelledPhrase]) -> Evaluation:
    links = linker.link([mention.text for mention in mentions], [m.context for m in mentions])
    pairs = list(zip(links, mentions, strict=True))
    scores = np.array([link.score for link in links])
    truth = np.array([any(c.id in m.ids for c in link.candidates[:1]) for link, m in pairs])
    mistakes = [
        Mistake(m.text, "; ".join(m.ids), f"{link.id} {link.term}" if link.id else "", link.score, link.score)
        for link, m in pairs
        if not is_right(link, m)
    ]
    figures = link_figures(links, mentions) | {"calibration_error": calibration_error(scores, truth)}
    return Evaluation(figures, scores, truth, mistakes)
