import io
import time
import zipfile

import openpyxl
import pytest
import xlsxwriter

from medmatch.errors import InputError
from tests.medmatch.files.samples import texts_of, workbook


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


def edited(content, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(file, "w") as copy:
        assert any(old in original.read(name) for name in original.namelist())
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(old, new))
    return file.getvalue()


def test_a_computed_formula_may_give_zero_or_nothing(saved):
    assert texts_of(saved("a.xlsx", edited(with_formula(0), b' fullCalcOnLoad="1"', b""))) == ["0"]
    assert texts_of(saved("b.xlsx", edited(with_formula("sore"), b"<v>sore</v>", b"<v></v>"))) == [""]


def test_a_sheet_is_read_beyond_the_size_that_it_claims(saved):
    content = edited(workbook([["id", "text"], ["1", "itchy"], ["2", "sore"]]), b"A1:B3", b"A1:A1")
    assert texts_of(saved("a.xlsx", content)) == ["itchy", "sore"]
