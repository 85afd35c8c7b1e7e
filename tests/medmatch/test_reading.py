import csv
import gzip
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch.data.labelled import Label, Pair, read_labelled_texts, read_pairs
from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.layout import Layout
from medmatch.terminology import Term, Terminology, load_terminology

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
    return [row.get("text") for row in Layout(**layout).open(path, columns.TEXT)]


@pytest.mark.parametrize("name", FORMS)
@given(rows=ROWS)
def test_the_same_content_reads_the_same_in_every_form(saved, name, rows):
    assert [row.values for row in Layout().open(saved(name, FORMS[name](rows)), columns.TEXT)] == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "gb18030") for text in ("头痛", "做了B超和CT，没有发烧", "痛", "頭痛發燒", "眼睛痒")),
        *((text, "cp1252") for text in ("fièvre", "can’t sleep – 38°C", "inflamação", "Übelkeit", "é")),
    ],
)
def test_legacy_encodings_are_told_apart(saved, text, encoding):
    assert texts_of(saved("a.csv", f"id,text\n1,{text}\n".encode(encoding))) == [text]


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
    ],
    ids=range(17),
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
    assert pairs == [Pair("a", "b", True)] * 4 + [Pair("a", "b", False)] * 4
    with pytest.raises(InputError, match=r"line 2: expected a label.*'perhaps'"):
        read_pairs(saved("b.csv", "text,text_pair,label\na,b,perhaps\n"), Layout())


def test_a_real_gb18030_file(real_data):
    path = real_data / "toyhom" / "internal_medicine_gb18030.csv"
    with path.open(encoding="gb18030", newline="") as file:
        expected = [row["ask"].strip() for row in csv.DictReader(file)]
    assert [text.strip() for text in texts_of(str(path), text_column="ask")] == expected
