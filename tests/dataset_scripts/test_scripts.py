import functools
import hashlib
import json
import pickle
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import datasets
import pytest

import dataset_scripts
from dataset_scripts.sources import PublishedFiles
from tests.conftest import run

DIALOGUE = [{"role": "patient", "content": "头痛"}, {"role": "doctor", "content": "多久"}]
SENTENCES = [{"role": turn["role"], "sentence": turn["content"]} for turn in DIALOGUE]
PUBTATOR = "1|t|Aches.\n1|a|Both kinds.\n1\t0\t5\tAches\tDisease\t D1|OMIM:2\n"
CMDD_TURN = {"speaker": "患者", "sentence": "不发烧", "label": "OBI", "normalized": ["发热"], "type": ["2"]}


def msl_line(*tokens):
    return json.dumps({"doc_token": tokens, "doc_label": ["头痛"]}) + "\n"


def phrase(text, ids, term, context=None):
    return {"text": text, "ids": ids, "term": term, "context": context}


MEDDG = pickle.dumps(
    [
        [
            {"id": "Patient", "Sentence": "做了胃镜", "Test": ["胃镜"]},
            {"id": "Doctor", "Sentence": "嗯", "Symptom": ["咳"]},
        ]
    ]
)
# For each script: files in its publisher's layout, and the first training row that they give.
LAYOUTS = {
    "msl": (
        dict.fromkeys(["train.json", "dev.json", "test.json"], msl_line("头", "疼")),
        {"text": "头疼", "labels": ["头痛"]},
    ),
    "meddg": (
        dict.fromkeys(["train.pk", "dev.pk", "test.pk"], MEDDG),
        {"text": "做了胃镜", "labels": ["胃镜"]},
    ),
    "meddialog": ({"train_data.json": json.dumps([["病人：头痛", "医生：多久"]])}, {"text": DIALOGUE}),
    "kamed": ({"1.session.json": json.dumps({"dialogues": SENTENCES})}, {"text": DIALOGUE}),
    "remedi": ({"large.json": json.dumps([{"information": SENTENCES}])}, {"text": DIALOGUE}),
    "mts_dialog": (
        {
            f"MTS-Dialog-{s}Set.csv": 'dialogue\n"Guest_family: 头痛\r\nDoctor: 多久"\n'
            for s in ("Training", "Validation")
        },
        {"text": DIALOGUE},
    ),
    "mimic_titles": (
        {"D_ICD_DIAGNOSES.csv": "ICD9_CODE,SHORT_TITLE,LONG_TITLE\n1,Same,same\n0010,Ac ache,Acute ache\n"},
        phrase("Ac ache", ["0010"], "Acute ache"),
    ),
    "askapatient": (
        {f"AskAPatient.fold-0.{s}.txt": b"7\tFever\tfi\xe8vre\n" for s in ("train", "validation", "test")},
        phrase("fièvre", ["7"], "Fever"),
    ),
    "ncbi_disease": (
        {f"NCBI{s}set_corpus.txt": PUBTATOR for s in ("train", "develop", "test")}
        | {"medic_06Jul2012.txt": "D1||Ache\nD2|2||Itch\n"},
        phrase("Aches", ["D1", "D2"], "Ache", "Aches. Both kinds."),
    ),
    "cmdd": (
        {f"{s}_0.json": json.dumps({"dialogue-content": [CMDD_TURN]}) for s in ("train", "dev", "test")},
        {
            "text": [{"role": "patient", "content": "不发烧"}],
            "labels": [{"term": "发热", "status": "absent"}],
            "mentions": [{"term": "发热", "status": "absent", "turn": 0, "start": 1, "end": 3}],
        },
    ),
}


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_script_reads_its_publishers_layout_whole_and_streamed(tmp_path, name):
    files, row = LAYOUTS[name]
    assert dataset_scripts.load(name, data_dir=lay_out(tmp_path, files))["train"][0] == row
    assert next(iter(dataset_scripts.load(name, data_dir=tmp_path, streaming=True)["train"])) == row


def test_datasets_3_6_runs_them_as_scripts(tmp_path):
    if not (old := Path(sys.prefix, "datasets-3.6")).is_dir():
        pytest.skip("datasets 3.6 is not installed beside the environment; `make test` does that")
    for name, (files, _) in LAYOUTS.items():
        (tmp_path / name).mkdir()
        lay_out(tmp_path / name, files)
    code = f"""
import json, datasets
assert datasets.__version__.startswith("3.6")
for name in {dataset_scripts.names()}:
    script = f"{dataset_scripts.FOLDER}/{{name}}.py"
    assert datasets.load_dataset_builder(script, trust_remote_code=True).info.features
    if name in {list(LAYOUTS)}:
        rows = datasets.load_dataset(script, data_dir=f"{tmp_path}/{{name}}", trust_remote_code=True)
        print(json.dumps(rows["train"][0]))
"""
    outcome = run("-c", code, environment={"PYTHONPATH": str(old)}, cwd=tmp_path)
    assert outcome.records == [LAYOUTS[name][1] for name in sorted(LAYOUTS)]


