"""The tour's messages, put together from HPO's names and model-written wordings."""

from __future__ import annotations

import random
import re
from collections import Counter
from functools import cache
from pathlib import Path

from dataset_scripts.terminologies import PHENOTYPIC_ABNORMALITY, packaged, read_obo
from medmatch.models.cards import Provenance
from medmatch.terminology import Term, Terminology
from medmatch.training.slot_data import SlotData
from modeling_tspmn.collators import SlotExample

TERMS, TRAINING_TEXTS, VALIDATION_TEXTS = 150, 2880, 120
FRAMES = (
    *("I have {}", "I've had {} for three days", "{}", "{}", "I keep getting {}", "I woke up with {}"),
    *("my son has {}", "lately there is {}", "{} since last week", "I'm worried about {}", "also {}"),
    *("the {} is getting worse", "I noticed {} after dinner", "suffering from {}", "it started with {}"),
)
FILLER_WORDS = {"skin", "of", "the", "in", "body", "abnormal", "excessive", "feeling"}
SMALL_TALK = (
    *("what should I do?", "hello doctor", "I am 42 years old", "thank you for your help", "is it serious?"),
    *("I took my pills this morning", "can I book a visit for Monday?", "I work in an office"),
    *("we came back from holiday", "I need a new prescription", "it is worse at night", "all day long"),
)


@cache
def everyday_wordings() -> dict[str, list[str]]:
    lines = Path(__file__).with_name("everyday_symptoms.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(": ") for line in lines if not line.startswith("#"))
    return {term: wordings.split("; ") for term, wordings in entries}


@cache
def common_symptoms() -> Terminology:
    """The everyday symptoms, then those with a lay name that the most diseases are annotated with."""
    ontology = packaged("hpo")
    with ontology.with_name("phenotype.hpoa").open(encoding="utf-8") as rows:
        diseases = Counter(row.split("\t")[3] for row in rows if not row.startswith("#"))
    everyday = everyday_wordings()
    with ontology.open(encoding="utf-8") as lines:
        entries = [
            e for e in read_obo(lines, PHENOTYPIC_ABNORMALITY) if e["layperson"] or e["term"] in everyday
        ]
    entries.sort(key=lambda entry: (entry["term"] not in everyday, -diseases[entry["id"]]))
    return Terminology(Term(e["id"], e["term"], e["slot"], tuple(e["layperson"])) for e in entries[:TERMS])


def loosely(name: str, rng: random.Random) -> str:
    """Half the time, a name bent as people bend it. Otherwise the model would learn exact spelling."""
    *first, last = words = name.lower().split()
    if not first or rng.random() < 0.5:
        return " ".join(words)
    if last == "pain":
        return f"my {' '.join(first)}{rng.choice((' hurts', 's hurt', ' is sore', ' aches'))}"
    plain = [re.sub("(ness|ing|ed|s)$", "", word) if len(word) > 5 else word for word in words]
    specific = [word for word in words if word not in FILLER_WORDS] or words
    return " ".join(rng.choice((plain, specific, ["my", last, "is", *first])))


def clause(term: Term, rng: random.Random) -> str:
    if term.term in everyday_wordings() and rng.random() < 0.7:
        return rng.choice(everyday_wordings()[term.term])
    return rng.choice(FRAMES).format(loosely(rng.choice(term.names), rng))


def message(terminology: Terminology, rng: random.Random) -> SlotExample:
    # The everyday symptoms come first, and are drawn more often.
    terms = {int(len(terminology) * rng.random() ** 1.5) for _ in range(rng.choice((0, 1, 2, 2, 3, 3)))}
    clauses = [clause(terminology[term], rng) for term in sorted(terms)]
    clauses += rng.sample(SMALL_TALK, rng.choice((0, 0, 1)) if terms else 2)
    rng.shuffle(clauses)
    return SlotExample(rng.choice((", ", " and ", ". ")).join(clauses), dict.fromkeys(terms, 1.0))


def slot_data() -> SlotData:
    terminology, rng = common_symptoms(), random.Random(0)
    texts = [message(terminology, rng) for _ in range(TRAINING_TEXTS + VALIDATION_TEXTS)]
    return SlotData(terminology, texts[:TRAINING_TEXTS], texts[TRAINING_TEXTS:], [], Provenance.of("hpo"))
