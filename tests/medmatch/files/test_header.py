import pytest

from medmatch.errors import InputError
from tests.medmatch.files.samples import in_both_forms, texts_of


@pytest.mark.parametrize(
    "above",
    [
        [["Text"]],
        [["Query", ""], []],
        [["Content", "May 2025"]],
        [["Ward 5"], ["Message"]],
        [["Exported by", "the portal", "today"], []],
    ],
)
def test_a_title_is_not_the_header_even_if_it_is_a_columns_name(saved, notes, above):
    for path in in_both_forms(
        saved, [*above, ["bed", "sent", "message"], ["1", "am", "itchy"], ["2", "pm", "sore"]]
    ):
        assert texts_of(path) == ["itchy", "sore"]
    assert notes.text.count("what is above it is passed over") == 2


@pytest.mark.parametrize("title", [["Messages"], ["Text", ""]])
@pytest.mark.parametrize("header", [[["bed", "problem"]], []])
def test_a_title_is_not_the_header_even_if_no_other_row_names_the_column(saved, title, header):
    for path in in_both_forms(saved, [title, *header, ["1", "itchy"], ["2", "sore"], ["3", "numb"]]):
        with pytest.raises(InputError, match="2: no column 'text'"):
            texts_of(path)


@pytest.mark.parametrize("gap", [[], [[]]])
@pytest.mark.parametrize("key", ["7", "B7"])
def test_a_cell_of_data_never_becomes_the_header(saved, key, gap):
    rows = [
        ["bed", "problem", "via"],
        ["B6", "itchy", "call"],
        *gap,
        [key, "sore", "text"],
        ["B8", "numb", "call"],
    ]
    for path in in_both_forms(saved, rows):
        with pytest.raises(InputError, match=r"1: no column 'text'. Columns found: 'bed', 'problem', 'via'"):
            texts_of(path)
        assert texts_of(path, text_column="problem") == ["itchy", "sore", "numb"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("message\nitchy\nmessage\nsore\n", ["itchy", "message", "sore"]),
        ("text\nhot, dizzy\nsore\nhot, 39\n", ["hot, dizzy", "sore", "hot, 39"]),
        (",text\n0,text\n1,sore\n", ["text", "sore"]),
        ("text\nitchy\nsore, message\nnumb\n", ["itchy", "sore, message", "numb"]),
    ],
)
def test_a_text_that_is_a_columns_name_is_a_text(saved, content, texts):
    assert texts_of(saved("a.csv", content)) == texts


def test_the_header_of_a_joined_file_is_passed_over_with_a_note(saved, notes):
    assert texts_of(saved("a.csv", "id,text\n1,itchy\nid,text\n2,sore\n")) == ["itchy", "sore"]
    assert "line 3 repeats the header" in notes.text


@pytest.mark.parametrize(
    "rows",
    [
        [["MRN-17", "1969-07-01", "coughs blood"], ["MRN-18", "1990-02-02", "sore"]],
        [["Ann Lee", "coughs blood"], ["Bo Yu", "sore"]],
        [["A17", "coughs blood"], ["A18", "sore"]],
        [["coughs blood"], ["sore"]],
    ],
)
def test_a_file_without_a_header_is_refused_and_no_cell_is_quoted(saved, rows):
    for path in in_both_forms(saved, rows):
        with pytest.raises(InputError, match="no header, add one") as refusal:
            texts_of(path)
        assert not any(cell in str(refusal.value) for cell in rows[0])


@pytest.mark.parametrize("above", ["sep=,\n", "# Exported: today\n# Ward 5\n", "\n" * 60])
def test_a_single_column_may_have_a_preamble(saved, above):
    assert texts_of(saved("a.csv", f"{above}text\nitchy\n")) == ["itchy"]