def test_kamed_reads_zip_archives(tmp_path):
    with zipfile.ZipFile(tmp_path / "train.zip", "w") as archive:
        archive.writestr("a/1.session.json", LAYOUTS["kamed"][0]["1.session.json"])
    assert dataset_scripts.load("kamed", data_dir=tmp_path)["train"].to_list() == [{"text": DIALOGUE}]


def test_edited_data_is_never_served_stale_and_weak_texts_exclude_the_test_set(tmp_path):
    lay_out(tmp_path, LAYOUTS["msl"][0])
    for word in "甲乙":
        lay_out(tmp_path, {"train_weak.json": msl_line("头疼") + msl_line(word)})
        assert list(dataset_scripts.load("msl", "weak", tmp_path)["train"]["text"]) == [word]


def test_a_pickle_that_names_a_global_is_refused(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["dev.pk", "test.pk"], pickle.dumps([print])))
    with pytest.raises(ValueError, match=r"dev\.pk is refused.*builtins\.print"):
        dataset_scripts.load("meddg", data_dir=tmp_path)


def test_a_malformed_line_a_missing_file_and_gated_data_are_named(tmp_path):
    with pytest.raises(OSError, match=r"has no train\.json"):
        dataset_scripts.load("msl", data_dir=tmp_path)
    with pytest.raises(ValueError, match=r"dev\.json, line 2"):
        dataset_scripts.load("msl", data_dir=lay_out(tmp_path, LAYOUTS["msl"][0] | {"dev.json": "\n{"}))
    with pytest.raises(OSError, match=r"pass data_dir.*github\.com"):
        dataset_scripts.load("meddialog")


def test_a_download_is_checked_against_its_hash(tmp_path, monkeypatch):
    for flag in ("datasets.config.HF_HUB_OFFLINE", "huggingface_hub.constants.HF_HUB_OFFLINE"):
        monkeypatch.setattr(flag, False)
    handler = functools.partial(
        SimpleHTTPRequestHandler, directory=lay_out(tmp_path, {"good": "a", "bad": "b"})
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hashes = dict.fromkeys(["good", "bad"], hashlib.sha256(b"a").hexdigest())
        source, downloads = (
            PublishedFiles(f"http://127.0.0.1:{server.server_port}", hashes),
            datasets.DownloadManager(),
        )
        with open(source.locate("good", None, downloads)) as file:
            assert file.read() == "a"
        with pytest.raises(ValueError, match="SHA-256 differs"):
            source.locate("bad", None, downloads)
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "folder", "sizes", "terms"),
    [
        ("msl", "msl", [1152, 500, 1000], 29),
        ("meddg", "meddg", [6000, 956, 3645], 155),
        ("psytar", "psytar", [1634, 533, 640], 64),
        ("cmdd", "cmdd", [1241, 413, 413], 161),
        ("negex", "negex", [1229, 1147], 1245),
        ("askapatient", "askapatient", [15612, 845, 867], 1036),
        ("ncbi_disease", "ncbi_disease", [5145, 787, 960], 11915),
        ("chip_cdn", "chip_cdn", [5400, 600, 2000], 37645),
        ("mimic_titles", "mimic3_demo", [12924], None),
        ("mts_dialog", "mts_dialog", [1201, 100], None),
        ("meddialog", "coviddialog", [870, 109, 109], None),
    ],
)
def test_the_real_files_give_every_row(real_data, name, folder, sizes, terms):
    assert list(dataset_scripts.load(name, data_dir=real_data / folder).num_rows.values()) == sizes
    assert terms is None or len(dataset_scripts.load(name, "terms", real_data / folder)["train"]) == terms


def test_icd_index_entries_are_rebuilt_from_their_levels(tmp_path):
    from dataset_scripts.icd10cm import index_entries

    rows = 'Level,Term,Code\n0,"Ache, aching",\n1,toe,M1.-\n2,left,M1.2\n1,ear,H9\n'
    found = list(index_entries(lay_out(tmp_path, {"index.csv": rows}) / "index.csv"))
    assert found == [("Ache toe", "M1"), ("Ache toe left", "M1.2"), ("Ache ear", "H9")]
