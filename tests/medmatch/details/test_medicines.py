from dataclasses import replace

import pytest

from medmatch import Detector


@pytest.mark.parametrize(
    ("text", "dose", "unit"),
    [
        ("digoxin 62.5 micrograms", 62.5, "mcg"),
        ("she had 1,5 g of paracetamol", 1.5, "g"),
        ("three 200 mg tablets of ibuprofen", 600, "mg"),
        ("naproxen 250 mg, take two twice a day", 500, "mg"),
        ("paracetamol 1 g (2 tablets)", 1, "g"),
        ("salbutamol 4 puffs", 4, "puff"),
        ("gentamicin 7mg/kg", 7, "mg/kg"),
        ("bisoprolol went up from 2.5 to 5 mg", 5, "mg"),
        ("metformin was reduced from 1 g bd to 500 mg bd", 500, "mg"),
        ("cefalexin 125 mg/5 mL, 7.5 mL qds", 7.5, "mL"),
        ("cefalexin 50 mg/kg/day in 4 divided doses", 12.5, "mg/kg"),
        ("furosemide 80 bid", 80, None),
        ("doxycycline 100 mg, dispense 14 capsules", 100, "mg"),
        ("布洛芬每次两粒", 2, "capsule"),
        ("codeine 8/500 mg", None, "mg"),
        ("codeine 8/500 mg, two tablets at night", 2, "tablet"),
        ("penicillin 2 MU q4h", 2_000_000, "unit"),
        ("gentamicin 5 mg·kg−1·d−1", 5, "mg/kg/day"),
        ("prednisolone was infused continuously at 2 mg/kg", 2, "mg/kg"),
        ("three 40 mg boluses of furosemide", 40, "mg"),
    ],
)
def test_a_dose_is_for_one_administration(detector, text, dose, unit):
    [finding] = detector(text)
    found = finding["mentions"][0]["attributes"]["dose"]
    assert (found["value"], found.get("unit")) == (dose, unit)
    assert text[found["start"] : found["end"]] == found["text"]


@pytest.mark.parametrize(
    "text",
    [
        "aspirin 75000 g",
        "aspirin 0 mg",
        "aspirin 75 florps",
        "digoxin 1.4 ng/mL",
        "aspirin and blorvastatin 20 mg",
        "aspirin and 20 mg of blorvastatin",
        "paracetamol, no more than 4 g a day",
        "a cumulative prednisolone dose of 900 mg",
    ],
)
def test_what_is_not_its_dose_gives_no_value(details, text):
    [found] = details(text).values()
    assert "dose" not in found


@pytest.mark.parametrize(
    ("words", "times"),
    [
        *[("b.d.", 2), ("TDS", 3), ("q6h", 4), ("8-hourly", 3), ("qHS", 1), ("4x a day", 4), ("1-0-1", 2)],
        *[("on alternate days", 0.5), ("once a week", 1 / 7), ("every 4-6 hours", 4), ("q6h prn", None)],
        *[("一天三次", 3), ("每12小时一次", 2), ("必要时", None)],
    ],
)
def test_a_frequency_is_times_a_day(details, words, times):
    assert details(f"naproxen 250mg {words}")["naproxen"]["frequency"] == pytest.approx(times, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "IV furosemide 40 mg bd x3d, prednisolone 30mg po od for 1/52",
        "40 mg of furosemide IV twice daily for three days and 30 mg oral prednisolone daily for a week",
        "furosemide\t40 mg\tIV\tBID\t3 days\nprednisolone\t30 mg\tPO\tQD\t7 days",
        "Drug: furosemide\nDose: 40 mg\nRoute: IV\nFrequency: q12h\nFor 3 days\nprednisolone30mg PO mane x7d",
    ],
)
def test_each_medicine_has_its_own_regimen(details, text):
    assert details(text) == {
        "furosemide": {"dose": 40, "route": "intravenous", "frequency": 2, "duration": 3},
        "prednisolone": {"dose": 30, "route": "oral", "frequency": 1, "duration": 7},
    }


def test_doses_that_are_listed_apart_go_in_order(details):
    for text in (
        "lisinopril/hydrochlorothiazide 10/25 mg",
        "lisinopril and hydrochlorothiazide, 10 mg and 25 mg respectively",
    ):
        assert details(text) == {"lisinopril": {"dose": 10}, "hydrochlorothiazide": {"dose": 25}}


@pytest.mark.parametrize(
    ("text", "use"),
    [
        ("Warfarin was withheld.", "stopped"),
        ("We discontinued aspirin and warfarin.", "stopped"),
        ("Warfarin made me bruise so I stopped it. Warfarin is horrible.", "stopped"),
        ("When I stopped warfarin I felt better", "stopped"),
        ("no I stopped the warfarin", "stopped"),
        ("I used to take warfarin", "stopped"),
        ("Stopped:\n- aspirin\n- warfarin", "stopped"),
        ("She does not want warfarin.", "declined"),
        ("Warfarin was suggested but he refused.", "declined"),
        ("Allergies: eggs, warfarin", "allergy"),
        ("warfarin-allergic", "allergy"),
        ("Well, I'm allergic to, warfarin.", "allergy"),
        ("He is sensitive to warfarin.", "allergy"),
        ("He isn't taking warfarin.", None),
        ("Warfarin is contraindicated.", None),
        ("已停用华法林", "stopped"),
        ("对华法林过敏", "allergy"),
    ],
)
def test_a_medicine_that_is_not_taken_is_not_affirmed(detector, text, use):
    [finding] = [one for one in detector.detect([text])[0] if one.term in ("warfarin", "华法林")]
    assert not finding.is_affirmed and finding.status == "absent"
    assert getattr(finding.mentions[0].attributes.get("use"), "value", None) == use


