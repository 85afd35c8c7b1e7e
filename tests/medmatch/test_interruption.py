"""Real signals and real failed writes, in a forked copy of this process."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys

import pytest

from medmatch import Detector
from medmatch.cli import main
from medmatch.jobs import runner

pytestmark = pytest.mark.integration

resource = pytest.importorskip("resource", reason="needs fork and limits on a file's size")

STOPS = [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -signal.SIGKILL)]


def signal_at(number, event, ending, nth=1):
    """The process signals itself just before its `nth` such operation on a path with this ending."""
    seen = []

    def watch(name, arguments):
        if name == event and str(arguments[0]).endswith(ending):
            seen.append(name)
            if len(seen) == nth:
                os.kill(os.getpid(), number)

    return lambda: sys.addaudithook(watch)


def room_for(size):
    """Writes past this size fail in the kernel, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def status_with(mishap, *command):
    def child():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        mishap()
        sys.exit(main([str(argument) for argument in command]))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        *((signal_at(number, "open", ".partial", 4), status) for number, status in STOPS),
        *((signal_at(number, "os.rename", ".tmp"), status) for number, status in STOPS),
        (room_for(40_000), 1),
    ],
)
def test_a_stopped_prediction_keeps_the_earlier_output_and_resumes(
    cli, slot_model, slot_file, tmp_path, monkeypatch, mishap, status
):
    monkeypatch.setattr(runner, "CHARACTERS_PER_BLOCK", 3000)
    output, command = tmp_path / "out.jsonl", ("detect", "--model", slot_model, "--input", slot_file)
    output.write_text("earlier")
    assert (status_with(mishap, *command, "--output", output), output.read_text()) == (status, "earlier")
    assert "Resuming after" in cli(*command, "--output", output).err
    found, expected = (
        [(record["text"], [term["id"] for term in record["terms"]]) for record in records]
        for records in (map(json.loads, output.read_text().splitlines()), cli(*command).records)
    )
    assert (found, list(tmp_path.iterdir())) == (expected, [output])


@pytest.mark.parametrize(
    ("mishap", "status"),
    [*((signal_at(number, "os.rename", ".tmp"), status) for number, status in STOPS), (room_for(4000), 1)],
)
def test_stopped_indexing_keeps_other_indexes_and_leaves_nothing_behind(
    cli, encoder, terms_file, tmp_path, monkeypatch, mishap, status
):
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path))
    (tmp_path / "few.txt").write_text("liver cyst\nfever")
    link = ("link", "liver cyst", "--model", encoder, "--terms")
    cli(*link, tmp_path / "few.txt")
    (earlier,) = tmp_path.glob("indexes/*.safetensors")
    content = earlier.read_bytes()
    assert status_with(mishap, *link, terms_file) == status
    assert (list(tmp_path.glob("indexes/*.safetensors")), earlier.read_bytes()) == ([earlier], content)
    assert cli(*link, terms_file).records[0]["id"] == "0001"
    assert not list(tmp_path.glob("indexes/.*"))


@pytest.mark.parametrize(
    ("mishap", "status", "saved"),
    [
        *((signal_at(number, "os.rename", ".staging"), status, False) for number, status in STOPS),
        *(
            (signal_at(number, "os.rename", ".ready/model.safetensors"), status, True)
            for number, status in STOPS
        ),
        (room_for(40_000), 1, False),
    ],
)
def test_a_stopped_save_leaves_one_whole_model_and_the_next_run_finishes(
    cli, encoder, slot_model, tmp_path, mishap, status, saved
):
    folder, rows = tmp_path / "model", tmp_path / "rows.csv"
    shutil.copytree(slot_model, folder, ignore=shutil.ignore_patterns("checkpoint-*"))
    rows.write_text("text,labels\n" + "".join(f"ulcer {n},ulcer\ncyst {n},cyst\n" for n in range(9)))
    command = ("train", "slots", "--train_file", rows, "--model_name_or_path", encoder, "--max_steps", 1)

    def answer(model):
        return {
            found["id"]: round(found["score"], 4) for found in Detector(model, threshold=0)("queasy ulcer")
        }

    assert status_with(mishap, *command, "--output_dir", folder) == status
    after_the_stop = answer(folder)
    assert cli(*command, "--output_dir", folder).status == 0
    assert set(answer(folder)) == {"ulcer", "cyst"}
    assert after_the_stop == answer(folder if saved else slot_model)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_the_private_copy_of_standard_input_goes_when_the_command_is_stopped(tmp_path, number):
    with subprocess.Popen(
        [sys.executable, "-m", "medmatch", "detect"],
        stdin=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"Ann coughs blood\n" * 50_000)  # more than a pipe holds, so it is being read
        process.stdin.flush()
        (copy,) = tmp_path.iterdir()
        assert copy.stat().st_mode & 0o777 == 0o600
        process.send_signal(number)
        process.stdin.close()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [])
