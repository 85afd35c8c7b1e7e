"""The paper's ablation of pre-training, on the ready TSPMN's recipe, with the same few steps in each row.

Each model reads every term and decides alone, at the threshold that the corpus's validation teams gave it.
"""

from __future__ import annotations

import argparse
from functools import cache

from transformers import set_seed

from benchmarks import corpora, teams
from benchmarks.harness import Store, parser, percent, print_table
from benchmarks.verifier.detection import held_out_vectors
from medmatch import Detector
from medmatch.training import running
from medmatch.training.options import PretrainOptions
from medmatch.training.ready_slots import recipe
from medmatch.training.ready_slots.sources import ReadySources, split_teams
from medmatch.vectors.table import shipped_vectors

OBJECTIVES = {"no pre-training": None, "CTD": "ctd", "CTD and MMTM": "ctd+mmtm"}
CTD_WEIGHT = 0.98  # as in the ready model's run
sources_of = cache(ReadySources.gather)


def figures_of(model: str) -> dict[str, float]:
    lists = teams.for_testing()
    found = [
        {one.id for one in findings if one.is_affirmed}
        for corpus in lists
        for findings in Detector(model, corpus.terms, shortlist=0).detect([one.text for one in corpus.texts])
    ]
    return corpora.figures(found, [text for corpus in lists for text in corpus.texts])


def pretrained(flags: argparse.Namespace, objective: str | None) -> dict[str, float]:
    folder = flags.runs / f"ready-{objective or 'untrained'}-{flags.steps}"
    options = PretrainOptions(objective=objective or "ctd", ctd_weight=CTD_WEIGHT)
    args = recipe.training_arguments({"output_dir": folder, "max_steps": flags.steps, "save_strategy": "no"})
    set_seed(args.seed)
    model, processor = recipe.untrained_model(options, shipped_vectors())
    if objective:
        sources = sources_of(teams.CORPUS, flags.data, recipe.passages_for(args), args.seed)
        running.train(recipe.trainer_of(model, processor, sources, options, args), objective)
    else:
        model.matching_head.trained.fill_(1)  # the head is zero, so the similarity alone decides
    model.config.span_weights = recipe.FINAL_WEIGHTS
    validation = recipe.calibrate(model, processor, split_teams(teams.CORPUS)[1], held_out_vectors(flags))
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return figures_of(str(folder)) | validation


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--steps", type=int, default=50)
    given = flags.parse_args()
    store = Store(given.runs, "ready-ablation")
    cells = {
        name: store.get(f"{name}, {given.steps}", pretrained, given, objective)
        for name, objective in OBJECTIVES.items()
    }
    cells["the ready TSPMN"] = store.get("ready", figures_of, "ready")
    columns = ("eval_micro_f1", "precision", "recall", "micro_f1")
    rows = [[name, *(percent(own[c]) if c in own else "" for c in columns)] for name, own in cells.items()]
    print_table(f"Own categories, after {given.steps} steps", ["", "validation", *columns[1:]], rows)


if __name__ == "__main__":
    main()
