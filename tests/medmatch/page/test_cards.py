import json

from medmatch.results import Thresholds

CODES = [
    {"id": "R50", "term": "Fevers", "billable": False},
    {
        "id": "R50.9",
        "term": "Fever, unspecified",
        "synonyms": ["fever"],
        "parents": ["R50"],
        "billable": True,
    },
    {"id": "R05.9", "term": "Cough, unspecified", "synonyms": ["cough"], "billable": True},
]


def test_a_term_has_one_card_with_its_answer_mentions_and_details(tab):
    text = "Nurse: Any fever?\nPatient: No. I have a severe headache. The headache woke me."
    reading = tab("read", task="detect", text=text)
    fever, headache = (card for card in reading["cards"] if card["kind"] == "found")
    cue = fever["mentions"][0]["cue"]
    assert [turn["role"] for turn in reading["turns"]] == ["Nurse", "Patient"]
    assert (fever["status"], text[cue["start"] : cue["end"]]) == ("absent", "No")
    first, _ = headache["mentions"]
    assert {"name": "severity", "value": "severe", "text": "severe"} in first["attributes"]


def test_one_mention_of_a_dialogue_in_json_is_corrected_alone(tab):
    turns = [{"role": "patient", "content": one} for one in ("I have a cough.", "That cough keeps me awake.")]
    text, second = json.dumps(turns), {"text": "cough", "turn": 1, "start": 5}
    tab(
        "corrections/judge", task="detect", text=text, mentions=[second], id="S2", means="S2", status="absent"
    )
    assert tab.rows("sentence") == [("That cough keeps me awake.",)]
    assert ["correction" in mention for mention in tab.cards(text)[0]["mentions"]] == [False, True]


def test_what_is_not_reported_is_shown_with_its_reason(tab):
    tab.judge("I have a cough.", "cough", "S2")
    (card,) = (one for one in tab.cards("I have a cough.") if one["id"] == "S2")
    assert (card["kind"], card["mentions"][0]["correction"]["verdict"]) == ("removed", "wrong")

    desk = tab.client.app.state.bench.desk
    desk.coder("detect").thresholds = desk.plain("detect").thresholds = Thresholds(0.9999)
    weak = tab.cards("My head is pounding.")[0]
    assert (weak["kind"], weak["term"]) == ("weak", "headache")
    tab.judge("My head is pounding.", weak["mentions"][0]["text"], "S4", "S4")
    assert tab.found("My head is pounding.") == {"headache": "present"}


def test_a_phrase_says_why_it_has_no_code_and_takes_no_heading(start, tmp_path):
    (tmp_path / "codes.json").write_text(json.dumps(CODES))
    tab = start(tmp_path / "codes.json")
    reasons = [tab.cards(phrase, "link")[0]["reason"] for phrase in ("no fever", "?fever", "fever")]
    assert reasons == ["denied", "doubted", None]
    assert tab.cards("parking permit", "link")[0]["reason"] in ("weak", "unknown")
    verdict = {"task": "link", "text": "hot", "mentions": [{"text": "hot"}]}
    assert "heading" in tab.refusal("corrections/judge", **verdict, means="R50")
    tab("corrections/judge", **verdict, means="R50.9")
    assert tab.found("hot", "link") == {"Fever, unspecified": "present"}


def test_each_part_of_a_phrase_is_corrected_alone(tab):
    phrase = "no fever, cough, ?nausea"
    for card, means in zip(tab.cards(phrase, "link"), ("S4", "S2", "S5"), strict=True):
        assert card["candidates"][0]["id"] == card["id"]
        verdict = {"task": "link", "text": phrase, "mentions": card["mentions"], "id": card["id"]}
        tab("corrections/judge", **verdict, means=means)
    assert list(tab.found(phrase, "link")) == ["headache", "cough", "vomiting"]


def test_with_several_terminologies_equal_ids_stay_apart(start, terms, tmp_path):
    (tmp_path / "skin.csv").write_text("id,term\nS1,rash\n")
    tab, text = start(terms, tmp_path / "skin.csv"), "A fever and a rash."
    tab.judge(text, "rash", "S1", member="skin.csv")
    assert tab.found(text) == {"fever": "present"} and tab.rows("term") == [("rash",)]
    tab.judge(text, "fever", "S1", "S1", member="ward.csv")
    assert tab.found(text) == {"fever": "present"} and len(tab.rows()) == 2
    tab.judge(text, "fever", "S1", "S1", member="ward.csv", means_member="skin.csv")
    assert tab.found(text) == {"rash": "present"}


def test_two_phrases_are_compared(tab):
    assert tab("match", text="heart attack", text_pair="myocardial infarction")["match"]
    assert "both" in tab.refusal("match", text="gout", text_pair=" ")
