import csv
import gzip
import io
import json

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch.errors import InputError
from medmatch.files import columns
from medmatch.files.layout import Layout
from medmatch.terminology import load_terminology
from tests.medmatch.files.samples import in_both_forms, texts_of, workbook

CELLS = st.text(st.sampled_from('ab0.=,;|\t"\n 发烧é😀'), max_size=12).map(lambda text: f"x{text}y")


ROWS = st.lists(st.fixed_dictionaries({"id": CELLS, "text": CELLS}), min_size=1, max_size=4)


def delimited(rows, separator=",", encoding="utf-8", above=""):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return (above + text.getvalue()).encode(encoding)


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


@pytest.mark.parametrize("name", FORMS)
@given(rows=ROWS)
def test_the_same_content_reads_the_same_in_every_form(saved, name, rows):
    assert [row.values for row in Layout().open(saved(name, FORMS[name](rows)), columns.TEXT)] == rows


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
        ("a.csv", f"text\n{'发烧咳嗽三天了，' * 9}\n".encode() + b"a\xffb\n", "line 3: not valid utf-8"),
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
