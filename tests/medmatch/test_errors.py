"""An installation with no extras does the three jobs and trains, and names the extra for anything else."""

import importlib
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from medmatch import InputError, findings_frame
from tests.conftest import run

OF_EXTRAS = """
    datasets evaluate faiss fastapi fastapi_offline ijson matplotlib onnx onnxruntime openpyxl pandas
    pyarrow pyspark spacy uvicorn xlsxwriter
    """.split()
USER = """
import sys

encoder, slots, pairs, terms, *hidden = sys.argv[1:]
sys.modules.update(dict.fromkeys(hidden))
from medmatch import *
from medmatch.cli import main

open("symptoms.txt", "w").write("nausea\\nfever")
brief = ["--model_name_or_path", encoder, "--max_steps", "1"]
for command in (
    ["detect", "--input", slots, "--terms", "symptoms.txt", "--shape", "findings", "--output", "found.csv"],
    ["train", "slots", "--train_file", slots, "--output_dir", "slots", *brief],
    ["train", "pairs", "--train_file", pairs, "--output_dir", "pairs", *brief],
    ["train", "linker", "--terms", terms, "--output_dir", "linker", *brief],
    ["teach", "--input", slots, "--terms", "symptoms.txt", "--output_dir", "taught", *brief],
    ["evaluate", "--model", "slots", "--input", slots],
    ["bundle", "--terms", terms, "--model", encoder, "--output", "bundle"],
    ["link", "cyst of a liver", "--model", "linker"],
    ["match", "liver cyst", "cyst hepatic", "--model", "pairs"],
    ["match", "heart attack", "myocardial infarction"],
    ["link", "liver cyst", "--terms", terms],
):
    assert main(command) == 0, command
"""


@pytest.fixture
def no_extras(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    openpyxl.Workbook().save("a.xlsx")
    pyarrow.parquet.write_table(pa.table({"text": ["fever"]}), "a.parquet")
    for module in OF_EXTRAS:
        monkeypatch.setitem(sys.modules, module, None)


def test_the_jobs_and_the_models_need_no_extra(tmp_path, encoder, slot_file, pair_file, terms_file):
    outcome = run("-c", USER, encoder, slot_file, pair_file, terms_file, *OF_EXTRAS, cwd=tmp_path)
    matched, linked = outcome.records[-2:]
    assert (matched["match"], linked["id"]) == (True, "0001")


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("excel", "detect --input a.xlsx"),
        ("excel", "detect fever --output a.xlsx"),
        ("parquet", "detect --input a.parquet"),
        ("parquet", "link fever --output b.parquet"),
        ("report", "evaluate --input a.csv --report a.html"),
        ("datasets", "export --dataset_name negex --output out"),
        ("datasets", "train vectors --output_dir out"),
        ("onnx", "export --output out"),
        ("demo", "demo"),
        ("serve", "serve"),
    ],
)
def test_a_command_names_its_extra_before_it_opens_a_model(cli, no_extras, extra, command):
    model = [] if extra == "datasets" else ["--model", "missing"]
    assert cli(*command.split(), *model).refusal(f'pip install ".[{extra}]"')


@pytest.mark.parametrize(
    ("extra", "module"),
    [("parquet", "schemas"), ("datasets", "integrations.datasets"), ("spark", "integrations.spark")],
)
def test_a_module_names_its_extra(no_extras, monkeypatch, extra, module):
    monkeypatch.delitem(sys.modules, f"medmatch.{module}", raising=False)
    with pytest.raises(InputError, match=rf"\[{extra}\]"):
        importlib.import_module(f"medmatch.{module}")


def test_a_data_frame_names_its_extra(no_extras):
    with pytest.raises(InputError, match=r"\[pandas\]"):
        findings_frame(["fever"])


def test_a_public_data_set_names_its_extra(cli, no_extras):
    assert cli("evaluate", "--task", "link", "--dataset_name", "askapatient").refusal('".[datasets]"')
