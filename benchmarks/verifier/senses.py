"""Fits the judge of words' senses.

The corpus has as many other senses as medical ones. Labelled mentions in running text are added to those, so
that it also learns how seldom a patient's "pain" is a figure of speech.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import dataset_scripts
from benchmarks import corpora, teams
from benchmarks.harness import percent, print_table
from benchmarks.verifier import judged
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import Token, tokenize
from medmatch.scoring.senses import LEAST_FOR_ANOTHER_SENSE, Senses, lemma_of
from medmatch.text.document import Span
from medmatch.text.reader import Reader

LABELLED = ("psytar", "cadec", "case_reports", "biocreative")
LEAST_OTHERS = 6  # sentences with another sense, for a word to be judged
FREEDOM = 2.0  # scikit-learn's C
CROPPED = 2  # tokens
LONGEST_ASIDE = 8  # tokens
WRITTEN = "the corpus's senses"
HELD_OUT = 5  # one example in so many, for the report

Places = list[tuple[int, int]]


class Example(NamedTuple):
    tokens: list[Token]
    place: int
    is_other: bool
    source: str
    number: int  # of its text

    @property
    def word(self) -> str:
        return lemma_of(self.tokens[self.place].form)


def written() -> Iterator[Example]:
    for number, line in enumerate((teams.CORPUS / "senses.tsv").read_text("utf-8").splitlines()):
        verdict, marked = line.split("\t")
        tokens = tokenize(marked.replace("[", "", 1).replace("]", "", 1))
        place = sum(token.end <= marked.index("[") for token in tokens)
        yield Example(tokens, place, verdict == "no", WRITTEN, number)


def labelled_places(data: Path) -> Iterator[tuple[str, Places, str]]:
    """Yield texts with the places of their findings. PsyTAR has none, so its terms' words stand in."""
    for name in LABELLED:
        for one in corpora.load(data, name, "train").texts:
            named = {lemma_of(word) for id in one.ids for word in id.split()}
            places = [token[:2] for token in tokenize(one.text) if lemma_of(token.form) in named]
            yield one.text, [*chain(*one.spans.values()), *places], "public data"
    for one in judged.corpus(data).texts:
        yield one.text, [(start, end) for _, start, end, is_right in one.verdicts if is_right], "public data"
    for row in dataset_scripts.load("medmatch_corpus", "messages", teams.CORPUS)["train"].to_list():
        yield row["text"], [(one["start"], one["end"]) for one in row["mentions"]], "the corpus's messages"
    for row in dataset_scripts.load("medmatch_corpus", "descriptions", teams.CORPUS)["train"].to_list():
        named = set(map(lemma_of, (row["concept"] or "").split()))
        places = [token[:2] for token in tokenize(row["text"]) if lemma_of(token.form) in named]
        yield row["text"], places, "the corpus's messages"


def cropped(example: Example) -> Example:
    """Return a word with only its neighbours. Where a sentence says so little, the word is medical."""
    start = max(0, example.place - CROPPED)
    tokens = example.tokens[start : example.place + CROPPED]
    return example._replace(tokens=tokens, place=example.place - start, source="the same, cropped")


def small_talk() -> list[list[Token]]:
    """Return the sentences of the corpus's messages that mention nothing: greetings, thanks and errands."""
    rows = dataset_scripts.load("medmatch_corpus", "messages", teams.CORPUS)["train"].to_list()
    documents = map(Reader(), (row["text"] for row in rows if not row["mentions"]))
    return [
        one.tokens for document in documents if document.language is ENGLISH for one in document.sentences
    ]


def amid(example: Example, sentences: list[list[Token]]) -> Example:
    """Return a cropped example as one clause of a message whose others say nothing of health."""
    draw, comma = random.Random(example.number), tokenize(",")
    before, after = (one[: draw.randint(1, LONGEST_ASIDE)] for one in draw.sample(sentences, 2))
    start = max(0, example.place - draw.randint(0, CROPPED))
    clause = example.tokens[start : example.place + draw.randint(1, CROPPED)]
    tokens = before + comma + clause + draw.choice([comma, []]) + after
    place = len(before + comma) + example.place - start
    return example._replace(tokens=tokens, place=place, source="the same, amid small talk")


def mentioned(texts: Iterable[tuple[str, Places, str]], words: Container[str]) -> Iterator[Example]:
    read = Reader()
    for number, (text, places, source) in enumerate(texts):
        if any(lemma_of(token.form) in words for place in places for token in tokenize(text, *place)):
            document = read(text)
            spans = [document.located(Span(0, (place,))) for place in places]
            for sentence in document.sentences:
                for place, token in enumerate(sentence.tokens):
                    if lemma_of(token.form) in words and any(s.start <= token.start < s.end for s in spans):
                        yield Example(sentence.tokens, place, False, source, number)


def balanced(examples: list[Example]) -> list[float]:
    """Weigh a form's medical examples at least as much as its others, so that "fell" alone is no evidence."""
    forms = [(one.tokens[one.place].form, one.is_other) for one in examples]
    counts = Counter(forms)
    return [
        1.0 if is_other else max(1.0, counts[form, True] / counts[form, False]) for form, is_other in forms
    ]


def fitted(data: Path) -> Senses:
    examples = list(written())
    others = Counter(example.word for example in examples if example.is_other)
    blank = Senses(sorted(word for word, count in others.items() if count >= LEAST_OTHERS), np.zeros(0))
    examples = [example for example in examples if example.word in blank.numbers]
    examples += mentioned(labelled_places(data), blank.numbers)
    asides = small_talk()
    bare = [cropped(one) for one in examples if one.source == WRITTEN and not one.is_other]
    examples += bare + [amid(one, asides) for one in bare]
    columns, values = zip(*(blank.features(one.tokens, one.place) for one in examples), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    rows = sparse.csr_matrix((np.concatenate(values), np.concatenate(columns), starts))
    truth = np.array([example.is_other for example in examples])

    importance = np.array(balanced(examples))

    def weights(used: np.ndarray) -> np.ndarray:
        model = LogisticRegression(C=FREEDOM, fit_intercept=False, max_iter=300)
        return model.fit(rows[used], truth[used], importance[used]).coef_[0]

    is_held_out = np.array([one.number % HELD_OUT == 0 for one in examples])
    is_refused = rows @ weights(~is_held_out) >= LEAST_FOR_ANOTHER_SENSE
    report(list(compress(zip(examples, is_refused, strict=True), is_held_out)))
    return Senses(blank.words, weights(np.ones(len(examples), bool)))


def report(verdicts: list[tuple[Example, bool]]) -> None:
    counts = Counter((example.source, example.is_other) for example, _ in verdicts)
    refused = Counter((example.source, example.is_other) for example, is_refused in verdicts if is_refused)
    rows = [
        [source, "another" if is_other else "medical", count, percent(refused[source, is_other] / count)]
        for (source, is_other), count in counts.items()
    ]
    print_table("Senses, held out", ["", "sense", "words", "refused"], rows)
