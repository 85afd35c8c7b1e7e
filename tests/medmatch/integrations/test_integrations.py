import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import pandas as pd
import pytest

from medmatch import Detector, InputError, Linker, Matcher, findings_frame
from medmatch.integrations.datasets import code_dataset
from tests import tiny

TERMS = ["fever", "cough", "neck pain", "back pain"]
TEXTS = ["thank you", None, "No fever, but a cough", "My father has neck and back pain", "😀 cough"]


@pytest.fixture(scope="module")
def detect(encoder):
    return Detector(encoder, TERMS)


@pytest.fixture(scope="module")
def link(encoder):
    return Linker(TERMS, encoder)


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def test_a_pickle_keeps_every_setting_and_needs_none_of_the_files(encoder, tmp_path):
    (tmp_path / "terms.txt").write_text("fever\nkidney failure\nnausea\n")
    (tmp_path / "rules.toml").write_text('[[cues]]\nstatus = "absent"\nphrases = ["zilch"]\n')
    given = {"terms": tmp_path / "terms.txt", "model": encoder, "abbreviations": {"KF": "kidney failure"}}
    given |= {"context_rules": [tmp_path / "rules.toml"], "min_precision": 0.9}
    correction = {"evidence": "wobbles", "correct_id": "nausea"}
    coders = [kind(**given).with_corrections(correction) for kind in (Detector, Linker)]
    texts = ["zilch KF", "wobbles"]
    expected = [coder(texts) for coder in coders]
    pickled = pickle.dumps(coders)
    shutil.rmtree(tmp_path)
    assert [coder(texts) for coder in pickle.loads(pickled)] == expected
    assert (expected[0][0][0]["status"], expected[1][1]["id"]) == ("absent", "nausea")


def test_trained_models_pickle_after_use_and_give_each_thread_its_own_answers(
    slot_model, link_model, pair_model
):
    texts = [row["text"] for row in tiny.messages(24, seed=3)]
    matcher = Matcher(pair_model)
    calls = [(Detector(slot_model), ()), (Linker(model=link_model), ()), (matcher, ("liver cyst",))]
    for coder, more in calls:
        expected = [coder(text, *more) for text in texts]
        copy = pickle.loads(pickle.dumps(coder))
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(lambda text, copy=copy, more=more: copy(text, *more), texts)) == expected


def test_a_frame_keeps_its_index_and_types(detect, link):
    frame = pd.DataFrame({"id": pd.array(range(5), "int8"), "note": TEXTS}, index=list("abcde"))
    found = findings_frame(frame, detect, column="note")
    assert list(found.index) == list("abccdde") and found["input_id"].dtype == "int8"
    assert list(found["id"].dropna()) == ["fever", "cough", "neck pain", "back pain", "cough"]
    assert findings_frame([], detect).dtypes.iloc[1:].equals(found.dtypes.iloc[2:])
    assert list(findings_frame(pd.Series(["coughing"]), link)["id"]) == ["cough"]
    with pytest.raises(InputError, match="column="):
        findings_frame(frame, detect)


def test_datasets_maps_in_two_processes_and_caches_though_the_first_batch_is_empty(
    detect, link, encoder, tmp_path
):
    datasets.Dataset.from_dict({"text": TEXTS}).save_to_disk(tmp_path)

    def mapped(coder):
        return code_dataset(datasets.load_from_disk(tmp_path), coder, num_proc=2, batch_size=1)

    first = mapped(detect)
    assert without_nulls(list(first["terms"])) == without_nulls(detect(TEXTS))
    assert mapped(Detector(encoder, TERMS)).cache_files == first.cache_files
    assert mapped(detect.with_threshold(0.9)).cache_files != first.cache_files
    assert without_nulls(list(mapped(link)["link"])) == without_nulls(link(TEXTS))


def test_spacy_finds_the_component_by_its_entry_point_and_keeps_the_context(encoder, tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("medmatch", config={"terms": [{"id": "R50", "term": "fever"}, "cough"], "model": encoder})
    nlp.to_disk(tmp_path)
    empty, doc = spacy.load(tmp_path).pipe(["", "😀 No fever. Her father has a cough."])
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert not empty.spans["medmatch"]
    assert [
        (s.text, s.kb_id_, s._.medmatch["status"], s._.medmatch["subject"]) for s in doc.spans["medmatch"]
    ] == [
        ("fever", "R50", "absent", "patient"),
        ("cough", "cough", "present", "family"),
    ]
    unsegmented = nlp("没有发烧，但是咳嗽")
    assert {s.kb_id_: s._.medmatch["status"] for s in unsegmented.spans["medmatch"]} == {
        "R50": "absent",
        "cough": "present",
    }


def test_workers_give_the_records_of_one_process(cli, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("medmatch.jobs.runner.CHARACTERS_PER_BLOCK", 60)
    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    texts = [f"{text} {number}" for number in range(8) for text in TEXTS]
    command = ("detect", *texts, "--terms", tmp_path / "terms.txt", "--model", encoder, "--workers")
    assert cli(*command, 2).records == cli(*command, 1).records


@pytest.mark.integration
def test_spark_gives_the_commands_results_on_workers_with_no_cache(cli, encoder, tmp_path, monkeypatch):
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    from medmatch.integrations.spark import code_column

    (tmp_path / "terms.txt").write_text("\n".join(TERMS))
    (tmp_path / "unwritable").touch()
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    with monkeypatch.context() as for_workers:
        for name in ("MEDMATCH_CACHE", "HF_HOME"):
            for_workers.setenv(name, str(tmp_path / "unwritable" / "cache"))
        builder = sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        spark = builder.config("spark.sql.warehouse.dir", str(tmp_path)).getOrCreate()
    texts = [text or "" for text in TEXTS]
    with spark:
        frame = spark.createDataFrame(list(enumerate(texts)), "n int, text string").repartition(4)
        for job, kind, column in (("detect", Detector, "terms"), ("link", Linker, "link")):
            model = shutil.copytree(encoder, tmp_path / "encoder")
            records = cli(job, *texts, "--terms", tmp_path / "terms.txt", "--model", model).records
            coded = code_column(frame, kind(terms=tmp_path / "terms.txt", model=model))
            shutil.rmtree(model)
            results = [row.asDict(recursive=True)[column] for row in sorted(coded.collect())]
            expected = [record.get("terms", record | {"text": None}) for record in records]
            assert without_nulls(results) == without_nulls(expected)
