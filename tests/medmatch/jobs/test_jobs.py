"""The runner and its journal, with a stand-in for the model."""

import dataclasses
import datetime
import decimal
import json
import os
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from medmatch.errors import InputError
from medmatch.files import excel_writing
from medmatch.files.layout import Layout
from medmatch.jobs import journal, runner
from medmatch.jobs.kinds import DetectJob, LinkJob, MatchJob
from medmatch.jobs.protocol import Job
from medmatch.jobs.runner import Runner, Workload
from medmatch.results import Link, Match


class Lengths(Job):
    """A job that scores a text by its length, and notes each block that it is given."""

    columns = DetectJob.columns
    outputs = ("score",)
    read = DetectJob.read

    def __init__(self, before_block=lambda number: None):
        self.blocks = []
        self.before_block = before_block

    def answer(self, inputs):
        self.before_block(len(self.blocks))
        self.blocks.append([given["text"] for given in inputs])
        return [len(given["text"]) for given in inputs]

    def result(self, answer):
        return {"score": answer}


def code(source, output, job=None):
    job = job or Lengths()
    rows = Layout().open(str(source), *job.columns)
    Runner(job).write(Workload.checked(Lengths, rows, output), output)
    return job


def stop_at_block(last):
    def stop(number):
        if number == last:
            raise KeyboardInterrupt

    return Lengths(stop)


@pytest.fixture
def texts(tmp_path, monkeypatch):
    """A file of five texts, each a block of its own."""
    monkeypatch.setattr(runner, "CHARACTERS_PER_BLOCK", 10)
    (tmp_path / "a.txt").write_text("".join(f"{'x' * length}\n" for length in range(11, 16)))
    return tmp_path / "a.txt"


def scores_in(path):
    return [json.loads(line)["score"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("job", "result"), [(LinkJob, Link), (MatchJob, Match)])
def test_a_job_declares_every_column_that_it_adds(job, result):
    assert {field.name for field in dataclasses.fields(result)} <= set(job.outputs)


def test_blocks_and_progress_go_by_the_amount_of_text(capsys):
    job = Lengths()
    texts = ["x" * 50_000] * 2 + ["y"] * 2000
    assert Runner(job).answers([{"text": text} for text in texts]) == list(map(len, texts))
    assert list(map(len, job.blocks)) == [1, 1, 2000]
    assert "104k/104k" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("damage", "sound"),
    [
        (lambda lines: lines, 3),
        (lambda lines: [*lines[:2], lines[2][:-3]], 2),
        (lambda lines: [lines[0], lines[1].replace(b": 12", b": 99"), lines[2]], 1),
        (lambda lines: [lines[0], lines[2]], 1),
        (lambda lines: [*lines, *lines], 3),
        (lambda lines: [b"\0\xff\n", *lines], 0),
    ],
)
def test_saved_work_is_used_as_far_as_it_is_sound(texts, tmp_path, damage, sound):
    output = tmp_path / "out.jsonl"
    with pytest.raises(KeyboardInterrupt):
        code(texts, output, stop_at_block(3))
    (saved,) = tmp_path.glob(".*.partial")
    assert os.name == "nt" or saved.stat().st_mode & 0o777 == 0o600
    saved.write_bytes(b"".join(damage(saved.read_bytes().splitlines(keepends=True))))
    assert len(code(texts, output).blocks) == 5 - sound
    assert (scores_in(output), sorted(tmp_path.iterdir())) == ([11, 12, 13, 14, 15], [texts, output])


@pytest.mark.parametrize("block", [1, 4])
@pytest.mark.parametrize("content", ["", "shorter\n", "much longer\n" * 50, "\0"])
def test_an_input_that_changes_is_an_error(texts, tmp_path, block, content):
    job = Lengths(lambda number: number == block and texts.write_text(content))
    with pytest.raises(InputError, match="changed during the run"):
        code(texts, tmp_path / "out.jsonl", job)
    assert not (tmp_path / "out.jsonl").exists()


