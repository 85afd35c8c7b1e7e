import pickle

import pytest

from medmatch import Detector, InputError, Linker, findings_frame
from medmatch.corrections import Correction, checks
from medmatch.terminology import Term, Terminology

TERMS = ["fever", "cough", "nausea", "headache", "chest pain", "diarrhea", "fatigue", "seizure"]
CODES = [
    Term("A1", "Gout", billable=False),
    Term("A1.0", "Gout of the foot", parents=("A1",), billable=True),
    Term("B2", "Asthma", billable=True),
]


@pytest.fixture(scope="module")
def detect():
    return Detector(terms=TERMS)


@pytest.fixture(scope="module")
def link():
    return Linker(Terminology(CODES))


def statuses(detect, text):
    return {one["id"]: one["status"] for one in detect(text)}


def score(detect, text, term):
    return next((one["score"] for one in detect.with_threshold(0.02)(text) if one["id"] == term), 0)


def row(sentence, evidence, **cells):
    return {"sentence": sentence, "evidence": evidence, **cells}


def test_a_wrong_verdict_reaches_its_sense_and_no_number_of_them_removes_the_name(detect):
    sentences = ["I have valley fever.", "He was treated for typhoid fever.", "She had parrot fever."]
    corrected = detect.with_corrections([row(one, "fever", id="fever", verdict="wrong") for one in sentences])
    assert "fever" in statuses(detect, "My parrot fever is worse.")
    assert statuses(corrected, "My parrot fever is worse.") == {}
    for text in ("I have a fever.", "fever", "She had a high fever and chills."):
        assert corrected(text) == detect(text) != []


def test_a_sense_is_told_by_its_clause_where_there_is_no_compound(detect):
    wrong = row("The storm wiped out our crops.", "wiped out", id="fatigue", verdict="wrong")
    corrected, text = detect.with_corrections(wrong), "The floods wiped out the harvest."
    assert score(detect, text, "fatigue") > score(corrected, text, "fatigue") == 0
    assert statuses(corrected, "I am wiped out.") == {"fatigue": "present"}


def test_a_verdict_on_a_compound_leaves_its_words_where_they_stand_apart(detect):
    corrected = detect.with_corrections(row("Bought cough sweets.", "cough", id="cough", verdict="wrong"))
    assert statuses(corrected, "Bought sweets for my cough.") == {"cough": "present"}


def test_a_sheet_tells_apart_the_same_words_in_one_sentence(detect):
    text = "Bad cough on Monday, barely coughing since."
    first, second = findings_frame([text], detect).to_dict("records")
    assert (first["evidence_number"], second["evidence_number"]) == (1, 2)
    rows = [first | {"verdict": "wrong"}, second | {"correct_status": "uncertain"}]
    for given, status in ((rows[:1], second["status"]), (rows, "uncertain")):
        (found,) = detect.with_corrections(given)(text)
        assert [(one["start"], one["status"]) for one in found["mentions"]] == [(second["start"], status)]
    rewritten = second | {"evidence": "barely", "id": None, "correct_id": "fatigue"}
    assert "fatigue" in statuses(detect.with_corrections(rewritten), text)


def test_a_verdict_on_a_supposed_finding_leaves_a_stated_one(detect):
    corrected = detect.with_corrections(
        row("Ring us if a cough starts.", "cough", id="cough", verdict="wrong")
    )
    assert statuses(corrected, "Ring us, a cough has started.") == {"cough": "present"}


def test_a_status_carries_to_like_wording_and_changes_no_score(detect):
    ended = row("My fever packed up last night.", "fever", id="fever", correct_status="absent")
    corrected = detect.with_corrections(ended)
    for text in ("My fever packed up this morning.", "My son's fever has finally packed up."):
        assert statuses(corrected, text) == {"fever": "absent"} != statuses(detect, text)
        assert score(corrected, text, "fever") == score(detect, text, "fever")
    for text in (
        "I had a fever last night.",
        "My fever has not packed up.",
        "My fever packed up but came back.",
        "Has my fever packed up?",
    ):
        assert corrected(text) == detect(text)


@pytest.mark.parametrize(
    ("reviewed", "like"),
    [
        ("My fever packed up at breakfast.", "Fever packed up with the second tablet"),
        ("Fever: vamoosed.", "Fever vamoosed on Friday"),
    ],
)
def test_a_status_carries_past_a_colon_and_a_further_phrase(detect, reviewed, like):
    corrected = detect.with_corrections(row(reviewed, "fever", id="fever", correct_status="absent"))
    assert statuses(corrected, like) == {"fever": "absent"} != statuses(detect, like)


