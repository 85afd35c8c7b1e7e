import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time

import openpyxl
import pytest

from tests.conftest import ROOT, free_port

pytest.importorskip("gradio")
playwright = pytest.importorskip("playwright.sync_api")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page(slot_model, pair_model, link_model, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    port = free_port()
    models = ["--model", slot_model, "--matcher", pair_model, "--linker", link_model]
    command = [sys.executable, "-m", "medmatch", "demo", *models, "--port", str(port)]
    (tmp_path / "server").mkdir()
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path / "server")}
    server = subprocess.Popen(command, env=environment)
    try:
        for _ in range(240):
            with socket.socket() as probe:
                if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        with playwright.sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page()
            page.server = server
            page.elsewhere = []
            page.route(
                lambda url: not url.startswith(f"http://127.0.0.1:{port}/"),
                lambda route: (page.elsewhere.append(route.request.url), route.abort()),
            )
            page.goto(f"http://127.0.0.1:{port}/")
            yield page
    finally:
        server.terminate()
        server.wait()


def test_the_page_does_all_four_jobs_and_calls_no_other_host_and_keeps_no_text(page, tmp_path):
    def press(name):
        page.get_by_role("button", name=name).click()

    expect = playwright.expect
    expect.set_options(timeout=30_000)
    page.get_by_label("Message").fill("<i>hello</i> queasy")
    press("Find terms")
    expect(page.locator("#evidence mark").first).to_have_attribute("title", "nausea: present")
    expect(page.locator("#evidence")).to_contain_text("<i>hello</i>")

    page.get_by_role("tab", name="Match").click()
    page.get_by_label("First phrase").fill("liver cyst")
    for phrase, verdict in (("cyst hepatic", "^The same"), ("ulcer renal", "^Different")):
        page.get_by_label("Second phrase").fill(phrase)
        press("Compare")
        expect(page.get_by_label("Verdict")).to_have_value(re.compile(verdict))

    page.get_by_role("tab", name="Spreadsheet").click()
    (tmp_path / "ward.csv").write_text("bed,text\n01,so hot\n")
    with page.expect_file_chooser() as chooser:
        press("Click to upload")
    chooser.value.set_files(tmp_path / "ward.csv")
    expect(page.locator("a[download='ward.csv']")).to_be_visible()
    press("Code the file")
    with page.expect_download() as download:
        page.locator("a[download='ward-coded.xlsx']").click()
    download.value.save_as(tmp_path / "coded.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "coded.xlsx").active.values)[1][:3] == (
        "01",
        "so hot",
        "fever",
    )

    page.get_by_role("tab", name="Link").click()
    press("Change the vocabulary")
    page.get_by_label("Terms, one on each line").fill("skin ulcer\nlung cyst")
    page.get_by_role("textbox", name="Phrase", exact=True).fill("Lung cyst")
    press("Find the code")
    expect(page.get_by_role("textbox", name="Code", exact=True)).to_have_value("lung cyst: lung cyst")
    assert page.elsewhere == []

    assert "queasy" not in page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")
    assert list((tmp_path / "server").rglob("ward.csv"))
    page.server.terminate()
    assert page.server.wait(60) == 128 + signal.SIGTERM
    assert not list((tmp_path / "server").rglob("ward*"))
