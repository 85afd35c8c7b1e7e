import asyncio
import http.client
import json
import logging
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

pytest.importorskip("fastapi_offline")

from fastapi.testclient import TestClient

from medmatch import Detector, InputError, Linker, Matcher
from medmatch.jobs.kinds import DetectJob, LinkJob, MatchJob
from medmatch.results import ATTRIBUTES
from medmatch.service.app import make_app
from medmatch.service.limits import Limits
from tests.conftest import ROOT

SECRET = "Ann Lee has a cough"


@pytest.fixture(scope="module")
def client(slot_model, link_model, pair_model):
    jobs = {
        "detect": DetectJob(Detector(slot_model)),
        "link": LinkJob(Linker(model=link_model)),
        "match": MatchJob(Matcher(pair_model)),
    }
    with TestClient(make_app(jobs, Limits(bytes=5000, texts=3))) as client:
        yield client


def test_each_route_gives_the_commands_records(client, cli, slot_model, link_model, pair_model):
    for job, model, body, texts in (
        ("detect", slot_model, {"texts": ["not queasy", "", "肚子疼"]}, ["not queasy", "", "肚子疼"]),
        ("link", link_model, {"texts": ["liver cyst"]}, ["liver cyst"]),
        ("match", pair_model, {"pairs": [["liver cyst", "cyst hepatic"]]}, ["liver cyst", "cyst hepatic"]),
    ):
        assert client.post(f"/{job}", json=body).json() == {
            "results": cli(job, *texts, "--model", model).records
        }
    dialogue = [{"role": "doctor", "content": "queasy?"}, {"role": "patient", "content": "no"}]
    assert (
        client.post("/detect", json={"texts": [dialogue]}).json()["results"][0]["terms"][0]["status"]
        == "absent"
    )
    assert client.post("/link", json={"texts": []}).json() == {"results": []}


def test_the_openapi_schema_names_every_field_of_an_answer_and_every_attribute(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    (detected,) = client.post("/detect", json={"texts": ["queasy"]}).json()["results"]
    (linked,) = client.post("/link", json={"texts": ["liver cyst"]}).json()["results"]
    (matched,) = client.post("/match", json={"pairs": [["cyst", "cyst"]]}).json()["results"]
    finding = detected["terms"][0]
    records = {"Detected": detected, "Finding": finding, "Mention": finding["mentions"][0]}
    for name, record in (records | {"Linked": linked, "Matched": matched}).items():
        assert set(schemas[name]["required"]) <= set(record) <= set(schemas[name]["properties"])
    assert set(schemas["Mention"]["properties"]["attributes"]["properties"]) == set(ATTRIBUTES)


def test_the_openapi_page_needs_no_other_host(client):
    assert set(client.get("/openapi.json").json()["paths"]) == {"/detect", "/link", "/match", "/health"}
    sources = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert sources and all(source.startswith("/") and client.get(source).is_success for source in sources)


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("detect", json.dumps({"texts": SECRET}), 422),
        ("detect", json.dumps({SECRET: [SECRET]}), 422),
        ("detect", json.dumps({"texts": [[{"role": "", "content": SECRET}]]}), 422),
        ("detect", json.dumps({"texts": [r"{\rtf1 " + SECRET]}), 422),
        ("detect", '{"texts": ["' + SECRET, 422),
        ("detect", "[" * 4000, 422),
        ("detect", b'{"texts": ["\xff Ann"]}', 422),
        ("link", json.dumps({"texts": [SECRET], "contexts": []}), 422),
        ("match", json.dumps({"pairs": [[SECRET]]}), 422),
        ("detect", json.dumps({"texts": [SECRET] * 4}), 413),
        ("detect", json.dumps({"texts": [SECRET * 400]}), 413),
        ("detect", iter([b" " * 3000] * 2), 413),
    ],
    ids=range(12),
)
def test_a_bad_request_is_refused_and_not_echoed(client, route, body, status):
    response = client.post(f"/{route}", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, "Ann" in response.text) == (status, False)


