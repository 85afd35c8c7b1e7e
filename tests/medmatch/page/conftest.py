import time

import pytest

from medmatch.corrections import read_corrections
from medmatch.jobs.toolbox import Toolbox
from medmatch.terminology import Terminologies, TerminologyFile

TERMS = "id,term,synonyms\nS1,fever,pyrexia\nS2,cough,\nS3,nausea,\nS4,headache,\nS5,vomiting,\n"


class Tab:
    """Calls the API as one of the browser's tabs does, with the terminology that it last saw."""

    def __init__(self, client):
        self.client = client
        self.look()

    def look(self):
        self.state = self.client.post("/api/state").json()
        return self.state

    def post(self, path, **body):
        return self.client.post(f"/api/{path}", json={"terminology": self.state["terminology"]} | body)

    def __call__(self, path, **body):
        response = self.post(path, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, path, **body):
        response = self.post(path, **body)
        assert response.status_code == 422, response.text
        return response.json()["detail"]

    def upload(self, path, name, content):
        headers = {"File-Name": name, "Terminology": self.state["terminology"]}
        return self.client.post(f"/api/{path}", content=content, headers=headers)

    def cards(self, text, task="detect"):
        return self("read", task=task, text=text)["cards"]

    def found(self, text, task="detect"):
        return {card["term"]: card["status"] for card in self.cards(text, task) if card["kind"] == "found"}

    def judge(self, text, words, id="", means="", task="detect", **more):
        body = {"task": task, "text": text, "mentions": [{"text": words}], "id": id, "means": means}
        return self("corrections/judge", **body, **more)

    def rows(self, *names):
        return [tuple(row[name] for name in names) for row in self("corrections/list")["rows"]]

    def run(self, key, goal="findings", **layout):
        run = self("spreadsheet/start", key=key, goal=goal, **{"task": "detect"} | layout)[goal]
        deadline = time.monotonic() + 120
        while not (run["result"] or run["error"]) and time.monotonic() < deadline:
            time.sleep(0.02)
            run = self("spreadsheet/progress", key=key)[goal]
        return run


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "ward.csv").write_text(TERMS)
    return tmp_path / "ward.csv"


@pytest.fixture
def start(tmp_path, terms):
    """Each call is a new start of the page, with the same folder of corrections."""
    pytest.importorskip("fastapi")
    from fastapi.testclient import TestClient

    from medmatch.page.app import make_app
    from medmatch.page.workbench import Workbench

    def started(*files, corrections=(), **flags):
        source = Terminologies.of(files) if len(files) > 1 else TerminologyFile(files[0] if files else terms)
        toolbox = Toolbox(**{"terms": source} | flags, reading={"corrections": read_corrections(corrections)})
        (tmp_path / "uploads").mkdir(exist_ok=True)
        app = make_app(Workbench(toolbox, tmp_path / "uploads", tmp_path / "kept"), "secret", 7860)
        return Tab(TestClient(app, base_url="http://127.0.0.1:7860", cookies={"medmatch-7860": "secret"}))

    return started


@pytest.fixture
def tab(start):
    return start()
