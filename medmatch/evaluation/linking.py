"""Measures a linker on phrases labelled with ids."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from medmatch.calibration import calibration_error
from medmatch.data.labelled import LabelledPhrase
from medmatch.evaluation.findings import Evaluation, Mistake
from medmatch.jobs.kinds import LinkJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.runner import Runner
from medmatch.linking.linker import Linker
from medmatch.metrics.linking import is_right, link_figures
from medmatch.results import Link


def measure_linking(linker: Linker, mentions: Sequence[LabelledPhrase], group: ProcessGroup) -> Evaluation:
    inputs = [{"text": mention.text, "context": mention.context} for mention in mentions]
    links = Runner(LinkJob(linker), group).answers(inputs)
    mistakes = [
        Mistake(
            text=mention.text,
            expected="; ".join(mention.ids),
            got=f"{link.id} {link.term}" if link.id else "",
            score=link.score,
            severity=link.score,
        )
        for link, mention in zip(links, mentions, strict=True)
        if not is_right(link, mention)
    ]
    scores = np.array([link.score for link in links])
    truth = np.array(list(map(_first_candidate_is_right, links, mentions)))
    figures = link_figures(links, mentions) | {"calibration_error": calibration_error(scores, truth)}
    return Evaluation(figures=figures, scores=scores, truth=truth, mistakes=mistakes)


def _first_candidate_is_right(link: Link, mention: LabelledPhrase) -> bool:
    return bool(link.candidates) and link.candidates[0].id in mention.ids
