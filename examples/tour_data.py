"""The tour's training data, from HPO's names and model-written wordings, kept apart from its examples."""

from __future__ import annotations

import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from medmatch import Detector, load_terminology
from medmatch.data.pairs import Domain
from medmatch.data.terminology_pairs import terminology_domain
from medmatch.lexicon.names import name_words
from medmatch.terminology import Terminology
from medmatch.training.teaching.materials import Materials
from modeling_tspmn.collators import SlotExample

UNLABELLED_TEXTS, TEST_TEXTS = 3000, 200
FRAMES = ("I have {}", "{} for three days", "I woke up with {}", "{} since last week", "it started with {}")
SMALL_TALK = (
    *("what should I do?", "hello doctor", "I am 42 years old", "thank you for your help", "is it serious?"),
    *("I took my pills this morning", "can I book a visit for Monday?", "I work in an office"),
    *("we came back from holiday", "I need a new prescription", "it is worse at night", "all day long"),
)


def everyday_wordings() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("everyday_symptoms.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(": ") for line in lines if not line.startswith("#"))
    return {term: wordings.split("; ") for term, wordings in entries}


def _words(text: str) -> set[str]:
    return {word.unit for word in name_words(text)}


def is_near_copy(text: str, examples: Sequence[str]) -> bool:
    """Return whether an example has two of the text's words of substance, in any form and order."""
    words = _words(text)
    return any(len(words & _words(example)) >= 2 for example in examples)


def _message(clauses_of_terms: Sequence[Sequence[str]], rng: random.Random) -> SlotExample:
    terms = rng.sample(range(len(clauses_of_terms)), rng.choice((0, 1, 2, 2, 3, 3)))
    clauses = [rng.choice(clauses_of_terms[term]) for term in terms]
    clauses += rng.sample(SMALL_TALK, rng.choice((0, 0, 1)) if terms else 2)
    rng.shuffle(clauses)
    return SlotExample(rng.choice((", ", " and ", ". ")).join(clauses), dict.fromkeys(terms, 1.0))


def teaching_materials(examples: Sequence[str]) -> Materials:
    """Each term's last wording is kept for the test. No passage that is taught is near an example."""
    hpo, wordings, rng = load_terminology("hpo"), everyday_wordings(), random.Random(0)
    terms = [hpo[position] for position in hpo.positions(wordings, "everyday_symptoms.txt")]
    taught, held_out = [], []
    for term, (*known, last) in zip(terms, wordings.values(), strict=True):
        taught.append([*known, rng.choice(FRAMES).format(term.term.lower())])
        held_out.append([last])
    texts = [_message(taught, rng).text for _ in range(UNLABELLED_TEXTS)]
    test = [_message(held_out, rng) for _ in range(TEST_TEXTS)]
    teacher = Detector(terms=[{"id": term.id, "term": term.term} for term in terms])
    return Materials(
        teacher, texts, test=test, may_be_taught=lambda text: not is_near_copy(str(text), examples)
    )


def pairs_of_hpo(examples: Sequence[tuple[str, str]]) -> Domain:
    """Return HPO's pairs, without the terms that have an example's words in any of their names."""
    phrases = [_words(phrase) for phrase in chain.from_iterable(examples)]

    def is_near(name: str) -> bool:
        return any(map(_words(name).issuperset, phrases))

    others = (term for term in load_terminology("hpo") if not any(map(is_near, term.names)))
    return terminology_domain(Terminology(others), 0, "hard")
