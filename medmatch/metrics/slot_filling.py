"""The slot-filling metric, as an `evaluate` module. It stands alone, for `evaluate.load(path)`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any

DESCRIPTION = """\
Precision, recall and micro-F1 from counts pooled over terms, and accuracy, the share of texts whose
set of terms is exactly right. `macro_f1` is the mean of per-term F1. `paper_macro_f1` is the TSPMN
paper's: the harmonic mean of macro-precision and macro-recall. Both are over all of `terms`, where
a term that never occurs counts as zero. All figures are between 0 and 1.
"""


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def harmonic_mean(precision: float, recall: float) -> float:
    return ratio(2 * precision * recall, precision + recall)


def per_term(
    predictions: Sequence[Iterable[Any]], references: Sequence[Iterable[Any]], terms: Iterable[Any]
) -> dict[Any, dict[str, float]]:
    """Each term's precision, recall and F1, with the counts behind them."""
    pairs = [(set(p), set(r)) for p, r in zip(predictions, references, strict=True)]
    predicted = Counter(term for found, _ in pairs for term in found)
    support = Counter(term for _, wanted in pairs for term in wanted)
    right = Counter(term for found, wanted in pairs for term in found & wanted)
    return {
        term: {
            "precision": ratio(right[term], predicted[term]),
            "recall": ratio(right[term], support[term]),
            "f1": ratio(2 * right[term], predicted[term] + support[term]),
            "right": right[term],
            "predicted": predicted[term],
            "support": support[term],
        }
        for term in dict.fromkeys([*terms, *support, *predicted])
    }


def slot_figures(
    predictions: Sequence[Iterable[Any]], references: Sequence[Iterable[Any]], terms: Iterable[Any] = ()
) -> dict[str, float]:
    rows = list(per_term(predictions, references, terms).values())

    def total(name: str) -> float:
        return sum(row[name] for row in rows)

    precision, recall = (ratio(total("right"), total("predicted")), ratio(total("right"), total("support")))
    exact = sum(set(p) == set(r) for p, r in zip(predictions, references, strict=True))
    return {
        "precision": precision,
        "recall": recall,
        "micro_f1": harmonic_mean(precision, recall),
        "macro_f1": ratio(total("f1"), len(rows)),
        "paper_macro_f1": ratio(harmonic_mean(total("precision"), total("recall")), len(rows)),
        "accuracy": ratio(exact, len(references)),
    }


if find_spec("evaluate"):  # of the datasets extra. Training and `medmatch evaluate` need only the functions
    import datasets
    import evaluate

    class SlotFilling(evaluate.Metric):
        def _info(self) -> evaluate.MetricInfo:
            terms = datasets.Sequence(datasets.Value("string"))
            return evaluate.MetricInfo(
                description=DESCRIPTION,
                citation="",
                inputs_description="predictions, references: each text's terms. terms: the vocabulary.",
                features=datasets.Features({"predictions": terms, "references": terms}),
            )

        def _compute(
            self, predictions: list[list[str]], references: list[list[str]], terms: Iterable[str] = ()
        ) -> dict[str, float]:
            return slot_figures(predictions, references, terms)
