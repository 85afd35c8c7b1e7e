import http.client
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import openpyxl
import pytest

from tests.conftest import ROOT, free_port

pytest.importorskip("gradio")
playwright = pytest.importorskip("playwright.sync_api")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


pytestmark = pytest.mark.integration
expect = playwright.expect
expect.set_options(timeout=20_000)


@contextmanager
def demo(folder, *flags):
    """Yield the process, and the address that it prints."""
    (folder / "ward terms.txt").write_text("fever\ncough\nnausea\n")
    (folder / "server").mkdir()
    flags = [*flags, "--terms", folder / "ward terms.txt", "--port", str(free_port())]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(folder / "server")}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "medmatch", "demo", *flags], env=environment, stderr=log
        )
    try:
        for _ in range(480):
            found = re.search(r"Open (http\S+) in", (folder / "log").read_text())
            if found or server.poll() is not None:
                break
            time.sleep(0.5)
        assert found, (folder / "log").read_text()
        yield server, found[1]
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def served(encoder, pair_model, tmp_path_factory):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    folder = tmp_path_factory.mktemp("page")
    with (
        demo(folder, "--model", encoder, "--matcher", pair_model) as (server, address),
        playwright.sync_playwright() as driver,
    ):
        page = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.server, page.scratch, page.home = server, folder / "server", address.partition("?")[0]
        page.elsewhere = []
        page.route(
            lambda url: not url.startswith(page.home),
            lambda route: (page.elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(address)
        assert page.url == page.home and "medmatch" not in page.evaluate("document.cookie")
        yield page


@pytest.fixture
def page(served):
    served.goto(served.home)
    expect(served.locator("#in-use")).to_contain_text("Terminology")
    yield served
    assert served.elsewhere == []


def press(page, name):
    page.get_by_role("button", name=name).filter(visible=True).click()


def enter(page, label, text):
    box = page.get_by_role("textbox", name=label).filter(visible=True)
    box.fill(text)
    box.press("Enter")


def choose(page, label, option):
    page.get_by_label(label, exact=True).filter(visible=True).click()
    page.get_by_role("option", name=option).click()


def upload(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def download(page, name, folder):
    with page.expect_download() as started:
        page.locator(f"a[download='{name}']").click()
    started.value.save_as(folder / name)
    return folder / name


def test_only_the_printed_address_opens_the_page(encoder, tmp_path):
    with demo(tmp_path, "--model", encoder) as (_, printed):
        address = urlsplit(printed)

        def ask(path, method="GET", **headers):
            connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=60)
            connection.request(method, path, headers=headers)
            return connection.getresponse()

        api = ["info", "startup-events", "queue/data?session_hash=a", "file=corrections.xlsx"]
        for path in ("/", "/?token=", "/?token=%C3%A9", "/config", *(f"/gradio_api/{one}" for one in api)):
            assert ask(path).status == 401, path
        for path in ("upload", "queue/join", "call/detect"):
            assert ask(f"/gradio_api/{path}", "POST").status == 401, path
        assert ask(f"/?{address.query}", host="elsewhere.example").status == 400

        welcome = ask(f"/?{address.query}")
        cookie, *attributes = welcome.getheader("set-cookie").split("; ")
        assert welcome.getheader("location") == "/" and {"HttpOnly", "SameSite=lax"} <= set(attributes)
        assert ask("/config", cookie=cookie, origin=f"http://{address.netloc}").status == 200
        assert ask("/config", cookie=cookie[:-1]).status == 401
        assert ask("/config", cookie=cookie, host="elsewhere.example").status == 400
        assert ask("/config", cookie=cookie, origin="http://127.0.0.1:1").status == 403


def test_a_transcript_shows_as_turns_with_its_cues_and_a_stale_result_goes(page):
    result = page.locator("#evidence")
    enter(
        page,
        "Message",
        "Doctor: Any pain?\nPatient: No.\nDoctor: <i>Any</i> fever?\nPatient: No. My father has a cough.",
    )
    expect(result.locator(".turn")).to_have_count(4)
    expect(result.locator(".turn mark").first).to_have_attribute("title", "fever: absent")
    expect(result.locator(".turn mark").last).to_have_attribute("data-remarks", "family")
    expect(result.locator(".turn").last.locator(".cue")).to_have_text(["No", "father"])
    expect(result).to_contain_text("<i>Any</i>")
    page.get_by_label("Message").fill("thank you")
    expect(result.locator("mark")).to_have_count(0)
    press(page, "Find terms")
    expect(result).to_contain_text("Nothing found")


def test_corrections_are_obeyed_and_go_out_and_in_as_a_sheet(page, cli, encoder, tmp_path):
    text = "feverish, a cough, and the collywobbles"
    marks = page.locator("#evidence .turn mark")
    enter(page, "Message", text)
    expect(marks).to_have_text(["feverish", "cough"])
    press(page, "Mark wrong")
    expect(marks).to_have_text(["cough"])
    choose(page, "Status", "absent")
    press(page, "Save")
    expect(marks).to_have_class("absent")
    press(page, "Save")  # which must not undo it
    expect(page.locator("#evidence .turn mark.absent")).to_have_count(1)
    choose(page, "Correct a finding", "Add one that was missed")
    expect(page.get_by_label("Words in the text").first).to_have_value("")
    page.get_by_label("Words in the text").first.fill("collywobbles")
    enter(page, "Term or id", "nausia")
    expect(page.locator(".toast-body")).to_contain_text("The nearest are: nausea")
    enter(page, "Term or id", "Nausea")
    expect(marks).to_have_text(["cough", "collywobbles"])
    expect(page.locator("#in-use")).to_contain_text("Corrections: 3")

    page.get_by_role("tab", name="Corrections").click()
    sheet = download(page, "corrections.xlsx", tmp_path)
    flags = ("--model", encoder, "--terms", page.scratch.with_name("ward terms.txt"), "--corrections", sheet)
    found = {(term["id"], term["status"]) for term in cli("detect", text, *flags).records[0]["terms"]}
    assert found == {("cough", "absent"), ("nausea", "present")}
    press(page, "Remove all corrections")
    expect(page.locator("#in-use")).to_contain_text("Corrections: 0")
    upload(page, "Upload a reviewed sheet", sheet)
    expect(page.locator("#corrections")).to_contain_text("collywobbles")
    page.get_by_role("tab", name="Link").click()
    enter(page, "Phrase", "collywobbles")
    expect(page.locator("#code table").first).to_contain_text("nausea")


def test_a_spreadsheet_is_coded_from_the_chosen_sheet_and_column(page, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["about this file"])
    for row in (["bed", "complaint", "remark"], ["01", "no fever", "a long remark on something else"]):
        (book["March"] if "March" in book else book.create_sheet("March")).append(row)
    book.save(tmp_path / "ward.xlsx")
    page.get_by_role("tab", name="Spreadsheet").click()
    upload(page, "Click to upload", tmp_path / "ward.xlsx")
    expect(page.get_by_label("Sheet", exact=True)).to_have_value("Sheet")
    choose(page, "Sheet", "March")
    expect(page.get_by_label("Column", exact=True)).to_have_value("remark")
    choose(page, "Column", "complaint")
    page.keyboard.press("Enter")
    expect(page.locator("#preview .bars")).to_contain_text("fever, absent")
    header, row = openpyxl.load_workbook(download(page, "ward-coded.xlsx", tmp_path)).active.values
    assert (
        dict(zip(header, row, strict=True)).items() >= {"bed": "01", "id": "fever", "verdict": None}.items()
    )


def test_a_terminology_is_uploaded_or_pasted_and_outlasts_a_reload(page, tmp_path):
    press(page, "Change the terminology")
    (tmp_path / "bad.csv").write_text("code,label,kind\n1,gout,x\n")
    upload(page, "Upload a file of terms", tmp_path / "bad.csv")
    expect(page.locator(".toast-body")).to_contain_text("bad.csv")
    expect(page.locator(".toast-body")).not_to_contain_text(re.compile("--|/"))
    (tmp_path / "site.csv").write_text("code,name\n1,gout\n")
    upload(page, "Upload a file of terms", tmp_path / "site.csv")
    expect(page.locator("#in-use")).to_contain_text("site.csv")
    enter(page, "Or paste a list", "skin ulcer\tL97\nlung cyst\tJ98")
    expect(page.locator("#in-use")).to_contain_text("Pasted list (2 terms)")
    page.reload()
    expect(page.locator("#in-use")).to_contain_text("Pasted list (2 terms)")
    page.get_by_role("tab", name="Link").click()
    enter(page, "Phrase", "Lung cyst")
    expect(page.locator("#code table").first).to_contain_text("J98")


def test_match_works_at_a_phones_width_and_no_text_is_kept(page):
    page.get_by_role("tab", name="Match").click()
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_label("First phrase").fill("liver cyst")
    for phrase, verdict in (("cyst hepatic", "The same"), ("ulcer renal", "Different")):
        enter(page, "Second phrase", phrase)
        expect(page.locator("#verdict")).to_contain_text(verdict)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert "cyst" not in page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")
    assert list(page.scratch.glob("medmatch-*"))
    page.server.terminate()
    assert page.server.wait(60) == 128 + signal.SIGTERM
    assert not list(page.scratch.glob("medmatch-*"))
