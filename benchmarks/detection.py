"""Detection on PsyTAR with no training, alone and among all of HPO, and false terms on everyday text."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.slots import index_labels, public_texts
from medmatch.detection import voting
from medmatch.detection.detector import SHORTLIST, Detector
from medmatch.metrics.slot_filling import slot_figures
from medmatch.retrieval.retriever import Retriever
from medmatch.terminology import Terminology, normalise
from modeling_tspmn.collators import SlotExample

# Model-written, and meant to name no symptom.
EVERYDAY = """\
Could you move my appointment to Friday afternoon?
I parked behind the main building and took the lift.
My daughter starts school next week.
The pharmacy closes at six, so I will go tomorrow.
Thank you for the quick reply.
We had soup and bread for dinner.
I work in an office and cycle there most days.
Please send the invoice to my new address.
The weather was lovely, so we walked along the river.
I could not find the form on your website.
My insurance card has a new number.
He is reading a long book about ships.
Do I need to bring anything with me?
The train was late again this morning.
She plays the piano and sings in a choir.
I left my glasses in the waiting room.
We are flying to Spain for a short holiday.
Can my husband pick up the letter for me?
The head of the department gave a talk.
I will call back when I get home.""".splitlines()


def micro_f1(
    votes: Sequence[list[voting.Vote]], examples: Sequence[SlotExample], threshold: float, terms: int
) -> float:
    """On the first `terms` terms: the others' labels are not known."""
    found = [
        [v.hit.term for v in voting.most_specific(own, threshold) if v.hit.term < terms] for own in votes
    ]
    return slot_figures(found, [example.labels for example in examples])["micro_f1"]


def among_hpo(terminology: Terminology, retriever: Retriever) -> None:
    """Adds HPO's terms, but for those that share a name with one of PsyTAR's."""
    own, hpo = {normalise(term.term) for term in terminology}, Retriever("hpo").index
    retriever.index = retriever.index.joined(
        hpo.select(lambda _, term: own.isdisjoint(map(normalise, term.names)))
    )


def measure(flags: argparse.Namespace, large: bool) -> dict[str, float]:
    splits, terminology = public_texts("psytar", str(flags.data / "psytar"))
    retriever, results = Retriever(terminology), {}
    if large:
        among_hpo(terminology, retriever)
    threshold = voting.default_threshold(len(retriever.index.names))
    for split in flags.splits:
        examples = index_labels(splits[split], terminology)
        votes = voting.votes_of(retriever, [example.text for example in examples], voting.NEIGHBOURS)
        nearest = [own[:: voting.NEIGHBOURS] for own in votes]
        results[split] = micro_f1(nearest, examples, threshold, len(terminology))
        lists = [voting.shortlist(own, SHORTLIST) for own in votes]
        results[f"{split} shortlist"] = slot_figures(lists, [e.labels for e in examples])["recall"]
    return results


def false_terms() -> float:
    return float(np.mean([len(found) for found in Detector().detect(EVERYDAY)]))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--splits", nargs="+", choices=("validation", "test"), default=["test"])
    given = flags.parse_args()
    store, rows = Store(given.runs, "detection"), []
    for name, large in (("64 terms", False), ("64 terms among HPO's", True)):
        results = store.get(f"{name} {given.splits}", measure, given, large)
        rows += [
            [name, split, percent(results[split]), percent(results[f"{split} shortlist"])]
            for split in given.splits
        ]
    print_table(
        "PsyTAR, with no training", ["", "split", "micro-F1", f"recall of a shortlist of {SHORTLIST}"], rows
    )
    print(f"\nFalse HPO terms for each everyday sentence: {store.get('false terms', false_terms):.2f}")


if __name__ == "__main__":
    main()
