"""A language is its folder, and no text is read by another's rules. The sentences are model-written."""

import logging

import pytest

from medmatch import Detector, Linker
from medmatch.languages import CHINESE, ENGLISH, UNKNOWN
from tests.conftest import run

TOY = {
    "stop_words.txt": "mi havas la\n",
    "conjunctions.txt": "kaj\n",
    "forms.txt": "febro febron\ntuso tuson\n",
    "context/cues.toml": '[[cues]]\nstatus = "absent"\nphrases = ["neniun"]\n\n[grammar]\nstop = ["sed"]\n',
}


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    return lambda: [message for message in caplog.messages if "neither" in message]


def test_a_folder_alone_adds_a_language(tmp_path):
    for name, content in TOY.items():
        (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "toy" / name).write_text(content)
    (tmp_path / "terms.txt").write_text("febro\ntuso\n")
    texts = ("Mi havas neniun febron, sed mi havas tuson.", "Mi havas no febron", "I have no febro")
    command = ("-m", "medmatch", "detect", *texts, "--terms", tmp_path / "terms.txt")
    outcome = run(*command, environment={"MEDMATCH_LANGUAGES": str(tmp_path)})
    statuses = [{found["term"]: found["status"] for found in record["terms"]} for record in outcome.records]
    assert statuses == [{"febro": "absent", "tuso": "present"}, {"febro": "present"}, {"febro": "absent"}]
    assert "neither" not in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "Pas de diarrhée",
        "Kein Fieber",
        "fiebre",
        "Non ho la tosse",
        "Нет температуры",
        "頭が痛いです",
        "두통",
    ],
)
def test_a_language_with_no_folder_gets_a_warning_however_short(text, warnings):
    assert Detector()(text) == []
    assert len(warnings()) == 1 and text not in warnings()[0]


def test_link_warns_too(warnings):
    Linker(["fever"])("keine Kopfschmerzen")
    assert len(warnings()) == 1


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("pt c/o sob, nkda, hx htn", ENGLISH),
        ("no diarrea or feber", ENGLISH),
        ("café au lait spots", ENGLISH),
        ("Tinea pedis", ENGLISH),
        ("α thalassemia", ENGLISH),
        ("ondansetron 4 mg po", ENGLISH),
        ("CT和MRI都正常", CHINESE),
        ("mi hijo no tiene tos", UNKNOWN),
    ],
)
def test_shorthand_misspellings_and_latin_are_english(text, language):
    assert Detector().reader(text).language is language


def test_no_english_cue_reads_another_language_but_a_users_rules_do(tmp_path):
    terms, text = ["fiebre", "dolor de cabeza"], "Son tres días de fiebre, sin dolor de cabeza"
    assert {(one["subject"], one["status"]) for one in Detector(terms=terms)(text)} == {
        ("patient", "present")
    }
    (tmp_path / "es.toml").write_text('[[cues]]\nstatus = "absent"\nphrases = ["sin", "{relative} niega"]\n')
    found = Detector(terms=terms, context_rules=[tmp_path / "es.toml"])(text)
    assert {one["term"]: one["status"] for one in found} == {"fiebre": "present", "dolor de cabeza": "absent"}
