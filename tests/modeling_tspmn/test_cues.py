import pytest

from modeling_tspmn.cues_tspmn import cue_status

CASES = {
    "absent": [
        "She denies <fever>.",
        "Patient denies any cough, chills or <fever>.",
        "The culture is negative for <strep>.",
        "No <fever>, but I do cough",
        "I don’t have a <headache>",
        "without <nausea>",
        "<Pneumonia> was ruled out.",
        "Fever: yes. <Cough>: no",
        "<no fever>",
        "<Rash>:nil",
        "<Rash>: no\nItch: yes",
        "没有<发烧>",
        "不<发烧>也不咳嗽",
        "不发烧也不<咳嗽>",
        "无发热、<咳嗽>",
    ],
    "present": [
        "No fever, but I do <cough>",
        "no fever but <cough>",
        "No fever. <Cough> at night.",
        "No fever, I have a <cough>",
        "I <cough>, no fever",
        "I have a <cough> and the fever is gone",
        "There is no improvement in the <pain>.",
        "The <pain> has not resolved",
        "I <can't sleep>",
        "I can't <sleep>",
        "I have <no appetite>",
        "I know the <nose bleeds> are normal",
        "No rash, the <itch> is driving me mad",
        "The cream isn't working on the <itch>",
        "I never felt such <pain>",
        "I did not drive as I was <dizzy>",
        "无痛性<黄疸>",
        "<睡不着>",
        "没有发烧，<咳嗽>",
        "不发烧但是<咳嗽>",
        "肚子不舒服还<恶心>",
        "<没有食欲>",
    ],
    "uncertain": [
        "possible <pneumonia>",
        "I might have a <fever>",
        "<Sepsis> cannot be ruled out",
        "A <fracture> cannot be safely excluded",
        "We cannot fully exclude a <fracture>",
        "可能是<肺炎>",
    ],
}


def status_of(marked, before=(), after=(), role="patient"):
    start, end = marked.index("<"), marked.index(">") - 1
    turns = [*before, (role, marked.replace("<", "").replace(">", "")), *after]
    return cue_status([{"role": r, "content": c} for r, c in turns], len(before), start, end)


@pytest.mark.parametrize(("marked", "status"), [(text, s) for s, texts in CASES.items() for text in texts])
def test_cues_give_the_status(marked, status):
    assert status_of(marked) == status


@pytest.mark.parametrize(
    ("question", "answer", "status"),
    [
        ("Any <fever>?", "No.", "absent"),
        ("Do you have a <fever>", "Yes, since Monday", "present"),
        ("Any <fever>?", "I'm not sure", "uncertain"),
        ("Any <rash>?", "I have no rash.", "absent"),
        ("Is she <dizzy>?", "Um, she isn't.", "absent"),
        ("Do you drink? This is <gout>.", "No.", "present"),
        ("How long have you had the <rash>?", "Not long.", "present"),
        ("<头晕>吗", "我没有", "absent"),
        ("有没有<发烧>", "没有", "absent"),
        ("<咳嗽>吗", "有一点", "present"),
    ],
)
def test_a_doctors_question_takes_the_patients_answer(question, answer, status):
    assert status_of(question, [("patient", "no")], [("patient", answer)], role="doctor") == status


def test_a_denial_that_is_the_terms_own_name_denies_nothing():
    assert cue_status("no sweating", 0, 0, 11, term="No sweating") == "present"
