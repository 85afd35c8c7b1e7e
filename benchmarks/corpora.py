"""The labelled texts on which detection with no labels is fitted and measured."""

from __future__ import annotations

import gzip
import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import dataset_scripts
from dataset_scripts.terminologies import packaged
from medmatch.languages import ENGLISH
from medmatch.lexicon.entries import Entries
from medmatch.lexicon.names import Origin, shared_form
from medmatch.terminology import Term, Terminology, load_terminology

# The file of each part. GSC+ is never fitted on, so that it shows what carries over.
HPO_CORPORA = {
    "biocreative": {"train": "bc8_train", "test": "bc8_dev"},
    "case_reports": {"train": "zankl_dev", "test": "zankl_test"},
    "gsc": {"validation": "gscplus_dev", "test": "gscplus_test"},
}
UNKNOWN = ""  # the id of a mention that the terminology has no term for
MISSPELT_SHARE = 0.3
VOWELS = "aeiou"
CADEC_PARTS = ("test", "validation", "train", "train", "train")


@dataclass(frozen=True)
class Labelled:
    """
    Args:
        ids: The terms that the text mentions.
        spans: Where it mentions them, as far as the corpus says.
        ignored: Terms that count on neither side: BioCreative's normal findings.
        denied, doubted: In a corpus whose `ids` are the present ones alone: the terms that the text
            denies, and those that are uncertain or another person's.
        verdicts: On single proposals: the id, where it stands, and whether it is right.
    """

    text: str
    ids: set[str]
    spans: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)
    denied: set[str] | None = None
    doubted: set[str] = field(default_factory=set)
    verdicts: list[tuple[str, int, int, bool]] = field(default_factory=list)


@dataclass(frozen=True)
class Corpus:
    terms: str | Terminology
    texts: list[Labelled]
    judged: set[str] | None = None  # the ids that its labels could have, if not all


def load(data: Path, name: str, part: str) -> Corpus:
    if name in HPO_CORPORA:
        rows = json_lines(data / "hpo_corpora" / f"{HPO_CORPORA[name][part]}.jsonl")
        return Corpus("hpo", [_hpo_text(row) for row in rows])
    if name == "cadec_in_hpo":
        return _in_hpo(_cadec(data, part))
    if name == "cadec":
        return _cadec(data, part)
    terms = dataset_scripts.load(name, "terms", data / name)["train"]
    rows = dataset_scripts.load(name, data_dir=data / name)[part].to_list()
    texts = _cmdd_turns(rows) if name == "cmdd" else list(map(_with_labels, rows))
    return Corpus(Terminology(map(Term.from_dict, terms)), texts)


def json_lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return list(map(json.loads, lines))


@cache
def current_hpo_ids() -> dict[str, str]:
    """Return the current phenotypic abnormality for each id that is, or has been merged into, one."""
    successors = {}
    with packaged("hpo").open(encoding="utf-8") as lines:
        for line in lines:
            key, _, value = line.strip().partition(": ")
            if key == "id":
                id = value
            elif key == "alt_id":
                successors[value] = id
            elif key == "replaced_by":
                successors[id] = value
    current = {term.id: term.id for term in load_terminology("hpo")}
    return {old: new for old, new in successors.items() if new in current} | current


def _spans(mentions: Iterable[dict[str, Any]]) -> dict[str, list[tuple[int, int]]]:
    spans = defaultdict(list)
    for mention in mentions:
        if mention["start"] is not None:
            spans[mention["id"]].append((mention["start"], mention["end"]))
    return dict(spans)


def _with_labels(row: dict[str, Any]) -> Labelled:
    mentions = (mention | {"id": mention["term"]} for mention in row.get("mentions", ()))
    return Labelled(row["text"], set(row["labels"]), _spans(mentions))


def _hpo_text(row: dict[str, Any]) -> Labelled:
    current = current_hpo_ids()
    mentions = [
        mention | {"id": current[mention["id"]]} for mention in row["mentions"] if mention["id"] in current
    ]
    found = [mention for mention in mentions if mention.get("status") != "absent"]
    ids = {mention["id"] for mention in found}
    return Labelled(row["text"], ids, _spans(found), {mention["id"] for mention in mentions} - ids)


def _cadec(data: Path, part: str) -> Corpus:
    """The terminology is the SNOMED CT concepts of all posts, with one name each and no drugs."""
    terms: dict[str, Term] = {}
    texts = []
    for row in json_lines(data / "cadec" / "cadec.jsonl"):
        mentions = [m for m in row["mentions"] if m["type"] != "Drug" and m["id"] and m["label"]]
        terms |= {mention["id"]: Term(mention["id"], mention["label"]) for mention in mentions}
        if CADEC_PARTS[zlib.crc32(row["id"].encode()) % 5] == part:
            texts.append(Labelled(row["text"], {mention["id"] for mention in mentions}, _spans(mentions)))
    return Corpus(Terminology(terms.values()), texts)


@cache
def hpo_ids_by_name() -> dict[str, str]:
    """By the shared form of each term's own names, and of those of the built-in concept that it is."""
    names: dict[str, str] = {}
    for entry in Entries(hpo := load_terminology("hpo"), ENGLISH).all:
        if entry.origin <= Origin.CONCEPT:
            names.setdefault(shared_form(entry.text), hpo[entry.term].id)
    return names


def _in_hpo(corpus: Corpus) -> Corpus:
    """Return patients' words against a large terminology, judged on the terms that both have."""
    names = hpo_ids_by_name()
    shared = {
        t.id: names[shared_form(t.term)]
        for t in load_terminology(corpus.terms)
        if shared_form(t.term) in names
    }
    texts = []
    for labelled in corpus.texts:
        spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for id, places in labelled.spans.items():
            spans[shared.get(id, UNKNOWN)] += places
        texts.append(
            Labelled(labelled.text, {shared[id] for id in labelled.ids if id in shared}, dict(spans))
        )
    return Corpus("hpo", texts, set(shared.values()))


def misspelt(corpus: Corpus) -> Corpus:
    """Return the corpus with a slip in some longer words. Corpora are tidier than messages are."""
    rng = random.Random(0)

    def slip(word: re.Match[str]) -> str:
        letters, place = list(word[0]), rng.randrange(1, len(word[0]) - 1)
        if rng.random() > MISSPELT_SHARE:
            return word[0]
        if letters[place] in VOWELS:
            letters[place] = rng.choice(VOWELS)
        else:
            letters[place : place + 2] = letters[place + 1], letters[place]
        return "".join(letters)

    return replace(
        corpus, texts=[replace(one, text=re.sub("[a-z]{6,}", slip, one.text)) for one in corpus.texts]
    )


def _cmdd_turns(dialogues: list[dict[str, Any]]) -> list[Labelled]:
    texts = []
    for dialogue in dialogues:
        for number, turn in enumerate(dialogue["text"]):
            ids = {mention["term"] for mention in dialogue["mentions"] if mention["turn"] == number}
            texts.append(Labelled(turn["content"], ids))
    return texts


def figures(found: Iterable[Iterable[str]], texts: Iterable[Labelled]) -> dict[str, float]:
    """Return precision, recall and micro-F1 over each text's set of ids."""
    right = returned = wanted = 0
    for ids, text in zip(found, texts, strict=True):
        counted = set(ids) - text.ignored
        right += len(counted & text.ids)
        returned += len(counted)
        wanted += len(text.ids)
    return {
        "precision": right / max(returned, 1),
        "recall": right / max(wanted, 1),
        "micro_f1": 2 * right / max(returned + wanted, 1),
    }