def test_a_body_that_stops_coming_gets_408(monkeypatch):
    monkeypatch.setattr("medmatch.service.gate.SECONDS_TO_SEND", 0.05)
    scope = {"type": "http", "method": "POST", "path": "/detect", "query_string": b"", "headers": []}
    messages, sent = asyncio.Queue(), asyncio.Queue()
    messages.put_nowait({"type": "http.request", "body": b'{"texts": ', "more_body": True})
    asyncio.run(make_app({"detect": DetectJob(None)}, Limits())(scope, messages.get, sent.put))
    assert sent.get_nowait()["status"] == 408


class Stub(DetectJob):
    """Waits until it is let go, and fails on request."""

    started, let_go = threading.Event(), threading.Event()

    def answer(self, inputs):
        self.started.set()
        assert self.let_go.wait(30)
        for given in inputs:
            if given["text"] == "refuse":
                raise InputError("refused")
            if given["text"] == SECRET:
                raise KeyError(given["text"])
        return [[] for _ in inputs]

    def result(self, answer):
        return {"terms": answer}


def test_a_full_queue_gets_503_and_a_failure_touches_only_its_own_request(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    with (
        TestClient(make_app({"detect": Stub(None)}, Limits(waiting=4))) as client,
        ThreadPoolExecutor(5) as threads,
    ):

        def post(text):
            return threads.submit(lambda: client.post("/detect", json={"texts": [text]}).status_code)

        first = post("a")
        assert Stub.started.wait(30)
        expected = {
            post(text): status for text, status in (("b", 200), ("refuse", 422), (SECRET, 500), ("c", 200))
        }
        refused = next(as_completed(expected))
        assert (refused.result(), client.get("/health").status_code) == (503, 200)
        Stub.let_go.set()
        assert all(one.result() == status for one, status in (expected | {first: 200, refused: 503}).items())
        assert post(SECRET).result() == 500
    assert "KeyError" in caplog.text and "Ann" not in caplog.text


def test_a_token_guards_the_jobs(encoder):
    client = TestClient(make_app({"detect": DetectJob(Detector(encoder, ["fever"]))}, Limits(), token="open"))
    headers = [{}, {"authorization": "Bearer shut"}, {"authorization": "Bearer open"}]
    assert [client.post("/detect", json={"texts": []}, headers=one).status_code for one in headers] == [
        401,
        401,
        200,
    ]


def test_another_address_than_loopback_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("MEDMATCH_TOKEN", raising=False)
    monkeypatch.setattr("medmatch.service.server.bound", None)  # so that nothing could be opened
    assert cli("serve", "--host", "0.0.0.0").refusal("MEDMATCH_TOKEN")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_the_server_obeys_corrections_logs_no_text_and_finishes_a_request_on_sigterm(encoder, tmp_path):
    (tmp_path / "terms.txt").write_text("cough\n")
    (tmp_path / "sheet.csv").write_text("evidence,correct_id\nAnn Lee,cough\n")
    flags = [
        "--terms",
        "terms.txt",
        "--model",
        encoder,
        "--corrections",
        "sheet.csv",
        "--jobs",
        "detect",
        "--port",
        "0",
    ]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(
        [sys.executable, "-m", "medmatch", "serve", *flags],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            port = next(
                int(found[1]) for line in server.stderr if (found := re.search(r"127.0.0.1:(\d+)", line))
            )
            slow, quick = (http.client.HTTPConnection("127.0.0.1", port, timeout=60) for _ in range(2))
            body = json.dumps({"texts": ["Ann Lee"]}).encode()
            slow.request(
                "POST",
                "/detect",
                body[:5],
                {"content-length": str(len(body)), "content-type": "application/json"},
            )
            quick.request("GET", "/health?Ann", headers={"host": "elsewhere.example"})
            assert quick.getresponse().status == 400
            server.terminate()
            slow.send(body[5:])
            assert json.load(slow.getresponse())["results"][0]["terms"][0]["id"] == "cough"
            assert (server.wait(60), "Ann" in server.stderr.read()) == (0, False)
        finally:
            server.kill()