def test_a_denial_that_is_made_present_raises_no_score_elsewhere(detect):
    cells = {"id": "cough", "verdict": "right", "correct_status": "present"}
    corrected = detect.with_corrections(row("No cough like this one before.", "cough", **cells))
    assert statuses(corrected, "No cough like this one before.") == {"cough": "present"}
    assert corrected("I deny any cough.") == detect("I deny any cough.")


def test_a_status_with_no_cue_keeps_to_its_own_sentence(detect):
    corrected = detect.with_corrections(
        row("I had a bad cough.", "cough", id="cough", correct_status="absent")
    )
    assert statuses(corrected, "I had a bad cough") == {"cough": "absent"}
    for text in ("I have a bad cough.", "a bad cough"):
        assert corrected(text) == detect(text)


def test_a_status_carries_over_in_chinese():
    detect = Detector(terms=["发热", "咳嗽"])
    corrected = detect.with_corrections(row("发热昨天压下去了", "发热", id="发热", correct_status="absent"))
    assert statuses(corrected, "发热今天早上压下去了") == {"发热": "absent"}
    assert corrected("发热压不下去") == detect("发热压不下去")


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("The collywobbles have scarpered.", "absent"),
        ("I have the collywobbles.", "uncertain"),
        ("No end to the collywobbles.", "present"),
    ],
)
def test_an_added_finding_keeps_its_status(detect, sentence, status):
    corrected = detect.with_corrections(
        row(sentence, "collywobbles", correct_id="nausea", correct_status=status)
    )
    assert statuses(corrected, sentence) == {"nausea": status}


def test_words_that_were_added_with_a_denial_are_a_name_without_it(detect):
    added = row("No collywobbles today.", "collywobbles", correct_id="nausea", correct_status="absent")
    assert statuses(detect.with_corrections(added), "I have the collywobbles.") == {"nausea": "present"}


def test_an_added_everyday_word_is_a_name_only_in_its_sense(detect):
    corrected = detect.with_corrections(row("He had a turn at breakfast.", "turn", correct_id="seizure"))
    assert statuses(corrected, "He had a turn at breakfast.") == {"seizure": "present"}
    assert statuses(corrected, "Turn left at the lights.") == {}


def test_an_added_word_is_no_name_in_an_idiom_or_another_known_sense(detect):
    rows = [
        row("He had a fit in class.", "fit", correct_id="seizure"),
        row("Sick after meals.", "Sick", correct_id="nausea"),
    ]
    corrected = detect.with_corrections(rows)
    assert score(corrected, "Another fit today.", "seizure") == 1
    for text in ("She is fit and well.", "These shoes do not fit.", "Please send a sick note."):
        assert corrected(text) == []


def test_a_changed_mention_keeps_its_words_and_its_neighbours():
    detect = Detector(terms=["back pain", "neck pain", "sciatica", "breathlessness"])
    rows = [
        row("I have back and neck pain.", "back and neck pain", id="back pain", correct_id="sciatica"),
        row("Not enough oxygen today.", "Not enough oxygen", correct_id="sciatica"),
    ]
    corrected = detect.with_corrections(rows)
    assert statuses(corrected, rows[0]["sentence"]) == {"sciatica": "present", "neck pain": "present"}
    (added,) = (one for one in corrected(rows[1]["sentence"]) if one["id"] == "sciatica")
    assert (added["evidence"]["text"], added["status"]) == ("Not enough oxygen", "present")


def test_an_added_wording_attracts_like_wordings_with_their_context(detect):
    corrected = detect.with_corrections({"evidence": "brain zaps", "correct_id": "seizure"})
    assert "seizure" not in statuses(detect, "Zapping in the brain again.")
    assert statuses(corrected, "Zapping in the brain again.")["seizure"] == "present"
    assert statuses(corrected, "Denies zapping in the brain.").get("seizure") != "present"
    assert corrected("A cough and a headache.") == detect("A cough and a headache.")


def test_a_wording_with_another_number_is_not_attracted(detect):
    corrected = detect.with_corrections({"evidence": "zorp level 9", "correct_id": "fever"})
    assert score(corrected, "zorp level 2", "fever") == score(detect, "zorp level 2", "fever")


def test_a_wrong_wording_repels_like_wordings_but_not_the_name(detect):
    corrected = detect.with_corrections({"evidence": "loose stools", "id": "diarrhea", "verdict": "wrong"})
    assert score(corrected, "loose bowel motions", "diarrhea") < score(
        detect, "loose bowel motions", "diarrhea"
    )
    assert corrected("diarrhea") == detect("diarrhea")


