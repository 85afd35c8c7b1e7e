import csv
import gzip
import io
import json
import logging
import time

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from medmatch.data.labelled import Label, LabelledPair, read_labelled_texts, read_pairs
from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.cells import as_text
from medmatch.files.documents import Documents
from medmatch.files.layout import Layout
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology

CELLS = st.text(st.sampled_from('ab0.=,;|\t"\n 发烧é😀'), max_size=12).map(lambda text: f"x{text}y")
ROWS = st.lists(st.fixed_dictionaries({"id": CELLS, "text": CELLS}), min_size=1, max_size=4)


def delimited(rows, separator=",", encoding="utf-8", above=""):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return (above + text.getvalue()).encode(encoding)


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


FORMS = {
    "plain.csv": delimited,
    "semicolons.csv": lambda rows: delimited(rows, ";", "utf-8-sig"),
    "declared.csv": lambda rows: delimited(rows, "|", above="sep=|\n"),
    "titled.csv": lambda rows: delimited(rows, above="Ward 5, March\n\n,\n") + b"\n,\n",
    "unicode.txt": lambda rows: delimited(rows, "\t", "utf-16"),
    "unmarked.tsv": lambda rows: delimited(rows, "\t", "utf-16-le"),
    "packed.csv.gz": lambda rows: gzip.compress(delimited(rows)),
    "lines.jsonl": lambda rows: "\r\n\r\n".join(map(json.dumps, rows)).encode(),
    "list.json": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).encode(),
    "wrapped.json": lambda rows: json.dumps({"version": 1, "data": rows}).encode(),
    "book.xlsx": lambda rows: workbook(
        [["Report"], [], list(rows[0]), *([row[name] for name in rows[0]] for row in rows)]
    ),
    "table.parquet": parquet,
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return save


def texts_of(path, **layout):
    return [as_text(row.get("text"), row.where) for row in Layout(**layout).open(path, columns.TEXT)]


@pytest.fixture
def notes(caplog, monkeypatch):
    """What the reader tells the user."""
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    caplog.set_level(logging.INFO, "medmatch")
    return caplog


@pytest.mark.parametrize("name", FORMS)
@given(rows=ROWS)
def test_the_same_content_reads_the_same_in_every_form(saved, name, rows):
    assert [row.values for row in Layout().open(saved(name, FORMS[name](rows)), columns.TEXT)] == rows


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


