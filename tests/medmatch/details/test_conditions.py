import pytest

from medmatch import Detector


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("An excruciating headache since yesterday", "headache", {"severity": "severe", "duration": 1}),
        ("headache, 5/10, easing", "headache", {"severity": "moderate", "course": "improving"}),
        ("4/7 of mild-moderate nausea", "nausea", {"severity": "moderate", "duration": 4}),
        ("cough x3wks. It keeps getting worse.", "cough", {"duration": 21, "course": "worsening"}),
        ("The dizziness began two days ago", "dizziness", {"duration": 2}),
        ("The rash has nearly gone", "rash", {"course": "improving"}),
        ("The fever has settled", "fever", {"course": "resolved"}),
        ("R lower leg swelling", "swelling", {"side": "right", "site": "lower leg"}),
        ("rash over both elbows", "rash", {"side": "both", "site": "elbow"}),
        ("chest pain going down the left arm", "chest pain", {"site": "chest"}),
        ("左膝剧烈疼痛三天", "疼痛", {"side": "left", "site": "膝", "severity": "severe", "duration": 3}),
        ("咳嗽半个月，逐渐加重", "咳嗽", {"duration": 15, "course": "worsening"}),
    ],
)
def test_a_finding_has_the_details_that_are_stated(details, text, term, expected):
    assert details(text)[term] == expected


@pytest.mark.parametrize(
    "text",
    [
        "The headache isn't severe",
        "headache, no better",
        "No headache for a week",
        "headache is worse in the morning",
        "a headache two days ago",
        "I have a headache right now",
        "A headache. OK, right.",
        "headache, told to ring back",
        "She left with a headache",
        "headache, worsening eyesight",
        "headache after driving for 6 hours",
        "headache 14/10",
        "headache for 900 years",
        "Come back if the headache worsens or lasts for 3 days",
        "heart failure",
        "头晕，活动后加重",
    ],
)
def test_what_is_denied_or_of_something_else_is_not_given(details, text):
    assert list(details(text).values()) == [{}]


def test_a_denial_keeps_the_severity_that_it_is_limited_to(detector, details):
    assert details("No severe headache for a week") == {"headache": {"severity": "severe"}}
    assert detector("No severe headache for a week")[0]["status"] == "absent"


def test_a_laboratorys_mark_for_low_is_no_side():
    detect = Detector(terms=["hypokalemia", "swelling"])
    found = {one["term"]: one["mentions"][0]["attributes"] for one in detect("K 2.9 (L). Swelling (L) calf.")}
    assert "side" not in found["hypokalemia"] and found["swelling"]["side"]["value"] == "left"


def test_a_list_shares_a_duration_but_no_severity(details):
    assert details("Two days of severe diarrhea and nausea") == {
        "diarrhea": {"duration": 2, "severity": "severe"},
        "nausea": {"duration": 2},
    }
    assert details("asthma, cough for 5 days") == {"asthma": {}, "cough": {"duration": 5}}
    assert details("cough 5 days fever 2 days") == {"cough": {"duration": 5}, "fever": {"duration": 2}}


def test_a_list_shares_a_place_only_among_local_findings(details):
    place = {"side": "right", "site": "wrist"}
    assert details("fever, pain and swelling of the right wrist") == {
        "fever": {},
        "pain": place,
        "swelling": place,
    }


def test_the_length_of_a_treatment_is_not_the_diseases(details):
    found = details("penicillin 500 mg for tonsillitis for 10 days")
    assert found == {"penicillin": {"dose": 500, "duration": 10}, "tonsillitis": {}}


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["How long has the cough been there?", "Oh, a couple of weeks."], {"duration": 14}),
        (["Hello.", "I've got a cough.", "When did it start?", "Five days ago."], {"duration": 5}),
        (["Hello.", "I've got a cough.", "How long have you smoked?", "Ten years."], {}),
        (["Is the cough improving?", "Yes."], {"course": "improving"}),
        (["Is the cough improving?", "Not really."], {}),
    ],
)
def test_the_next_turn_answers_a_question(details, turns, expected):
    assert details(turns)["cough"] == expected