def test_a_confirmed_wording_scores_1_at_any_threshold_and_after_pickling(detect):
    corrected = detect.with_corrections(row("I feel queasy.", "feel queasy", id="nausea", verdict="right"))
    for one in (corrected, corrected.with_threshold(0.999), pickle.loads(pickle.dumps(corrected))):
        assert [
            found["score"] for found in one("We all feel queasy, and cough.") if found["id"] == "nausea"
        ] == [1]
    assert statuses(corrected.with_threshold(0.999), "We all feel queasy, and cough.") == {
        "nausea": "present"
    }


def test_part_of_a_mention_marked_wrong_removes_it_in_its_own_sentence_only(detect):
    corrected = detect.with_corrections(row("Chest pain again.", "pain", id="chest pain", verdict="wrong"))
    assert (statuses(corrected, "Chest pain again."), corrected.corrections.ineffective) == ({}, [])
    assert statuses(corrected, "I have chest pain.") == {"chest pain": "present"}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (row("Mrs Quill has a headache", "head", correct_id="fever"), checks.PART_OF_A_WORD),
        (row("", "Headaches", id="headache", verdict="wrong"), checks.OWN_NAME),
    ],
)
def test_a_row_that_can_have_no_effect_is_reported_without_its_words(detect, caplog, given, reason):
    corrected = detect.with_corrections([{"evidence": "wobbles", "correct_id": "nausea"}, given])
    assert [(one.where, why) for one, why in corrected.corrections.ineffective] == [
        ("corrections[1]", reason)
    ]
    assert "corrections[1]" in caplog.text and "Quill" not in caplog.text
    assert corrected("My head has a headache") == detect("My head has a headache")


def test_a_link_that_can_have_no_effect_is_reported(link):
    rows = [
        row("podagra flare-up", "podagra", correct_id="B2"),
        row("wheezles", "wheezles", correct_id="B2", correct_status="absent"),
        row("no puffles", "no puffles", correct_id="B2"),
        row("asthma; toe trouble", "toe trouble", correct_id="A1.0"),
    ]
    reasons = [why for _, why in link.with_corrections(rows).corrections.ineffective]
    assert reasons == [checks.PART_OF_A_PHRASE, checks.NOT_PRESENT, checks.NOT_PRESENT]


def test_a_heading_is_no_answer_but_the_rejection_beside_it_holds(link):
    corrected = link.with_corrections(row("asthma", "asthma", id="B2", verdict="wrong", correct_id="A1"))
    assert [why for _, why in corrected.corrections.ineffective] == [checks.HEADING]
    assert corrected("asthma")["id"] is None


def test_a_rejected_code_does_not_give_way_to_its_heading(link):
    assert link("gout of the foot")["id"] == "A1.0"
    corrected = link.with_corrections(row("", "gout of the foot", id="A1.0", verdict="wrong"))
    answer = corrected("gout of the foot")
    assert answer["id"] is None and "A1" not in [one["id"] for one in answer["candidates"]]


@pytest.mark.parametrize(
    "phrase", ["1. nausea 2. headache", "no nausea or headache", "gout, no nausea, headache"]
)
def test_a_verdict_on_a_lists_item_changes_that_item_alone(phrase):
    link = Linker([*TERMS, "gout"])

    def parts(linker):
        return {part["text"]: (part["id"], part["status"]) for part in linker(phrase)["parts"]}

    for item in ("nausea", "headache"):
        rejected = link.with_corrections(row(phrase, item, id=item, verdict="wrong"))
        assert parts(rejected) == parts(link) | {item: (None, parts(link)[item][1])}
        assert rejected.corrections.ineffective == []
        doubted = link.with_corrections(row(phrase, item, id=item, correct_status="uncertain"))
        assert parts(doubted) == parts(link) | {item: (item, "uncertain")}
        assert doubted(f"denies {item}")["status"] == "absent"


def test_a_linked_phrase_attracts_like_phrases():
    link = Linker(TERMS)
    corrected = link.with_corrections({"evidence": "brain zaps", "correct_id": "seizure"})
    assert corrected("zapping brain")["id"] == "seizure" != link("zapping brain")["id"]
    assert corrected("headache") == link("headache")


@pytest.mark.parametrize(
    "given", [{"evidence": "!", "correct_id": "fever"}, Correction("!", correct_id="fever")]
)
def test_evidence_without_a_word_is_refused(detect, given):
    with pytest.raises(InputError, match="has no words"):
        detect.with_corrections([given])