def in_both_forms(saved, rows):
    """Yield the paths of a CSV file and a workbook with these rows."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    yield saved("a.csv", text.getvalue())
    yield saved("a.xlsx", workbook(rows))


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


def test_a_sheet_that_describes_the_columns_is_not_the_data(saved, notes):
    legend = [["field", "type"], ["patient_id", "text"], ["problem", "text"]]
    with pytest.raises(InputError, match="--sheet"):
        texts_of(saved("a.xlsx", workbook([["patient_id", "problem"], ["1", "itchy"]], legend)))
    assert texts_of(saved("b.xlsx", workbook(legend, [["patient_id", "text"], ["1", "itchy"]]))) == ["itchy"]
    assert "'Sheet2': only this sheet" in notes.text


def with_formula(value):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["id", "text"])
        sheet.write("A2", "1")
        sheet.write_formula("B2", '=LOWER("SORE")', None, value)
    return file.getvalue()


def test_a_formula_gives_its_value_or_is_refused(saved):
    assert texts_of(saved("a.xlsx", with_formula("sore"))) == ["sore"]
    for content in (with_formula(0), workbook([["id", "text"], ["1", '=LOWER("SORE")']])):
        with pytest.raises(InputError, match=r"cell B2: a formula .* Open the workbook"):
            texts_of(saved("b.xlsx", content))


def test_formatted_empty_cells_far_to_the_right_cost_nothing(saved):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["text"], ["sore"]])))
    for row in range(1, 3000):
        book.worksheets[1].cell(row, 16_384).number_format = "0.0"
    book.save(path := saved("a.xlsx", b""))
    started = time.process_time()
    assert texts_of(path) == ["sore"]
    assert time.process_time() - started < 3


def test_tabs_need_no_quoting_but_a_quoted_line_break_is_never_split(saved):
    stray = '1\t"dull" ache\n'
    assert texts_of(saved("a.tsv", f'id\ttext\n{stray}2\t"5 ft\n3\tsore\n')) == [
        '"dull" ache',
        '"5 ft',
        "sore",
    ]
    for rows in (f'{stray}2\t"itchy\nand sore"\n', f'2\t"itchy\n\nred\nand sore"\n{stray}'):
        with pytest.raises(InputError, match=r"line \d: a quotation mark"):
            texts_of(saved("b.tsv", f"id\ttext\n{rows}"))


def test_no_column_is_lost_to_another_of_its_name(saved):
    names, cells = ["dose", "dose_3", "dose", "text"], ["a", "b", "c", "d"]
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table([[cell] for cell in cells], names=names), file)
    as_json = '{"dose": "a", "dose_3": "b", "dose": "c", "text": "d"}'
    for path in (
        *in_both_forms(saved, [names, cells]),
        saved("a.parquet", file.getvalue()),
        saved("a.jsonl", as_json),
    ):
        (row,) = Layout().open(path, columns.TEXT)
        assert (list(row.values.values()), row.values["dose_3"]) == (cells, "b")


@pytest.mark.parametrize(
    "first", ["[ ] rash", "[] rash", "[[name]] has a rash", '["sic"] rash', "{left} rash"]
)
def test_prose_may_begin_with_a_bracket(saved, first):
    assert texts_of(saved("a.txt", f"{first}\n[x] itch\n")) == [first, "[x] itch"]


@pytest.mark.parametrize(
    "content", ['["a", "b"]', '[\n"a",\n"b"]', '[{"text": "a"}, "b"]', '{"text": "a"}\n"b"']
)
def test_json_is_known_without_its_name(saved, content):
    assert texts_of(saved("a.txt", content)) == ["a", "b"]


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


def test_codes_stay_text_and_na_is_a_word(saved):
    codes = ["0010", "250.00", "1E5", "NA"]
    as_csv = saved("a.csv", "ID,Term\n" + "".join(f"{code},{code}\n" for code in codes))
    assert [(term.id, term.term) for term in load_terminology(as_csv)] == list(zip(codes, codes, strict=True))
    as_json = saved("a.jsonl", '{"id": 250.00, "term": "a"}\n{"id": 1E5, "term": "b"}')
    assert [term.id for term in load_terminology(as_json)] == codes[1:3]
    book = openpyxl.load_workbook(io.BytesIO(workbook([["id", "term"], [10, "a"], [250, "b"], [7, "c"]])))
    book.worksheets[1]["A2"].number_format, book.worksheets[1]["A3"].number_format = "0000", "0.00"
    book.save(path := saved("a.xlsx", b""))
    assert [term.id for term in load_terminology(path)] == ["0010", "250.00", "7"]


def test_plain_text_is_a_text_on_each_line(saved):
    lines = ['"No fever", she said', "[urgent] cough; then, a text", "message, again"]
    assert texts_of(saved("a.txt", "\r\n\r\n".join(lines))) == lines


def test_a_single_column_keeps_its_commas_and_its_empty_texts(saved):
    assert texts_of(saved("a.csv", 'Text\nfever, cough\n""\n\nrash; itch\n')) == [
        "fever, cough",
        "",
        "rash; itch",
    ]


def test_a_flag_chooses_the_column_or_the_sheet(saved):
    assert texts_of(saved("a.csv", "title,Ask\na,b\n"), text_column="ask") == ["b"]
    assert texts_of(saved("a.xlsx", workbook([["text"], ["a"]], [["text"], ["b"]])), sheet="sheet2") == ["b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,ask\na,b\n", r"line 1: no column 'text'.*'title', 'ask'.*--text-column"),
        ("a.csv", "id,ask\n1,a\n2,message\n", "line 1: no column 'text'"),
        ("a.csv", "I cough\nI sneeze\n", "line 1: no column 'text'"),
        ("a.csv", "message,query\na,b\n", "could each be the text"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a quotation mark"),
        ("a.csv", "text\n发烧咳嗽\n".encode() + b"a\xffb\n", "line 3: not valid utf-8"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', "line 2: no column"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "nested deeper"),
        ("a.jsonl", '{"text": ' + "[" * 70 + "]" * 70 + "}", "nested deeper"),
        ("a.txt", "a" * 16_000_001, "line 1: longer than"),
        ("a.xlsx", "text\na\n", "not a readable .xlsx"),
        ("a.xlsx", workbook([["text"], ["a"]], [["text"], ["b"]]), "several sheets"),
        ("a.csv.gz", gzip.compress(b"text\n" * 99)[:-9], "damaged gzip"),
        ("a.parquet", b"PAR1 and no more", "damaged Parquet"),
        ("a.png", b"\x89PNG\0\0\0\0", "not text"),
        ("a.txt", r"{\rtf1\ansi sore\par}", "is an RTF document"),
        ("a.csv", "id,text\n1,{\\rtf1 sore}\n", "line 2: the text is an RTF document"),
        ("a.pdf", "%PDF-1.7\n", "is a PDF document"),
        ("a.xls", "<html><table>", "is an HTML or XML document"),
        ("a.csv", "id\ttext\n1\t[{'role': 'patient', 'content': 'I ha\n", "line 2: .* dialogue .* cut off"),
    ],
    ids=range(22),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        texts_of(saved(name, content))


@pytest.mark.parametrize("cell", ["a; b", "a|b", '"a, b"', "a、b", '"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_labels_may_be_a_list_or_a_joined_string(saved, cell):
    texts = read_labelled_texts(saved("a.csv", f"text,labels\nx,{cell}\ny,\n"), Layout())
    assert [text.labels for text in texts] == [(Label("a"), Label("b")), ()]


def test_a_known_term_keeps_its_comma(saved):
    known = Terminology([Term("1", "Pain, chest")])
    (text,) = read_labelled_texts(saved("a.csv", 'text,labels\nx,"pain, chest"\n'), Layout(), known)
    assert text.labels == (Label("pain, chest"),)


def test_dialogues_and_statuses_are_read(saved):
    row = {"turns": [{"speaker": "医生", "text": "any?"}], "labels": [{"term": "a", "status": "Negated"}]}
    (text,) = read_labelled_texts(saved("a.jsonl", json.dumps(row)), Layout())
    assert (text.text, text.labels) == ([{"role": "doctor", "content": "any?"}], (Label("a", "absent"),))


def test_yes_and_no_may_be_spelt_as_people_do(saved):
    rows = "".join(f"a,b,{label}\n" for label in ("Yes", "TRUE", "1", "是", "n", "False", "0.0", "否"))
    pairs = read_pairs(saved("a.csv", f"Text,Text pair,Label\n{rows}"), Layout())
    assert pairs == [LabelledPair("a", "b", True)] * 4 + [LabelledPair("a", "b", False)] * 4
    with pytest.raises(InputError, match=r"line 2: expected a label.*'perhaps'"):
        read_pairs(saved("b.csv", "text,text_pair,label\na,b,perhaps\n"), Layout())


def test_a_text_in_the_column_of_labels_is_not_quoted(saved):
    with pytest.raises(InputError, match=r"line 2: expected a label.*got other text"):
        read_pairs(saved("a.csv", "text,text_pair,label\na,b,Ann coughs blood\n"), Layout())
    row = {"text": "a", "labels": [{"term": "a", "status": "她咳血三天"}]}
    with pytest.raises(InputError, match="uncertain, got other text"):
        read_labelled_texts(saved("a.jsonl", json.dumps(row)), Layout())


def test_a_real_gb18030_file(real_data):
    path = real_data / "toyhom" / "internal_medicine_gb18030.csv"
    with path.open(encoding="gb18030", newline="") as file:
        expected = [row["ask"].strip() for row in csv.DictReader(file)]
    assert [text.strip() for text in texts_of(str(path), text_column="ask")] == expected


TURNS = [{"role": "doctor", "content": "A rash?"}, {"role": "patient", "content": "None."}]


def test_a_json_list_of_turns_is_one_dialogue(saved):
    path = saved("a.json", json.dumps(TURNS))
    assert texts_of(path) == [TURNS]
    assert texts_of(path, text_column="content") == ["A rash?", "None."]
    assert texts_of(saved("b.json", json.dumps([TURNS, TURNS]))) == [TURNS, TURNS]
    messages = [turn | {"id": number} for number, turn in enumerate(TURNS)]
    assert texts_of(saved("c.json", json.dumps(messages))) == ["A rash?", "None."]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table"])
def test_json_is_read_as_pandas_writes_it(saved, orient):
    frame = pandas.DataFrame({"bed": ["7", "9"], "text": ["A rash", "No itch"]}, index=[5, 2])
    rows = Layout().open(saved("a.json", frame.to_json(orient=orient)), columns.TEXT)
    assert [(row.values["bed"], row.get("text")) for row in rows] == [("7", "A rash"), ("9", "No itch")]
