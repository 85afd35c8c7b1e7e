import csv
import errno
import json
import math

import openpyxl
import pyarrow.parquet
import pytest

from medmatch.errors import InputError
from medmatch.files.writing import SUFFIXES, write_records

FEVER = {"id": "R50", "term": "Fever", "score": 1.0, "status": "absent"}


RECORDS = [
    {"code": "0010", "text": "=1+1", "terms": []},
    {"code": 7, "text": "发烧\n<b>\x07", "terms": [FEVER], "late": -1.5},
]


def test_csv_opens_in_excel_as_text(tmp_path):
    write_records(tmp_path / "a.csv", lambda: RECORDS)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["code"], first["text"], second["late"]) == ("0010", "'=1+1", "-1.5")
    assert (second["terms_summary"], json.loads(second["terms"])) == ("R50 Fever (absent)", [FEVER])


def test_excel_cells_are_never_formulas(tmp_path):
    write_records(tmp_path / "a.xlsx", lambda: RECORDS)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("0010", "s"), ("=1+1", "s")]
    assert sheet.max_row == 3


def test_parquet_keeps_nesting_and_late_or_mixed_columns(tmp_path):
    write_records(tmp_path / "a.parquet", lambda: RECORDS[:1] * 5000 + RECORDS)
    rows = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist()
    assert (len(rows), rows[-1]) == (5002, {**RECORDS[1], "code": "7"})


def test_a_cell_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="does not fit in Excel"):
        write_records(tmp_path / "a.xlsx", lambda: [{"text": "a" * 40_000}])
    assert not list(tmp_path.iterdir())


def test_results_too_long_for_a_cell_go_on_in_the_next(tmp_path):
    terms = [FEVER | {"term": "Fever 🤒"}] * 900
    write_records(tmp_path / "a.xlsx", lambda: [{"terms": terms}])
    names, cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert names[1:3] == ("terms", "terms (2)")
    assert json.loads("".join(cells[1:])) == terms


def test_empty_objects_and_infinity_are_written_in_every_format(tmp_path):
    record = {"meta": {}, "deep": [{"a": {}}], "high": math.inf, "gap": math.nan}
    for suffix in SUFFIXES:
        write_records(tmp_path / f"a{suffix}", lambda: [record])
    assert json.loads((tmp_path / "a.json").read_text()) == [record | {"high": "Infinity", "gap": None}]
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1]
    assert cells == ("{}", '[{"a": {}}]', "Infinity", None)
    (row,) = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist()
    assert (row["meta"], row["deep"], row["high"]) == ("{}", '[{"a": {}}]', math.inf)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_the_earlier_file(tmp_path, suffix):
    def records():
        yield RECORDS[0]
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / f"a{suffix}").write_text("earlier")
    with pytest.raises(OSError, match="No space"):
        write_records(path, records)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "earlier")]
