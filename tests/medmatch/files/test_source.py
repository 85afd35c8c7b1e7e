import csv

import pytest

from medmatch.errors import InputError
from medmatch.files import source
from medmatch.terminology import Term, TerminologyFile
from tests.medmatch.files.samples import texts_of


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "gb18030") for text in ("做了B超和CT，没有发烧", "这两天眼睛很痒，还一直流鼻涕")),
        *((text, "cp1252") for text in ("fièvre", "can’t sleep – 38°C", "inflamação", "Übelkeit")),
        *((text, "cp1252") for text in ("dizzy at the café", "he wrote “numb…”", "took 50 µg")),
        ("這兩天喉嚨很痛，也沒有胃口", "big5"),
        ("昨日からお腹が痛くて眠れません", "shift_jis"),
    ],
)
def test_a_legacy_encoding_is_read_and_named(saved, notes, text, encoding):
    assert texts_of(saved("a.csv", f"id,text\n1,{text}\n".encode(encoding))) == [text]
    assert "--encoding" in notes.text


@pytest.mark.parametrize("text", ["Sjögren and 39˚C", "pulse ˂ 50", "ͷ", "a\x0bb\x1a", "~{ab~} +AGE-"])
def test_utf8_is_never_taken_for_anything_else(saved, notes, text):
    assert (texts_of(saved("a.csv", f"text\n{text}\n")), notes.text) == ([text], "")


def test_the_first_accent_may_come_after_megabytes(saved):
    content = "text\n" + "a cough that keeps me up\n" * 100_000 + "Ménière’s disease\n"
    assert texts_of(saved("a.csv", content.encode("cp1252")))[-1] == "Ménière’s disease"


def test_an_encoding_may_be_given_for_the_input_and_for_the_terms(saved):
    path = saved("a.csv", "text,term\n痛,痛\n".encode("gb18030"))  # these bytes are valid UTF-8 too
    assert texts_of(path, encoding="gb18030") == ["痛"]
    assert TerminologyFile(path, encoding="gb18030").read().terms == [Term("痛", "痛")]
    assert TerminologyFile(path, encoding="gb18030").digest != TerminologyFile(path).digest
    with pytest.raises(InputError, match="--terms-encoding hex is not an encoding"):
        TerminologyFile(path, encoding="hex").read()


def test_a_real_gb18030_file(real_data):
    path = real_data / "toyhom" / "internal_medicine_gb18030.csv"
    with path.open(encoding="gb18030", newline="") as file:
        expected = [row["ask"].strip() for row in csv.DictReader(file)]
    assert [text.strip() for text in texts_of(str(path), text_column="ask")] == expected


def test_a_damaged_file_of_a_few_characters_is_never_misread_in_silence(saved, notes):
    texts_of(saved("a.csv", "text\n发烧咳嗽\n".encode() + b"a\xffb\n"))
    assert "is not UTF-8" in notes.text


@pytest.mark.parametrize("sample", [20, 54, 55, 56])
def test_utf8_is_read_if_the_sample_is_all_ascii_or_ends_within_a_character(
    saved, notes, monkeypatch, sample
):
    monkeypatch.setattr(source, "ENCODING_SAMPLE", sample)
    texts = ["a cough that keeps me up all night long", "这两天眼睛很痒"]
    assert (texts_of(saved("a.csv", "\n".join(["text", *texts]))), notes.text) == (texts, "")


def test_a_legacy_character_beyond_the_sample_is_refused_with_its_line(saved, monkeypatch):
    monkeypatch.setattr(source, "ENCODING_SAMPLE", 20)
    with pytest.raises(InputError, match=r"line 3: not valid utf-8.*--encoding"):
        texts_of(saved("a.csv", "text\na cough that keeps me up\nfièvre\n".encode("cp1252")))
