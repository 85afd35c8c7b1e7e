import logging

import pytest

SECRET = "Ann Lee has a cough"


def test_only_the_printed_address_opens_the_page(tab):
    client = tab.client
    client.cookies.clear()
    for path in ("/", "/?token=", "/?token=%C3%A9", "/main.js"):
        assert client.get(path).status_code == 401
    for path in ("state", "corrections/list", "corrections/download", "spreadsheet/upload"):
        assert client.post(f"/api/{path}").status_code == 401
    assert client.get("/?token=secret", headers={"host": "elsewhere.example"}).status_code == 400

    welcome = client.get("/?token=secret", follow_redirects=False)
    assert welcome.headers["location"] == "/"
    assert {"HttpOnly", "SameSite=lax"} <= set(welcome.headers["set-cookie"].split("; "))
    assert client.post("/api/state", headers={"origin": "http://127.0.0.1:7860"}).status_code == 200
    assert client.post("/api/state", headers={"origin": "http://127.0.0.1:1"}).status_code == 403


def test_nothing_is_cached_and_nothing_may_come_from_elsewhere(tab):
    for response in (tab.client.get("/"), tab.client.get("/main.js"), tab.post("state"), tab.post("read")):
        policy = response.headers["content-security-policy"]
        assert response.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy


def test_a_large_upload_is_refused_and_a_name_stays_in_its_folder(start, monkeypatch, tmp_path):
    monkeypatch.setattr("medmatch.page.app.LARGEST_UPLOAD", 100)
    tab = start()
    for content in (b"fever\n" * 20, iter([b"fever\n" * 20])):  # with and without a stated length
        assert tab.upload("spreadsheet/upload", "a.txt", content).status_code == 413
    assert not list(tmp_path.rglob("a.txt"))
    assert tab.upload("spreadsheet/upload", "..%2F..%2Fb.txt", b"fever").status_code == 200
    (kept,) = tmp_path.rglob("*b.txt")
    assert kept.parent.parent == tmp_path / "uploads"


def test_no_text_reaches_the_log_or_a_refusal(tab, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    caplog.set_level(logging.DEBUG, "medmatch")
    tab.judge(SECRET, "cough", "S2")
    assert "Ann" not in tab.refusal("read", task=SECRET, text=SECRET)
    monkeypatch.setattr("medmatch.page.cards.Cards.shown", lambda _: int(SECRET))
    failed = tab.post("read", task="detect", text=SECRET)
    assert failed.status_code == 500 and "ValueError" in caplog.text
    assert "Ann" not in failed.text + caplog.text


def test_a_port_that_is_taken_is_refused_before_anything_is_loaded(cli):
    pytest.importorskip("uvicorn")
    from medmatch.service.listening import bound

    with bound("127.0.0.1", 0, "--port") as taken:
        taken.listen()
        assert cli("demo", "--port", taken.getsockname()[1]).refusal("Change --port")
