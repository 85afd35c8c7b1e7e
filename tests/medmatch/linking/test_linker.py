import json
from dataclasses import replace

import pytest

from medmatch import Linker, Matcher
from medmatch.data.labelled import LabelledPhrase
from medmatch.languages import CHINESE
from medmatch.linking.splitting import lists_in
from medmatch.models.linker_folder import LinkerSettings
from medmatch.scoring.trained_linker import confidences
from medmatch.training.link_settings import tune
from medmatch.training.linker import train_linker
from medmatch.training.options import LinkerOptions
from tests import tiny


@pytest.fixture(scope="module")
def link(encoder, terms_file):
    return Linker(terms_file, encoder, abbreviations={"HF": "heart failure"})


def test_a_name_links_to_its_code_and_nonsense_to_nothing(link):
    found, empty, nonsense = link(["Kidney  FAILURE", " ", "thank you"], top_k=3)
    assert (found["id"], found["term"], len(found["candidates"])) == ("0008", "failure renal", 3)
    assert found["score"] >= 0.9
    assert [empty[name] for name in ("id", "term", "score", "candidates")] == [None, None, 0, []]
    assert (nonsense["id"], len(nonsense["candidates"])) == (None, 3)


def test_short_forms_come_from_the_context_before_the_users_list(link):
    assert link("hf")["id"] == "0016"
    assert link("KF", context="He has kidney failure (KF).")["id"] == "0008"
    assert link("HF", context="HF (hepatic failure) was seen")["id"] == "0000"


@pytest.mark.parametrize(
    ("phrase", "ids"),
    [("kidney and heart failure", ["0008", "0016"]), ("liver cyst or injury", ["0001", "0002"])],
)
def test_a_composite_gives_each_parts_code(link, phrase, ids):
    found = link(phrase)
    assert [part["id"] for part in found["parts"]] == [c["id"] for c in found["candidates"][:2]] == ids


def test_a_name_with_a_conjunction_stays_whole(encoder):
    assert "parts" not in Linker(["heart and lung failure", "heart failure", "lung failure"], encoder)(
        "heart and lung failure"
    )
    assert lists_in("肺炎伴胸腔积液", CHINESE) == [["肺炎", "胸腔积液"]]


@pytest.mark.parametrize(
    ("similarities", "expected"),
    [
        ([0.8, 0.8, 0.8], [0.8, 0.8, 0.8]),
        ([0.8, 0.75, 0.7, 0.7, 0.65, 0.1], [0.9, 0.8, 0.7, 0.7, 0.65, 0.1]),
        ([0.8, 0.1], [1.05, 0.1]),
        ([1.0, 0.97], [1.25, 0.97]),
        ([0.7], [0.7]),
        ([], []),
    ],
)
def test_confidence_is_similarity_and_a_bounded_lead(similarities, expected):
    assert confidences(similarities, 0.25) == pytest.approx(expected)
    assert confidences(similarities, 0) == similarities


def test_a_score_does_not_depend_on_how_many_candidates_are_asked_for(link_model):
    link = Linker(model=link_model)
    link = link.with_settings(replace(link.settings, most_lead=0.25))
    assert len({link("heart injury since monday", top_k=top_k)["score"] for top_k in (1, 3, 9)}) == 1


def test_tuning_notices_more_missing_codes_and_still_answers_names(encoder, terms_file):
    plain = Linker(terms_file, encoder).with_settings(LinkerSettings())
    terms = list(plain.retriever.terminology)
    mentions = [
        LabelledPhrase(f"{term.term} {extra}", (term.id,)) for term in terms for extra in ("", "again")
    ]
    tuned = tune(plain, mentions + [LabelledPhrase("hello doctor", (term.id,)) for term in terms[:8]])
    assert tuned.settings.most_lead > 0
    kept, abstentions = terms[::2], []
    halved = plain.retriever.with_index(plain.retriever.index.select(lambda name, term: term in kept))
    for link in (plain.with_retriever(halved), tuned.with_retriever(halved)):
        assert [link(term.term)["id"] for term in kept] == [term.id for term in kept]
        abstentions.append(sum(link(term.term)["id"] is None for term in terms[1::2]))
    assert abstentions[1] >= abstentions[0] + 5


