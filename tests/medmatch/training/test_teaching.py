from types import SimpleNamespace

import pytest

from medmatch import Detector
from medmatch.scoring.tspmn import TSPMNScorer
from medmatch.training.teaching.lessons import lessons_of, passages_of
from medmatch.training.teaching.names import TeacherNames
from tests import tiny

# The teacher knows each term's first wording, and the student can learn the others only from labels.
TERMS = [{"term": term, "synonyms": wordings[:1]} for term, wordings in tiny.WORDINGS.items()]


@pytest.fixture
def teach(cli, encoder, slot_file, tmp_path, monkeypatch):
    monkeypatch.setattr("medmatch.languages.ENGLISH.encoder", encoder)
    terms = tiny.write_lines(tmp_path / "terms.jsonl", TERMS)
    given = ("--input", slot_file, "--terms", terms, "--output_dir", tmp_path / "out", "--frozen_layers", 0)
    return lambda *flags: cli("teach", *given, "--learning_rate", 3e-3, *flags)


def found(folder, text):
    return [entry["term"] for entry in Detector(folder)(text)]


def test_a_student_learns_with_no_labels_and_says_how_long_it_takes(teach, tmp_path):
    outcome = teach("--max_steps", 150)
    assert outcome.records[0]["agreement_micro_f1"] > 0.85
    assert found(tmp_path / "out", "hello doctor, burning up") == ["fever"]
    assert "more minute" in outcome.err and "nobody can say" in outcome.err


def test_thirty_rows_teach_what_the_teacher_lacks_and_no_other_term_is_forgotten(teach, tmp_path):
    rows = [row for row in tiny.messages(200, seed=5) if "fever" not in row["labels"]][:30]
    outcome = teach(
        "--max_steps",
        250,
        "--tuning_steps",
        100,
        "--train_file",
        tiny.write_lines(tmp_path / "rows.jsonl", rows),
    )
    figures = outcome.records[0]
    assert "by cross-validation" in outcome.err and figures["student_micro_f1"] > figures["teacher_micro_f1"]
    assert [found(tmp_path / "out", text) for text in ("barking, thank you", "burning up, thank you")] == [
        ["cough"],
        ["fever"],
    ]


UNTRAINED = ("--max_steps", 1, "--learning_rate", 0, "--similarity", "false")


def test_a_worse_student_answers_only_if_asked_to(teach, tmp_path):
    rows = tiny.messages(30, seed=6)
    labelled = ("--validation_file", tiny.write_lines(tmp_path / "rows.jsonl", rows))
    texts = [row["text"] for row in rows]
    outcome = teach(*UNTRAINED, *labelled)
    assert outcome.status == 0 and "worse than its teacher" in outcome.err
    saved = Detector(tmp_path / "out")
    teachers = Detector(terms=saved.terminology)(texts)
    assert saved(texts) == teachers
    assert teach(*UNTRAINED, *labelled, "--use_student").status == 0
    assert Detector(tmp_path / "out")(texts) != teachers


def test_with_no_labels_a_student_drops_none_of_its_teachers_sure_findings(teach, tmp_path):
    assert teach(*UNTRAINED).status == 0
    student, text = Detector(tmp_path / "out"), "No fever, but a bad cough."
    sure = Detector(terms=student.terminology, threshold=0.6)(text)
    assert len(sure) == 2 and all(finding in student(text) for finding in sure)


def test_a_reviewed_sheet_teaches_too_and_its_words_stay_out_of_the_models_files(teach, tmp_path):
    (tmp_path / "sheet.csv").write_text("evidence,correct_id\nbarking,cough\n")
    assert teach("--max_steps", 250, "--corrections", tmp_path / "sheet.csv").status == 0
    assert found(tmp_path / "out", "barking, please help") == ["cough"]
    assert '"barking"' not in (tmp_path / "out" / "config.json").read_text()


def test_texts_with_no_term_are_refused(teach, tmp_path):
    (tmp_path / "chat.txt").write_text("thank you\n")
    assert teach("--input", tmp_path / "chat.txt").refusal("finds no term")


def test_lessons_leave_out_held_out_texts_and_a_broad_term_beside_a_narrower_one(encoder):
    assert passages_of(["A cough.", "No fever", "no  FEVER"], {"acough."}, 9, 0) == ["no  FEVER"]
    teacher = Detector(encoder, ["pain", "back pain", "xerostomia"])
    lessons = lessons_of(
        teacher, ["Back pain. The pain is bad.", "No pain.", "a dry mouth", "dry mouth again"]
    )
    assert [lesson.statuses for lesson in lessons[:2]] == [{1: 0}, {0: 1}]
    names = TeacherNames(teacher, lessons)
    assert [name.lower() for name in names.vocabulary()[2].synonyms] == ["dry mouth"]
    assert len(set(names.planted(20, 0))) > 10


@pytest.mark.parametrize(
    ("defers_from", "threshold", "expected"),
    [
        (None, 0.5, ["increased appetite", "loss of appetite", "insomnia"]),
        (0.6, 0.5, ["increased appetite", "insomnia"]),
        (0.6, 0.8, ["insomnia"]),
        (0.75, 0.5, ["increased appetite", "loss of appetite", "insomnia"]),
    ],
)
def test_an_unchecked_model_does_not_find_a_second_term_in_the_words_of_another(
    encoder, defers_from, threshold, expected
):
    text = "increased appetite, and I count sheep"
    answers = [
        ("increased appetite", 0.7, 0, 18),
        ("loss of appetite", 0.9, 10, 18),
        ("insomnia", 0.9, 26, 37),
    ]
    teacher = Detector(encoder, terms=[name for name, *_ in answers])

    def pipeline(texts, terms, threshold):
        entries = [
            {"id": name, "term": name, "score": score, "evidence": {"start": start, "end": end}}
            for name, score, start, end in answers
        ]
        return [[entry for entry in entries if entry["score"] >= threshold]]

    pipeline.model = SimpleNamespace(config=SimpleNamespace(uses_status_head=False))
    finder = TSPMNScorer(
        pipeline,
        teacher.terminology,
        teacher.scoring.default.aligner,
        teacher.scoring,
        0.5,
        defers_from=defers_from,
    )
    (found,) = finder([teacher.reader(text)], threshold)
    assert [teacher.terminology[proposal.term].term for proposal in found] == expected
