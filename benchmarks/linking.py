"""Linking against its peers: accuracy, unseen mentions, abstention and the reranker."""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import Store, parser, percent, print_table
from medmatch.data.labelled import LabelledPhrase
from medmatch.data.links import PUBLIC, LinkData, public_mentions
from medmatch.languages import prevailing
from medmatch.linking.linker import Linker
from medmatch.matcher import Matcher
from medmatch.metrics.linking import is_right, link_figures
from medmatch.models.linker_folder import LinkerFiles, LinkerSettings
from medmatch.results import Alternative, Link
from medmatch.retrieval.index import Index
from medmatch.terminology import normalise
from medmatch.training.link_data import as_synonyms
from medmatch.training.link_settings import RERANKER_WEIGHTS, choose
from medmatch.training.linker import train_linker
from medmatch.training.options import LinkerOptions, PairOptions
from medmatch.training.pairs import train_pairs

LinkAll = Callable[[Sequence[LabelledPhrase]], list[Link]]
NAMES_RANKED = 50
DIVISIONS = 2
ABSTAINING = ("ncbi_disease", "askapatient")


def ours(linker: Linker) -> LinkAll:
    return lambda mentions: linker.link([m.text for m in mentions], [m.context for m in mentions])


def _links(index: Index, rankings: Any) -> list[Link]:
    links = []
    for rows in rankings:
        terms = [index.terminology[owner] for owner in dict.fromkeys(index.owners[rows].tolist())]
        links.append(
            Link(terms[0].id, terms[0].term, 1.0, tuple(Alternative(t.id, t.term, 1.0) for t in terms[:5]))
        )
    return links


def tf_idf(index: Index) -> LinkAll:
    """Character trigrams, as in scispaCy, with an exact search."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    table = vectorizer.fit_transform(index.names).T.tocsr()

    def link(mentions: Sequence[LabelledPhrase]) -> list[Link]:
        rows = vectorizer.transform([mention.text for mention in mentions]) @ table
        return _links(index, (r.indices[np.argsort(-r.data)[:NAMES_RANKED]] if r.nnz else [0] for r in rows))

    return link


def sentence_transformers(index: Index) -> LinkAll:
    """The library's own encode and search over the same names, with MiniLM or its multilingual kin."""
    from sentence_transformers import SentenceTransformer, util

    model = SentenceTransformer(prevailing(index.names).retriever, device="cpu")
    names = model.encode(list(index.names), convert_to_tensor=True, normalize_embeddings=True)

    def link(mentions: Sequence[LabelledPhrase]) -> list[Link]:
        queries = model.encode([m.text for m in mentions], convert_to_tensor=True, normalize_embeddings=True)
        found = util.semantic_search(queries, names, top_k=NAMES_RANKED, score_function=util.dot_score)
        return _links(index, ([hit["corpus_id"] for hit in hits] for hits in found))

    return link


def measure(link: LinkAll, data: LinkData) -> dict[str, Any]:
    links, seen = link(data.test), {normalise(mention.text) for mention in data.train}
    unseen = [n for n, mention in enumerate(data.test) if normalise(mention.text) not in seen]
    fresh = link_figures([links[n] for n in unseen], [data.test[n] for n in unseen])
    return link_figures(links, data.test) | {"unseen": fresh["top_1"]}


def abstention(linker: Linker, data: LinkData) -> dict[str, list[float]]:
    """For several divisions into fifths, since one common phrase can move a figure by ten points."""
    runs = [with_fifths_removed(linker, data, seed) for seed in range(DIVISIONS)]
    return {name: [run[name] for run in runs] for name in runs[0]}


def with_fifths_removed(linker: Linker, data: LinkData, seed: int) -> dict[str, float]:
    """Takes each fifth of the concepts in turn, with all their names, out of the index."""
    index, link = linker.retriever.index, ours(linker)
    ids = random.Random(seed).sample(sorted(term.id for term in index.terminology), len(index.terminology))
    whole = [
        any(best.id in m.ids for best in own.candidates[:1])
        for own, m in zip(link(data.test), data.test, strict=True)
    ]
    abstained, lost = [], []
    for removed in (set(ids[fifth::5]) for fifth in range(5)):
        link = ours(linker.with_retriever(linker.retriever.with_index(without(index, removed))))
        for answer, mention, was_right in zip(link(data.test), data.test, whole, strict=True):
            if removed.issuperset(mention.ids):
                abstained.append(answer.id is None)
            elif removed.isdisjoint(mention.ids):
                lost.append(was_right - is_right(answer, mention))
    return {"abstained": float(np.mean(abstained)), "lost": float(np.mean(lost))}