def test_work_on_other_content_is_not_resumed(texts, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        code(texts, tmp_path / "out.jsonl", stop_at_block(3))
    texts.write_text("a\nbb\n")
    code(texts, tmp_path / "out.jsonl")
    assert scores_in(tmp_path / "out.jsonl") == [1, 2]


def test_two_runs_cannot_write_one_output(texts, tmp_path):
    output = tmp_path / "out.jsonl"
    with pytest.raises(InputError, match="Another run"):
        code(texts, output, Lengths(lambda number: code(texts, output)))


def test_the_lock_goes_where_an_open_file_cannot_be_removed(texts, tmp_path, monkeypatch):
    """As on Windows."""
    locks = []
    new_lock, unlink = journal.FileLock, Path.unlink

    def noted_lock(*arguments, **settings):
        locks.append(new_lock(*arguments, **settings))
        return locks[-1]

    def unlink_unless_open(path, missing_ok=False):
        if path.suffix == ".lock" and locks[0].is_locked:
            raise PermissionError("The file is being used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(journal, "FileLock", noted_lock)
    monkeypatch.setattr(Path, "unlink", unlink_unless_open)
    code(texts, tmp_path / "out.jsonl")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "out.jsonl"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"text": "a"}] * 4, "line 4 does not fit in Excel, which holds 3 rows"),
        ([{"text": "a"}, {"text": "a", "note": "🤒" * 20_000}], "line 2 .* 32,767 characters"),
        ([{"text": "a"} | dict.fromkeys(map(str, range(16_383)))], "line 1 .* 16,384 columns"),
    ],
    ids=range(3),
)
def test_excels_limits_are_checked_before_the_work(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(excel_writing, "MOST_ROWS", 3)
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    job = Lengths()
    with pytest.raises(InputError, match=message):
        code(tmp_path / "a.jsonl", tmp_path / "b.xlsx", job)
    assert job.blocks == []
    code(tmp_path / "a.jsonl", tmp_path / "b.csv", job)
    assert len(job.blocks) == 1


def test_a_workbooks_cells_keep_their_types_and_formats(tmp_path):
    cells = [10, 0.25, True, datetime.datetime(2025, 3, 4, 5, 6), datetime.time(7, 8), "007", None, "sore"]
    book = openpyxl.Workbook()
    book.active.append(["code", "score", "seen", "day", "hour", "bed", "blank", "text"])
    book.active.append(cells)
    book.active["A2"].number_format = "0000"
    book.active["B2"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    code(tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert [(type(cell.value), cell.value) for cell in sheet[2]] == [(type(c), c) for c in [*cells, 4]]
    assert [cell.number_format for cell in sheet[2][:8]] == [cell.number_format for cell in book.active[2]]
    assert sheet["B1"].value == "input_score"


@pytest.mark.parametrize("rows", [0, 2, 5000])
def test_parquet_columns_keep_their_types(tmp_path, rows):
    columns = {
        "text": pa.array(["sore", None], pa.large_string()),
        "score": pa.array([1, None], pa.int8()),
        "dose": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(6, 2)),
        "day": pa.array([datetime.date(2025, 3, 4), None]),
        "sent": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "Asia/Shanghai")),
        "ratio": pa.array([0.1, float("inf")], pa.float32()),
        "scan": pa.array([b"\0\xff", None]),
        "grade": pa.DictionaryArray.from_arrays([1, 0], ["mild", "severe"], ordered=True),
        "labs": pa.array([[("K", 4)], None], pa.map_(pa.string(), pa.int16())),
        "never": pa.array([None, None], pa.int64()),
    }
    pyarrow.parquet.write_table(
        pa.table(columns).take(pa.array([0, 1] * (rows // 2), pa.int32())), tmp_path / "a.parquet"
    )
    code(tmp_path / "a.parquet", tmp_path / "b.parquet")
    before, after = (pyarrow.parquet.read_table(tmp_path / name) for name in ("a.parquet", "b.parquet"))
    assert after["score"].to_pylist() == [4, 0] * (rows // 2)
    assert after.drop_columns("score").rename_columns({"input_score": "score"}).equals(before)
