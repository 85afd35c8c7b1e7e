import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import TfidfVectorizer

from medmatch.errors import InputError
from medmatch.retrieval import encoder_graph, name_vectors, neighbours, ngrams, store
from medmatch.retrieval import index as indexing
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.retrieval.retriever import Retriever
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology
from tests import tiny
from tests.conftest import run

NAMES = [pair["text"] for pair in tiny.positive_pairs()][:30]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "indexes"


@pytest.fixture
def builds(monkeypatch):
    build, calls = indexing.Index.build, []
    monkeypatch.setattr(indexing.Index, "build", lambda *given: calls.append(1) or build(*given))
    return calls


def flipped(content):
    """With a run of bytes in the middle changed, which in a graph or an index are numbers."""
    middle = len(content) // 2
    return (
        content[:middle]
        + bytes(byte ^ 0x40 for byte in content[middle : middle + 64])
        + content[middle + 64 :]
    )


@given(st.lists(st.sampled_from([*tiny.ORGANS, *tiny.TROUBLES]), min_size=1, max_size=3).map(" ".join))
def test_search_equals_scikit_learns_tf_idf_mixed_with_the_cosine(encoder, phrase):
    retriever = Retriever(NAMES, encoder)
    padded = [f" {name} " for name in [*NAMES, phrase]]
    grams = sorted({name[n : n + 3] for name in padded for n in range(len(name) - 2)})
    table = (
        TfidfVectorizer(analyzer="char", ngram_range=(3, 3), vocabulary=grams)
        .fit(padded[:-1])
        .transform(padded)
    )
    vectors = retriever.encoder([*NAMES, phrase])
    expected = 0.6 * vectors[:-1] @ vectors[-1] + 0.4 * (table[:-1] @ table[-1].T).toarray()[:, 0]
    (hits,) = retriever([phrase], 3, 0.4)
    assert [hit.similarity for hit in hits] == pytest.approx(sorted(expected, reverse=True)[:3], abs=2e-3)
    assert expected[hits[0].term] == pytest.approx(expected.max(), abs=2e-3)