@pytest.mark.parametrize(
    "text",
    [
        "I forgot to take my warfarin",
        "She hasn't taken her warfarin today",
        "D/C home on warfarin",
        "I don't want to stop warfarin",
        "DH: warfarin\nNo allergies",
        "We ran out of warfarin on Friday",
        "Don't stop your warfarin.",
        "Can I stop warfarin for the dentist?",
        "Stop warfarin if you bleed.",
        "Takes warfarin, stopped drinking last year",
        "Warfarin stopped the clots",
        "Warfarin worked and aspirin was stopped.",
        "Warfarin for 3 months, then stop",
        "Warfarin was held on Monday and resumed on Friday.",
        "Plan: codeine prn, warfarin 3 mg daily",
        "Allergies: none known. On warfarin.",
        "Stop warfarin 5 mg. Start warfarin 3 mg.",
    ],
)
def test_a_medicine_that_goes_on_is_affirmed(detector, text):
    assert "warfarin" in [one.term for one in detector.detect([text])[0] if one.is_affirmed]


@pytest.mark.parametrize(
    "text",
    [
        "Changed from aspirin to clopidogrel.",
        "aspirin was swapped for clopidogrel",
        "Switched to clopidogrel from aspirin",
        "Replace aspirin with clopidogrel",
        "aspirin -> clopidogrel",
        "aspirin → clopidogrel",
        "aspirin stopped clopidogrel started",
    ],
)
def test_a_switch_stops_one_and_starts_another(details, text):
    assert details(text) == {"aspirin": {"use": "stopped"}, "clopidogrel": {"use": "started"}}


@pytest.mark.parametrize(
    "text",
    [
        "Allergies: penicillin (hives), codeine - confusion",
        "Hives to penicillin. Allergic to codeine, which causes confusion.",
    ],
)
def test_an_allergy_keeps_its_reaction(details, text):
    found = details(text)
    assert found["penicillin"] == {"use": "allergy", "reaction": "hives"}
    assert found["codeine"] == {"use": "allergy", "reaction": "confusion"}


def test_a_germs_sensitivity_is_no_allergy(details):
    assert details("Swab grew strep, sensitive to penicillin") == {"penicillin": {}}


def test_a_time_before_an_event_is_no_duration(details):
    assert "duration" not in details("Pause clopidogrel 5 days before the operation")["clopidogrel"]


def test_a_trained_status_does_not_pass_a_medicine_that_has_ended(monkeypatch):
    detect = Detector(terms=["warfarin", "aspirin"])
    scorer = detect.scoring.scorer

    def with_a_head(documents, threshold):
        return [[replace(one, status="present") for one in found] for found in scorer(documents, threshold)]

    monkeypatch.setattr(detect.scoring, "scorer", with_a_head)
    found = {one["term"]: one["status"] for one in detect("Warfarin was stopped. No aspirin.")}
    assert found == {"warfarin": "absent", "aspirin": "present"}


def test_a_listed_allergen_gives_the_term_for_its_allergy():
    detect = Detector(terms=["egg allergy", "allergy to bee venom", "asthma"])
    found = detect.detect(["Allergies: bee venom; eggs (rash)\nEats eggs? Unknown"])[0]
    assert {(one.term, one.time) for one in found if one.is_affirmed} == {
        ("egg allergy", "current"),
        ("allergy to bee venom", "current"),
    }


def test_the_next_turn_answers_a_question(detector, details):
    turns = ["What dose of naproxen are you on?", "500 mg, morning and night."]
    assert details(turns) == {"naproxen": {"dose": 500, "frequency": 2}}
    [finding] = detector([{"role": "doctor", "content": turns[0]}, {"role": "patient", "content": turns[1]}])
    dose = {"start": 0, "end": 6, "text": "500 mg", "value": 500, "unit": "mg", "turn": 1}
    assert finding["mentions"][0]["attributes"]["dose"] == dose
    assert details(["Any drug allergies?", "Just codeine."]) == {"codeine": {"use": "allergy"}}
    assert details(["Did you stop the naproxen?", "No."]) == {"naproxen": {}}


def test_the_text_tells_that_an_unknown_term_is_a_medicine():
    detect = Detector(terms=["zubrinex", "flarp"])
    found = {
        one["term"]: one["mentions"][0]["attributes"]
        for one in detect("Stopped zubrinex 5 mg. Severe flarp.")
    }
    assert (set(found["zubrinex"]), set(found["flarp"])) == ({"use", "dose"}, {"severity"})


def test_offsets_are_the_users_own(detector):
    text = "<p>Takes&nbsp;<b>aspirin</b> 75&nbsp;mg</p>"
    dose = detector(text)[0]["mentions"][0]["attributes"]["dose"]
    assert text[dose["start"] : dose["end"]] == dose["text"] == "75&nbsp;mg"
