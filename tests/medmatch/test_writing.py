import csv
import errno
import json
import math
import os
import stat
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest

from medmatch.errors import InputError
from medmatch.files.atomic import atomic_file, atomic_folder, finish_saving
from medmatch.files.cache import made_once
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


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("earlier", [None, 0o600, 0o664])
def test_a_file_is_private_while_it_is_written_and_then_keeps_its_mode(tmp_path, earlier):
    path, ordinary = tmp_path / "a.csv", tmp_path / "ordinary"
    ordinary.touch()
    if earlier:
        path.touch()
        path.chmod(earlier)
    with atomic_file(path) as scratch:
        scratch.write_text("sore")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == (earlier or stat.S_IMODE(ordinary.stat().st_mode))


def test_a_cache_that_cannot_be_written_names_its_setting(tmp_path, monkeypatch):
    def fails_with(error):
        def make(path):
            raise error

        return made_once("indexes/a.safetensors", lambda path: None, make)

    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path))
    for error in (OSError(errno.ENOSPC, "No space left on device"), RuntimeError("Disk quota exceeded")):
        with pytest.raises(OSError, match="Set MEDMATCH_CACHE"):
            fails_with(error)
    with pytest.raises(ZeroDivisionError):
        fails_with(ZeroDivisionError())
    (tmp_path / "file").touch()  # even root cannot make a folder under it
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(OSError, match="Set MEDMATCH_CACHE"):
        fails_with(ZeroDivisionError())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_the_earlier_file(tmp_path, suffix):
    def records():
        yield RECORDS[0]
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / f"a{suffix}").write_text("earlier")
    with pytest.raises(OSError, match="No space"):
        write_records(path, records)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "earlier")]


def test_a_folder_is_saved_whole_or_not_at_all(tmp_path, monkeypatch):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    def save(fail=False):
        with atomic_folder(tmp_path, [Path("stale")]) as staging:
            for name in "ab":
                (staging / name).write_text("new")
            if fail:
                raise KeyboardInterrupt

    for name in ("a", "stale", "users"):
        (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save(fail=True)
    assert contents() == {"a": "old", "stale": "old", "users": "old"}
    with monkeypatch.context() as killed:
        killed.setattr("medmatch.files.atomic.finish_saving", lambda folder: None)
        save()
    finish_saving(tmp_path)
    assert contents() == {"a": "new", "b": "new", "users": "old"}