@given(st.lists(st.integers(0, 20), max_size=300), st.integers(1, 40))
def test_the_best_scores_are_the_first_of_a_stable_sort(scores, count):
    scores = np.array(scores, np.float32)
    assert neighbours.best(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


def test_the_nearest_in_spelling_are_those_of_a_sparse_product():
    counts = ngrams.count_ngrams([*NAMES, "?"])
    table = ngrams.NgramTable(counts, ngrams.tabulate(counts))
    queries = table.queries(["", *(name[1:] for name in NAMES), "zzz"])
    for rows, overlaps in zip(table.nearest(queries, 3), (queries @ table.postings).toarray(), strict=True):
        assert overlaps[rows] == pytest.approx(np.sort(overlaps[overlaps > 0])[::-1][:3])


def test_a_phrase_gets_the_same_hits_alone_and_in_any_block(monkeypatch):
    retriever = Retriever([*NAMES, Term("many", "pain", None, tuple(f"pain {n}" for n in range(300)))])
    phrases = ["", "pain 1", "?", "腹痛", *NAMES[:5], "pain"]
    monkeypatch.setattr(indexing, "NAMES_PER_BLOCK", 100)
    for phrase, hits in zip(phrases, retriever(phrases, 3, 0.3), strict=True):
        (alone,) = retriever([phrase], 3, 0.3)
        assert len(hits) == 3 and [hit.name for hit in hits] == [hit.name for hit in alone]
        assert [hit.similarity for hit in hits] == pytest.approx([hit.similarity for hit in alone], abs=1e-5)
    assert retriever.with_index(retriever.index.select(lambda *_: False))(["pain"], 3, 0.3) == [[]]


def test_ties_go_to_the_commonest_label_then_a_terms_own_name_then_the_earlier_term(encoder):
    terms = [Term("a", "cyst", None, ("pain",)), Term("b", "pain"), Term("c", "Pain")]
    for mentions, order in ((None, [1, 2, 0]), ({("pain", 2): 1, ("PAIN", 0): 3}, [0, 2, 1])):
        assert [hit.term for hit in Retriever(terms, encoder, mentions)(["pain"], 5, 0.3)[0]] == order


def test_a_term_with_many_names_does_not_crowd_out_the_others(encoder):
    terms = [
        Term("a", "pain", None, tuple(f"pain {n}" for n in range(300))),
        Term("b", "cyst"),
        Term("c", "ulcer"),
    ]
    assert len(Retriever(terms, encoder)(["pain"], 3, 0.3)[0]) == 3


def test_a_long_phrase_is_read_to_its_end_and_alone_equals_batched(encoder):
    embed, phrases = SentenceEncoder(encoder), ["of " * 400 + "pain", "of " * 400 + "cyst", "", "pain"]
    vectors = embed(phrases)
    assert not np.allclose(vectors[0], vectors[1], atol=1e-4)
    assert np.allclose(vectors, [embed([phrase])[0] for phrase in phrases], atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_the_traced_encoder_gives_pytorchs_vectors_and_is_traced_again_if_damaged(kind, tmp_path, cache):
    folder, phrases = tiny.make_encoder(tmp_path / kind, kind), [*NAMES, "", "of " * 300]
    expected = SentenceEncoder(folder, traced=False)(phrases)
    assert not cache.parent.exists()
    for _ in range(2):
        assert np.allclose(SentenceEncoder(folder)(phrases), expected, atol=1e-5)
        (graph,) = cache.parent.glob("graphs/*.onnx")
        assert graph.stat().st_size > 100
        graph.write_bytes(flipped(graph.read_bytes()))


def test_an_encoder_that_traces_wrongly_stays_with_pytorch_until_a_library_changes(
    encoder, cache, monkeypatch
):
    traces = []
    monkeypatch.setattr(
        SentenceEncoder, "run_graph", lambda self, graph, rows: traces.append(1) or np.ones(32)
    )
    for _ in range(2):
        assert np.allclose(SentenceEncoder(encoder)(NAMES), SentenceEncoder(encoder, traced=False)(NAMES))
    assert len(traces) == 1 and not list(cache.parent.glob("graphs/*.onnx"))
    monkeypatch.setattr(encoder_graph, "TRACED_BY", ("numpy",))
    SentenceEncoder(encoder)(NAMES)
    assert len(traces) == 2


@pytest.mark.parametrize("library", ["onnx", "onnxruntime"])
def test_without_the_onnx_extra_an_encoder_stays_with_pytorch(encoder, cache, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert np.array_equal(SentenceEncoder(encoder)(NAMES), SentenceEncoder(encoder, traced=False)(NAMES))
    assert not cache.parent.exists()


@pytest.mark.parametrize("job", ["link", "detect"])
def test_retrieving_a_second_time_does_not_import_pytorch(cli, encoder, terms_file, job):
    command = (job, "liver cyst", "--model", encoder, "--terms", terms_file)
    first, second = cli(*command), run("-X", "importtime", "-m", "medmatch", *command)
    assert second.records == first.records
    assert "torch" not in {line.split()[-1] for line in second.err.splitlines()}


def test_a_name_with_a_much_repeated_ending_is_composed_of_its_parts(encoder, monkeypatch):
    monkeypatch.setattr(name_vectors, "REPEATED_ENDING", 30)
    names = ["cyst", "ulcer", "cyst, at night, or monday", "ulcer, at night, or monday", "cyst, renal"]
    retriever = Retriever(names, encoder)
    stem, ending, whole = retriever.encoder(["cyst", "at night, or monday", "cyst, renal"])
    mean = 4 * stem + 19 * ending
    assert np.allclose(retriever.index.vectors[[2, 4]], [mean / np.linalg.norm(mean), whole], atol=2e-3)


def test_an_index_is_built_once_and_again_when_terms_or_weights_change(encoder, tmp_path, builds):
    path, other = tmp_path / "terms.txt", tiny.make_encoder(tmp_path / "other", layers=1)
    for content, model, total in (
        ("pain", encoder, 1),
        ("pain", encoder, 1),
        ("cyst", encoder, 2),
        ("cyst", other, 3),
    ):
        path.write_text(content)
        assert (Retriever(path, model).terminology[0].term, len(builds)) == (content, total)


def test_of_two_that_need_an_index_one_builds_it(encoder, builds):
    opened = []
    threads = [threading.Thread(target=lambda: opened.append(Retriever(NAMES, encoder))) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert (len(builds), [retriever.index.names for retriever in opened]) == (1, [NAMES] * 2)


def with_other_shapes(path):
    arrays = {
        name: array[:-1].copy() if name == "vectors" else array for name, array in load_file(path).items()
    }
    save_file(arrays, path, {"format_version": "2"})


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "flipped bytes": lambda path: path.write_bytes(flipped(path.read_bytes())),
    "a flipped version": lambda path: path.write_bytes(
        path.read_bytes().replace(b'version":"2', b'version":"3')
    ),
    "other shapes": with_other_shapes,
    "no checksum": lambda path: path.with_suffix(".xxh3").unlink(),
    "a damaged checksum": lambda path: path.with_suffix(".xxh3").write_bytes(b"\xff"),
}


def test_a_damaged_or_older_index_is_rebuilt_once_and_a_newer_one_refused(
    encoder, cache, builds, monkeypatch
):
    Retriever(NAMES, encoder)
    index = indexing.Index.build(load_terminology(NAMES), SentenceEncoder(encoder))
    (path,) = cache.glob("*.safetensors")
    for name, damage in DAMAGE.items():
        builds.clear()
        damage(path)
        for _ in range(2):
            assert np.array_equal(Retriever(NAMES, encoder).index.vectors, index.vectors), name
        assert len(builds) == 1, name
    with monkeypatch.context() as past:
        past.setattr(store, "FORMAT_VERSION", 1)
        store.save_index(index, path)
    Retriever(NAMES, encoder)
    assert len(builds) == 2
    with monkeypatch.context() as future:
        future.setattr(store, "FORMAT_VERSION", 3)
        store.save_index(index, path)
    with pytest.raises(InputError, match="format version 3"):
        Retriever(NAMES, encoder)


@pytest.fixture
def encoded(monkeypatch):
    """Every phrase that an encoder is given."""
    encode, phrases = SentenceEncoder.__call__, []
    monkeypatch.setattr(
        SentenceEncoder,
        "__call__",
        lambda self, texts, *rest: phrases.extend(texts) or encode(self, texts, *rest),
    )
    return phrases


def test_added_names_are_the_only_ones_encoded(encoder, tmp_path, encoded):
    terms, synonyms = tmp_path / "terms.csv", tmp_path / "site.csv"
    terms.write_text("id,term\n" + "".join(f"T{number},{name}\n" for number, name in enumerate(NAMES)))
    synonyms.write_text("id,term\nT3,monday pain\nT0,night cyst\n")
    Retriever(terms, encoder)
    encoded.clear()
    retriever = Retriever(TerminologyFile(terms, synonyms=synonyms), encoder, {("ulcer of monday", 1): 1})
    assert sorted(encoded) == ["monday pain", "night cyst", "ulcer of monday"]
    assert np.allclose(retriever.index.vectors, retriever.encoder(list(retriever.index.names)), atol=1e-3)
    assert retriever(["monday pain"], 1, 0.3)[0][0].term == 3


def test_a_branch_takes_over_the_embeddings_of_the_whole(encoder, encoded, monkeypatch):
    monkeypatch.setattr(name_vectors, "REPEATED_ENDING", 30)
    stems = [Term("cyst", "cyst"), Term("ulcer", "ulcer")]
    longer = [Term(f"{stem.id}.1", f"{stem.id}, at night, or monday", parents=stem.id) for stem in stems]
    terminology = Terminology(stems + longer)
    whole = Retriever(terminology, encoder).index
    encoded.clear()
    branch = Retriever(terminology.under("ulcer"), encoder).index
    assert encoded == []
    assert np.array_equal(branch.vectors, whole.vectors[[1, 3]])


@pytest.mark.parametrize("damage", DAMAGE)
def test_embeddings_are_not_taken_from_a_damaged_index(encoder, cache, encoded, damage):
    Retriever(NAMES, encoder)
    DAMAGE[damage](*cache.glob("*.safetensors"))
    encoded.clear()
    Retriever(NAMES[:5], encoder)
    assert sorted(encoded) == sorted(NAMES[:5])


def test_a_stored_index_is_searched_where_it_is_mapped(encoder):
    index = Retriever(NAMES, encoder).index
    table = index.ngram_table
    counts, postings = table.counts, table.postings
    arrays = (index.neighbours.vectors, counts.data, counts.indices, postings.data, postings.indices)
    assert [array.flags.writeable for array in arrays] == [False] * 5


def test_without_faiss_too_many_names_are_refused_before_any_is_encoded(encoder, encoded, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    monkeypatch.setattr(neighbours, "MOST_SEARCHED_EXACTLY", 10)
    with pytest.raises(InputError, match="faiss extra"):
        Retriever(NAMES, encoder)
    assert encoded == []


def test_a_large_index_is_clustered_once_and_finds_what_exact_search_finds(encoder, monkeypatch, cache):
    names = [f"{organ} {trouble} {n}" for organ in tiny.ORGANS for trouble in tiny.TROUBLES for n in range(4)]
    phrases = [name[:-2] for name in names[::7]]
    exact = Retriever(names, encoder)
    expected = exact(phrases, 3, 0.0)
    monkeypatch.setattr(neighbours, "MOST_SEARCHED_EXACTLY", 100)
    Retriever([*names, names[0].upper()], encoder)
    monkeypatch.delattr(neighbours, "_clustered")
    clustered = Retriever([*names, names[0].upper()], encoder)
    assert isinstance(clustered.index.neighbours, neighbours.ClusteredNeighbours)
    for found, wanted in zip(clustered(phrases, 3, 0.0), expected, strict=True):
        assert [hit.similarity for hit in found] == pytest.approx(
            [hit.similarity for hit in wanted], abs=1e-3
        )
