"""An evaluation as one HTML file that needs nothing else."""

from __future__ import annotations

import base64
import io
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from medmatch.calibration import counts_above, reliability
from medmatch.evaluation.findings import Evaluation
from medmatch.files.atomic import atomic_file
from medmatch.highlight import STYLE, highlighted


def _plot(title: str, x_name: str, y_name: str, points: np.ndarray, diagonal: bool) -> str:
    figure = Figure(figsize=(4.4, 4), layout="constrained")
    axes = figure.subplots()
    if diagonal:
        axes.plot([0, 1], [0, 1], color="lightgrey")
    axes.plot(*points.reshape(-1, 2).T, marker="o" if diagonal else None)
    limits = (0, 1.02)  # so that a line at 1 shows
    axes.set(title=title, xlabel=x_name, ylabel=y_name, xlim=limits, ylim=limits)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return base64.b64encode(picture.getvalue()).decode()


def write_report(evaluation: Evaluation, path: Path) -> None:
    scores, truth = evaluation.scores, evaluation.truth
    accepted, right = counts_above(scores, truth)
    curve = np.stack([right / max(truth.sum(), 1), right / np.maximum(accepted, 1)], 1)[accepted > 0]
    bins = np.array([(score, share) for score, share, _ in reliability(scores, truth)])
    plots = {
        "Reliability": _plot("Reliability", "score", "share that is right", bins, diagonal=True),
        "Precision and recall": _plot("Precision and recall", "recall", "precision", curve, diagonal=False),
    }
    template = jinja2.Template((files(__package__) / "report.html").read_text("utf-8"), autoescape=True)
    page = template.render(evaluation=evaluation, plots=plots, style=STYLE, highlighted=highlighted)
    with atomic_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="backslashreplace")