def without(index: Index, ids: set[str]) -> Index:
    return index.select(lambda name, term: term.id not in ids)


def with_training_mentions(linker: Linker, data: LinkData) -> Linker:
    mentions = LinkerFiles(mentions=as_synonyms(data.train)).mentions_of(data.terminology)
    return linker.with_retriever(linker.retriever.with_mentions(mentions))


def untrained_linker(data: LinkData, model: str | None = None) -> Linker:
    """The training mentions serve as synonyms."""
    return with_training_mentions(Linker(data.terminology, model), data)


def peers(index: Index) -> dict[str, LinkAll]:
    return {"TF-IDF": tf_idf(index), "sentence-transformers": sentence_transformers(index)}


def untrained(name: str, data: LinkData, has_mentions: bool) -> dict[str, Any]:
    """Retrieval alone ranks by similarity, as a trained linker does, and as the first release did."""
    linker = untrained_linker(data) if has_mentions else Linker(data.terminology)
    systems = peers(linker.retriever.index)
    systems |= {"retrieval alone": ours(linker.with_settings(LinkerSettings())), "medmatch": ours(linker)}
    results = {system: measure(link, data) for system, link in systems.items()}
    if name in ABSTAINING:
        results["medmatch"] |= {"removed": abstention(linker, data)}
    condition = "with the training mentions as synonyms" if has_mentions else "from the terminology alone"
    return {f"{system}, {condition}": figures for system, figures in results.items()}


def trained_linker(flags: argparse.Namespace, name: str) -> Linker:
    folder = flags.runs / f"{name}-linker"
    if not (folder / "all_results.json").is_file():
        options = LinkerOptions(dataset_name=name, data_dir=str(flags.data / name))
        train_linker(options, output_dir=str(folder))
    return Linker(model=folder)


def fine_tuned(flags: argparse.Namespace, name: str, data: LinkData) -> dict[str, Any]:
    linker = trained_linker(flags, name)
    removed = {"removed": abstention(linker, data)} if name in ABSTAINING else {}
    return {"medmatch, trained": measure(ours(linker), data) | removed}


def trained_reranker(flags: argparse.Namespace, name: str, data: LinkData) -> Path:
    """On training mentions alone. The data set's own pairs are split by concept, and hold test mentions."""
    folder, pairs = flags.runs / f"{name}-reranker", flags.runs / f"{name}-reranker.json"
    if not (folder / "all_results.json").is_file():
        names = {term.id: term.term for term in data.terminology}
        rows = [{"text": text, "text_pair": names[id]} for text, id in as_synonyms(data.train) if id in names]
        pairs.write_text(json.dumps(rows))
        options = PairOptions(train_file=str(pairs), model_name_or_path=prevailing(names.values()).encoder)
        train_pairs(options, output_dir=str(folder))
    return folder


def reranked(flags: argparse.Namespace, name: str, data: LinkData) -> dict[str, Any]:
    """At the weight, other than zero, that does best on validation data."""
    linker = trained_linker(flags, name)
    linker = linker.with_settings(linker.settings, Matcher(trained_reranker(flags, name, data)))
    linker = choose(linker, "reranker_weight", RERANKER_WEIGHTS[1:], data.validation)
    return {"medmatch, trained, reranked": measure(ours(linker), data)}


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=PUBLIC, default=PUBLIC)
    flags.add_argument("--untrained", action="store_true", help="leave out the rows that need training")
    flags.add_argument("--reranker", action="store_true", help="train a DA-BiMPM too, for one more row")
    given = flags.parse_args()
    store = Store(given.runs, "linking")
    for name in given.only:
        data = public_mentions(name, str(given.data / name))
        results = store.get(f"{name} alone", untrained, name, data, False)
        results |= store.get(f"{name} with mentions", untrained, name, data, True)
        if not given.untrained:
            results |= store.get(f"{name} trained", fine_tuned, given, name, data)
        if given.reranker:
            results |= store.get(f"{name} reranked", reranked, given, name, data)
        figures = ("top_1", "top_5", "unseen", "accuracy", "f1")
        rows = [
            [
                system,
                *(percent(own[f]) for f in figures),
                " / ".join(map(percent, own.get("removed", {}).values())),
            ]
            for system, own in results.items()
        ]
        print_table(name, ["", *figures, "a fifth removed: abstains / loses"], rows)


if __name__ == "__main__":
    main()
