"""MedDG: Chinese gastroenterology consultations with 155 terms in 4 slots (Liu et al., 2020).

As slot filling, an example is a patient's turn that has a label, without its context. Negated
mentions are labels too. The training file, `train.pk`, comes from the authors on request. Without
it, the last 956 development examples serve as validation and the others (6,000) as training.
"""

import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .sources import TERMS, TEXTS, PublishedFiles, Rows, Script, Splits, splits, term

SOURCE = PublishedFiles(
    "https://raw.githubusercontent.com/FlyingCat-fa/TSPMN/76d1b45653673cc26e1d5f3eac2ffdc497f02aaf/data/MedDG",
    {
        "dev.pk": "09d323890d38b027c5aa09b29d6e0eccb7a409b4ffcb91e543833d5282322e9b",
        "test.pk": "4e5cc62df27a0ec2e8520bc3a093a549ed76a876d09537c1216b0abbff97ff7e",
    },
)
SLOTS = {name: name for name in ("Symptom", "Medicine", "Examination", "Disease")} | {"Test": "Examination"}
TRAINING_SHARE = 6000 / 6956  # of the development examples, as the docstring says


class PlainUnpickler(pickle.Unpickler):
    """Reads lists, dictionaries and strings. A pickle can run code only by naming a global."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"it names the global {module}.{name}, which could run code")


def turns(path: str) -> Iterator[dict[str, Any]]:
    try:
        with open(path, "rb") as file:
            dialogues = PlainUnpickler(file).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise ValueError(f"{path} is refused: {error}. Get the file from its publisher.") from error
    return (turn for dialogue in dialogues for turn in dialogue)


def slots_of(turn: dict[str, Any]) -> dict[str, str]:
    return {name: slot for key, slot in SLOTS.items() for name in turn.get(key, ())}


def vocabulary(paths: tuple[str, ...]) -> list[dict[str, Any]]:
    """The terms of `term_slots.json`, or else every label, in the slot that it mostly has."""
    listed = Path(paths[0]).with_name("term_slots.json")
    if listed.is_file():
        return [term(name, slot=slot) for name, slot in json.loads(listed.read_bytes()).items()]
    slots: dict[str, Counter[str]] = defaultdict(Counter)
    for turn in (turn for path in paths for turn in turns(path)):
        for name, slot in slots_of(turn).items():
            slots[name][slot] += 1
    return [term(name, slot=counts.most_common(1)[0][0]) for name, counts in sorted(slots.items())]


class Meddg(Script):
    HOMEPAGE = "https://github.com/lwgkzl/MedDG"
    LICENSE = "GPL-3.0 (its repository)"
    COLUMNS = {"default": TEXTS, "terms": TERMS}

    def _split_generators(self, dl_manager: Any) -> Splits:
        dev, test = (SOURCE.locate(name, self.config.data_dir, dl_manager) for name in SOURCE.hashes)
        train = Path(dev).with_name("train.pk")
        own = (str(train),) if train.is_file() else ()
        if self.config.name == "terms":
            return splits(train={"paths": (*own, dev, test)})
        if own:
            return splits(train={"paths": own}, validation={"paths": (dev,)}, test={"paths": (test,)})
        return splits(
            train={"paths": (dev,), "share": (0, TRAINING_SHARE)},
            validation={"paths": (dev,), "share": (TRAINING_SHARE, 1)},
            test={"paths": (test,)},
        )

    def _generate_examples(self, paths: tuple[str, ...], share: tuple[float, float] = (0, 1)) -> Rows:
        if self.config.name == "terms":
            yield from enumerate(vocabulary(paths))
            return
        rows = [
            {"text": turn["Sentence"], "labels": list(slots_of(turn))}
            for turn in turns(paths[0])
            if turn["id"] in ("Patient", "Patients") and slots_of(turn)
        ]
        start, end = (round(len(rows) * bound) for bound in share)
        yield from enumerate(rows[start:end])
