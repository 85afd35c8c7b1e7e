"""Makes up texts that affirm, deny or doubt a vocabulary's names, from the files in `frames/`."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from medmatch.languages import prevailing
from modeling_tspmn.texts_tspmn import Text

CHOICE = re.compile(r"\(((?:[^()]|\([-+]\))*\|(?:[^()]|\([-+]\))*)\)")  # a choice may hold "(-)" or "(+)"
LIST, ANSWER = "list = ", " >> "


@cache
def frames_of(language: str) -> tuple[list[str], list[str]]:
    """Return a language's frames, and the lists of names that they may hold."""
    lines = (Path(__file__).with_name("frames") / f"{language}.txt").read_text("utf-8").splitlines()
    frames = [line.replace(r"\n", "\n") for line in lines if line and not line.startswith(("#", LIST))]
    return frames, [line.removeprefix(LIST) for line in lines if line.startswith(LIST)]


def made_up_texts(names: Sequence[str], count: int, rng: random.Random) -> list[Text]:
    """Return texts of one or two frames, so that a cue is also seen to end with its sentence."""
    by_language: dict[str, list[str]] = {}
    for name in names:
        by_language.setdefault(prevailing([name]).code, []).append(name)
    texts: list[Text] = []
    for language in rng.choices(list(by_language), list(map(len, by_language.values())), k=count):
        frames, lists = frames_of(language)
        first, second = (_filled(one, lists, by_language[language], rng) for one in rng.sample(frames, 2))
        if len(first) > 1:
            texts.append([{"role": "doctor", "content": first[0]}, {"role": "patient", "content": first[1]}])
        else:
            texts.append(first[0] if len(second) > 1 or rng.random() < 0.5 else f"{first[0]}\n{second[0]}")
    return texts


def _filled(frame: str, lists: list[str], names: list[str], rng: random.Random) -> list[str]:
    """Return a text, or a question and its answer."""
    frame = re.sub("{list}", lambda _: rng.choice(lists), frame)
    frame = CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), frame)
    return [re.sub("{}", lambda _: rng.choice(names), turn) for turn in frame.split(ANSWER)]
