"""Compares candidates for the default encoders, untrained, on validation mentions.

To spare indexing, each terminology is cut down to the mentions' own terms and a sample of others.
"""

from __future__ import annotations

import argparse
import random
import time
from dataclasses import replace

from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.links import public_mentions
from medmatch.languages import CHINESE_ENCODER, CHINESE_RETRIEVER, ENGLISH_ENCODER
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.index import Index
from medmatch.terminology import Terminology

CANDIDATES = {
    "askapatient": (
        ENGLISH_ENCODER,
        "sentence-transformers/all-MiniLM-L12-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "intfloat/e5-small-v2",
    ),
    "chip_cdn": (CHINESE_RETRIEVER, CHINESE_ENCODER),
}
MENTIONS, TERMS = 400, 1500
NGRAM_WEIGHTS = (0.0, 0.3, 0.7, 1.0)


def measure(flags: argparse.Namespace, name: str, model: str) -> list[float]:
    """Top-1 at each weight of the n-grams, and names indexed a second."""
    data = public_mentions(name, str(flags.data / name))
    mentions = list({m.text: m for m in data.validation if len(m.ids) == 1}.values())[:MENTIONS]
    wanted, terms = {mention.ids[0] for mention in mentions}, list(data.terminology)
    random.Random(0).shuffle(terms)
    terms = sorted(terms, key=lambda term: term.id not in wanted)[:TERMS]
    encoder, phrases = SentenceEncoder(model), [mention.text for mention in mentions]
    vectors, start = encoder(phrases), time.perf_counter()
    index = Index.build(Terminology(replace(term, synonyms=()) for term in terms), encoder)
    speed = len(terms) / (time.perf_counter() - start)

    def top_1(weight: float) -> float:
        found = zip(index.search(phrases, vectors, 1, weight), mentions, strict=True)
        return sum(terms[hits[0].term].id in mention.ids for hits, mention in found) / len(mentions)

    return [*map(top_1, NGRAM_WEIGHTS), speed]


def main() -> None:
    given = parser(__doc__).parse_args()
    store = Store(given.runs, "encoders")
    for name, models in CANDIDATES.items():
        results = {model: store.get(f"{name} {model}", measure, given, name, model) for model in models}
        rows = [[model, *map(percent, own[:-1]), own[-1]] for model, own in results.items()]
        print_table(
            f"{name}: top-1 by the n-grams' weight", ["", *map(str, NGRAM_WEIGHTS), "names a second"], rows
        )


if __name__ == "__main__":
    main()