def test_training_on_synonyms_links_phrases_that_it_never_saw(link, link_model):
    unseen = {tiny.positive_pairs()[n]["text"]: f"{n:04}" for n in range(0, 40, 9)}

    def right(linker):
        return sum(linker(text)["candidates"][0]["id"] == id for text, id in unseen.items())

    assert right(Linker(model=link_model)) >= 4 > right(link.with_settings(LinkerSettings()))


def test_mentions_are_kept_only_if_wanted_and_the_card_says_so(encoder, terms_file, pair_model, tmp_path):
    rows = [{"text": f"{word} {n}", "id": "0003"} for word in ("queasy", "hacking") for n in range(5)]
    given = {
        "terms": terms_file,
        "model_name_or_path": encoder,
        "train_file": tiny.write_lines(tmp_path / "m.jsonl", rows),
    }
    for keep in (True, False):
        options = LinkerOptions(**given, keep_mentions=keep, reranker=str(pair_model))
        results = train_linker(options, output_dir=str(tmp_path / "out"), max_steps=2)
        card = (tmp_path / "out" / "README.md").read_text()
        assert (tmp_path / "out" / "mentions.json").exists() == ("word for word" in card) == keep
        assert "queasy" not in card
        assert results["eval_top_1"] == 1 or not keep
        weight = json.loads((tmp_path / "out" / "linker.json").read_text())["reranker_weight"]
        assert (tmp_path / "out" / "reranker").exists() == bool(weight)


def test_mentions_set_aside_for_validation_are_known_in_the_end(encoder, terms_file, tmp_path):
    rows = [{"text": f"note {n}", "id": f"{n:04}"} for n in range(20)]
    mentions = tiny.write_lines(tmp_path / "m.jsonl", rows)
    options = LinkerOptions(terms=terms_file, model_name_or_path=encoder, train_file=mentions)
    results = train_linker(options, output_dir=str(tmp_path / "out"), max_steps=1)
    links = Linker(model=tmp_path / "out")([row["text"] for row in rows])
    assert [link["id"] for link in links] == [row["id"] for row in rows]
    assert results["eval_top_1"] < 1


def test_a_reranker_reorders_doubtful_candidates(encoder, terms_file, pair_model):
    link = Linker(terms_file, encoder, threshold=0)
    link = link.with_settings(replace(link.settings, reranker_weight=1.0), Matcher(pair_model))
    hits = link.rank(["heart injury"], [""], 5)[0].hits
    expected = [link.reranker("heart injury", hit.name)["score"] for hit in hits]
    assert [hit.similarity for hit in hits] == pytest.approx(expected, abs=1e-4)
    assert expected == pytest.approx(sorted(expected, reverse=True), abs=1e-4)


def test_a_terminologys_own_acronym_wins_over_the_built_in_long_form():
    terms = [{"term": "Mitral regurgitation"}, {"term": "Mineralocorticoid receptor", "synonyms": ["MR"]}]
    terms += [{"term": "Hypertension"}, {"term": "Hashimoto thyroid nodule", "synonyms": ["HTN"]}]
    assert [one["term"] for one in Linker(terms)(["MR", "HTN"])] == [terms[1]["term"], terms[3]["term"]]


def test_a_labelled_phrase_wins_over_a_built_in_name():
    link = Linker(["Hypercholesterolemia", "Lipid clinic referral"])
    assert link("high cholesterol")["term"] == "Hypercholesterolemia"
    taught = link.with_retriever(link.retriever.with_mentions({("high cholesterol", 1): 3}))
    assert taught("high cholesterol")["term"] == "Lipid clinic referral"
