"""Which PyTorch `make demo` would install. Nothing is run: `make -n` only prints its commands."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import ROOT

MAKE = shutil.which("make")
pytestmark = pytest.mark.skipif(
    not MAKE or os.name == "nt", reason="the Makefile needs make and a POSIX shell"
)
CPU_INDEX = "--index-url https://download.pytorch.org/whl/cpu torch"


@pytest.mark.parametrize(
    ("system", "files", "flags", "from_cpu_index"),
    [
        ("Linux", [], [], True),
        ("Linux", ["nvidia-smi"], [], False),
        ("Linux", ["torch-2.13.0+cpu-cp311-cp311-linux_x86_64.whl"], [], False),
        ("Linux", [], ["TORCH_INDEX="], False),
        ("Darwin", [], [], False),
    ],
)
def test_only_linux_with_no_gpu_is_sent_to_the_cpu_build(tmp_path, system, files, flags, from_cpu_index):
    for name in ("uname", *files):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {system}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": str(tmp_path), "PIP_FIND_LINKS": str(tmp_path)}
    command = [MAKE, "--dry-run", "--always-make", "demo", *flags]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    before, editable, _ = done.stdout.partition("--editable")
    assert editable and (CPU_INDEX in before) == from_cpu_index
