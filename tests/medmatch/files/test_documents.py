import pytest

from medmatch.errors import InputError
from medmatch.files.documents import Documents
from tests.medmatch.files.samples import workbook


def test_documents_are_a_text_each(saved, tmp_path):
    (tmp_path / "ward").mkdir()
    note = "id,text\nShe denies\nitching.\n\nPlan: rest.\n"
    saved("b.txt", note.encode("utf-16"))
    saved("ward/a.md", "")
    saved(".DS_Store", b"\0")
    expected = [{"file": "b.txt", "text": note}, {"file": "ward/a.md", "text": ""}]
    assert [row.values for row in Documents(str(tmp_path))] == expected
    assert [row.values for row in Documents(str(tmp_path / "b.txt"))] == expected[:1]


@pytest.mark.parametrize(
    ("content", "message"),
    [(rb"{\rtf1 sore}", "RTF"), (workbook([["a"]]), "not text"), ("a\n" * 500_001, "limit")],
    ids=range(3),
)
def test_a_document_that_is_no_text_is_refused_by_name(saved, tmp_path, content, message):
    saved("letter", content)
    with pytest.raises(InputError, match=f"letter.*{message}"):
        list(Documents(str(tmp_path)))
