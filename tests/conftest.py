import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="medmatch-tests-"))
OURS = {
    "HF_HUB_OFFLINE": "1",
    "HF_HOME": str(SCRATCH / "huggingface"),
    "MEDMATCH_CACHE": str(SCRATCH / "cache"),
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "1",  # tiny models only wait for a second thread
}
os.environ |= OURS
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(SCRATCH, ignore_errors=True)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refusal(self, *words):
        """Whether it exited 2 with a message that has these words, and no traceback."""
        assert self.status == 2, self.err
        return "Traceback" not in self.err and all(word in self.err for word in words)


def run(*command, environment=None, **options):
    """Run Python in another process."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **(environment or {})}
    environment = {name: value for name, value in environment.items() if value is not None}
    arguments = [sys.executable, *map(str, command)]
    done = subprocess.run(
        arguments, capture_output=True, encoding="utf-8", env=environment, timeout=600, **options
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def launch(*command):
    """Run under `accelerate launch`, as two gloo processes on loopback."""
    config = ROOT / "examples" / "accelerate" / "ddp.yaml"
    flags = ["--config_file", config, "--mixed_precision", "no", "--main_process_port", free_port()]
    return run("-m", "accelerate.commands.launch", *flags, *command, environment={"GLOO_SOCKET_IFNAME": "lo"})


@pytest.fixture
def cli(capfd):
    """The command line in this process, which spares importing PyTorch each time."""
    import logging

    from medmatch.cli import main

    def call(*arguments):
        capfd.readouterr()
        logging.getLogger("medmatch").handlers.clear()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as error:
            status = error.code
        finally:
            logging.getLogger("medmatch").handlers.clear()
        return Outcome(status, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MEDMATCH_DATA"):
        pytest.skip("MEDMATCH_DATA does not name a folder with the public data sets")
    return Path(os.environ["MEDMATCH_DATA"])


@pytest.fixture(scope="session")
def encoder():
    from tests import tiny

    return tiny.make_encoder(SCRATCH / "encoder")


@pytest.fixture(scope="session")
def slot_file():
    from tests import tiny

    return tiny.write_lines(SCRATCH / "slots.jsonl", tiny.messages(400, seed=0))


@pytest.fixture(scope="session")
def pair_file():
    from tests import tiny

    return tiny.write_lines(SCRATCH / "pairs.jsonl", tiny.positive_pairs())


@pytest.fixture(scope="session")
def terms_file():
    from tests import tiny

    rows = [
        {"id": f"{n:04}", "term": pair["text_pair"], "synonyms": [pair["text"]] if n % 8 != n // 8 else []}
        for n, pair in enumerate(tiny.positive_pairs())
    ]
    return tiny.write_lines(SCRATCH / "terms.jsonl", rows)


@pytest.fixture(scope="session")
def slot_model(encoder, slot_file):
    from medmatch.training.options import SlotOptions
    from medmatch.training.slots import train_slots

    options = SlotOptions(train_file=slot_file, model_name_or_path=encoder, frozen_layers=0)
    train_slots(options, output_dir=str(SCRATCH / "slots"), max_steps=250, learning_rate=3e-3)
    return SCRATCH / "slots"


@pytest.fixture(scope="session")
def pair_model(encoder, pair_file):
    from medmatch.training.options import PairOptions
    from medmatch.training.pairs import train_pairs

    options = PairOptions(train_file=pair_file, model_name_or_path=encoder)
    train_pairs(options, output_dir=str(SCRATCH / "pairs"), max_steps=150, per_device_train_batch_size=32)
    return SCRATCH / "pairs"


@pytest.fixture(scope="session")
def link_model(encoder, terms_file):
    from medmatch.training.linker import train_linker
    from medmatch.training.options import LinkerOptions

    options = LinkerOptions(terms=terms_file, model_name_or_path=encoder)
    train_linker(options, output_dir=str(SCRATCH / "linker"), max_steps=120, learning_rate=3e-3)
    return SCRATCH / "linker"


@pytest.fixture(autouse=True)
def no_bundle_of_an_earlier_test(monkeypatch):
    """A process goes on taking cached files from any bundle that it has opened."""
    monkeypatch.setattr("medmatch.files.cache._read_only_folders", {})
