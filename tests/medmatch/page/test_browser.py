"""The page in Chromium, against `medmatch demo` in a process of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import openpyxl
import pytest

from tests.conftest import ROOT, free_port

pytest.importorskip("uvicorn")
playwright = pytest.importorskip("playwright.sync_api")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
TEXT = "🤒 A fever, a cough, and the collywobbles."
SELECT = """(words, [text, start, end]) => {
    const node = [...words.childNodes].find((one) => one.data?.includes(text));
    const first = node.data.indexOf(text);
    getSelection().setBaseAndExtent(node, first + start, node, first + end);
}"""
STORED = """async () =>
    [localStorage.length, sessionStorage.length, await indexedDB.databases(), await caches.keys()]"""

pytestmark = pytest.mark.integration
expect = playwright.expect
expect.set_options(timeout=60_000)


class Demo:
    def __init__(self, folder):
        self.folder, self.port, self.scratch = folder, free_port(), folder / "scratch"
        self.home = f"http://127.0.0.1:{self.port}/"
        self.scratch.mkdir()
        (folder / "ward.txt").write_text("fever\ncough\nnausea\nheadache\n")

    def start(self):
        flags = ["--terms", self.folder / "ward.txt", "--corrections-folder", self.folder / "kept"]
        command = [sys.executable, "-m", "medmatch", "demo", *flags, "--port", str(self.port)]
        environment = {**os.environ, "PYTHONPATH": str(ROOT), "TMPDIR": str(self.scratch)}
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, env=environment, stderr=log, stdout=log)
        for _ in range(1200):
            found = re.search(r"Open (http\S+) in", self.log)
            if found or self.process.poll() is not None:
                break
            time.sleep(0.2)
        assert found, self.log
        self.address = found[1]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    demo = Demo(tmp_path_factory.mktemp("page"))
    try:
        demo.start()
        yield demo
    finally:
        demo.stop()


@pytest.fixture
def new_tab(browser, demo):
    """Each test starts with no corrections, and must leave no text in an address, a store or a log."""
    context, addresses, faults = browser.new_context(), [], []
    context.set_default_timeout(60_000)
    context.on("request", lambda request: addresses.append(request.url))
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    for file in demo.folder.glob("kept/*.jsonl"):
        file.unlink()

    def opened():
        page = context.new_page()
        page.goto(demo.address)
        expect(page.locator("#in-use")).to_contain_text("terms")
        return page

    yield opened
    assert context.pages[0].evaluate(STORED) == [0, 0, [], []] and faults == []
    context.close()
    own = re.escape(demo.home) + r"(\?token=[\w-]+|[\w/.]*)"
    assert all(re.fullmatch(f"{own}|blob:.*", address) for address in addresses)
    assert "collywobbles" not in demo.log and "Traceback" not in demo.log


def press(within, name):
    within.get_by_role("button", name=name, exact=True).filter(visible=True).click()


def go(page, tab):
    page.get_by_role("navigation").get_by_role("link", name=tab).click()


def detect(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#detected .summary")).to_be_visible()


def card(page, term):
    return page.get_by_role("article", name=term)


def upload(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def download(page, button, folder):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_transcript_shows_as_turns_and_stays_text(new_tab):
    page = new_tab()
    detect(page, "Doctor: <img src=x> Any fever?\nPatient: No. My father has a severe cough.")
    expect(page.locator(".speaker")).to_have_text(["Doctor", "Patient"])
    expect(page.locator(".text .cue")).to_have_text(["No", "father"])
    expect(page.locator(".text").first).to_contain_text("<img src=x>")
    expect(card(page, "fever")).to_contain_text("absent")
    expect(card(page, "cough")).to_contain_text(re.compile("a relative.*severity ?severe"))
    press(page, "New text")
    detect(page, "See you on Tuesday")
    expect(page.locator("#detected .summary")).to_contain_text("Nothing found")


def test_findings_are_corrected_from_the_keyboard_and_go_out_and_in(new_tab, demo, cli, tmp_path):
    page = new_tab()
    detect(page, TEXT)
    page.keyboard.press("w")
    expect(card(page, "fever")).to_contain_text("You marked this wrong")
    page.keyboard.type("jc")
    page.get_by_role("radio", name="Absent").check()
    page.keyboard.press("Enter")
    expect(card(page, "cough")).to_contain_text("You made this absent")
    page.locator("#detected .words").evaluate(SELECT, ["collywobbles", 2, 7])
    press(page, "Add as a finding")
    page.keyboard.type("nau")
    page.keyboard.press("Enter")
    expect(page.locator("#detected .text mark.present")).to_have_text(["collywobbles"])

    go(page, "Corrections")
    sheet = download(page, "Download as a sheet", tmp_path)
    (record,) = cli("detect", TEXT, "--terms", demo.folder / "ward.txt", "--corrections", sheet).records
    assert {term["id"]: term["status"] for term in record["terms"]} == {
        "cough": "absent",
        "nausea": "present",
    }
    rows = page.locator(".corrections li")
    press(page, "Remove “fever”")
    expect(rows).to_have_count(2)
    press(page, "Remove all…")
    press(page, "Remove them")
    expect(rows).to_have_count(0)
    page.keyboard.press("u")
    expect(rows).to_have_count(2)
    upload(page, "Upload a reviewed sheet", sheet)
    expect(rows).to_have_count(3)


def test_two_tabs_stay_in_step_and_a_restart_loses_nothing(new_tab, demo):
    one, other = new_tab(), new_tab()
    detect(one, TEXT)
    detect(other, TEXT)
    press(card(one, "fever"), "Wrong")
    press(card(other, "cough"), "Change")
    other.keyboard.type("headache")
    other.keyboard.press("Enter")
    for page in (one, other):
        expect(card(page, "fever")).to_contain_text("You marked this wrong")
        expect(card(page, "headache")).to_contain_text("You changed this from cough")
    one.keyboard.press("u")  # its own change, though the other tab's is newer
    expect(card(other, "fever")).to_contain_text("present")

    assert list(demo.scratch.glob("medmatch-*"))
    assert demo.stop() == 128 + signal.SIGTERM and not list(demo.scratch.glob("medmatch-*"))
    expect(one.locator("#offline")).to_contain_text("not running")
    demo.start()
    expect(one.locator("#offline")).to_contain_text("new address")
    third = new_tab()
    detect(third, TEXT)
    expect(card(third, "headache")).to_contain_text("You changed this from cough")
    press(card(one, "fever"), "Right")
    expect(third.locator("#correction-count")).to_have_text("2")


def test_a_list_is_typed_line_by_line_and_another_tab_follows(new_tab):
    page, other = new_tab(), new_tab()
    go(page, "Terms")
    page.get_by_label("Or paste a list").press_sequentially("rash\ngout\nitch")
    press(page, "Use this list")
    expect(page.locator("#terms .name")).to_have_text(["rash", "gout", "itch"])
    expect(other.locator("#in-use")).to_contain_text("Pasted list: rash, gout, itch")
    press(page, "ward.txt")
    expect(other.locator("#in-use")).to_contain_text("ward.txt")


def test_one_of_many_mentions_is_corrected_alone(new_tab):
    page = new_tab()
    detect(page, " ".join(f"I had a cough on {day}day." for day in ("Mon", "Tues", "Wednes", "Thurs", "Fri")))
    card(page, "cough").get_by_text("1 more").click()
    press(page.locator(".mentions li", has_text="Friday"), "Right: only “cough”")
    expect(card(page, "cough")).to_contain_text("You reviewed 1 of 5")
    expect(page.locator(".mentions li", has_text="Friday")).to_be_visible()


def test_a_heading_is_not_saved_as_its_first_code_and_a_shown_status_is_kept(new_tab, tmp_path):
    (tmp_path / "codes.jsonl").write_text(
        '{"id": "G1", "term": "Gout", "billable": false}\n'
        '{"id": "G1.0", "term": "Gout with tophi", "billable": true, "parents": ["G1"]}\n'
        '{"id": "P2", "term": "Toe pain", "billable": true}\n'
    )
    page = new_tab()
    go(page, "Terms")
    upload(page, "Upload a file of terms…", tmp_path / "codes.jsonl")
    expect(page.locator("#in-use")).to_contain_text("codes.jsonl")
    go(page, "Detect")
    detect(page, "No toe pain.")
    page.keyboard.type("cG1\n")
    expect(page.locator("#picker-error")).to_contain_text("heading")
    page.keyboard.type(".0\n")
    expect(card(page, "Gout with tophi")).to_contain_text("absent")
    go(page, "Corrections")
    expect(page.locator(".corrections li")).to_contain_text(re.compile("changed.*absent"))
    go(page, "Terms")
    press(page, "ward.txt")
    expect(page.locator("#in-use")).to_contain_text("ward.txt")


def test_an_allergy_is_not_struck_out(new_tab, tmp_path):
    (tmp_path / "drugs.csv").write_text("term,slot\ncodeine,Medicine\n")
    page = new_tab()
    go(page, "Terms")
    upload(page, "Upload a file of terms…", tmp_path / "drugs.csv")
    expect(page.locator("#in-use")).to_contain_text("drugs.csv")
    go(page, "Detect")
    detect(page, "She is allergic to codeine.")
    expect(page.locator("#detected .text mark")).to_have_class(re.compile("allergy"))
    expect(page.locator("#detected .summary")).to_contain_text("1 allergy")
    go(page, "Terms")
    press(page, "ward.txt")
    expect(page.locator("#in-use")).to_contain_text("ward.txt")


def test_a_spreadsheet_is_reviewed_from_the_keyboard_and_coded_again(new_tab, tmp_path):
    (tmp_path / "calls.csv").write_text(
        "bed,said\n01,my head is pounding\n02,I feel queasy\n03,so feverish\n"
    )
    page = new_tab()
    go(page, "Spreadsheet")
    upload(page, "Choose a file", tmp_path / "calls.csv")
    expect(page.locator("#examples")).to_contain_text("I feel queasy")
    page.keyboard.press("Enter")
    expect(page.locator(".bars")).to_contain_text("headache")
    page.reload()
    press(page, "Review the most doubtful")
    current, place = page.locator("#queued .card.current:focus"), page.locator("#queue-place")
    first = current.get_attribute("aria-label")
    page.keyboard.press("r")
    expect(place).to_contain_text("2 of")
    page.keyboard.press("u")
    expect(place).to_contain_text("1 of")
    expect(current).to_have_attribute("aria-label", first)
    page.keyboard.press("w")
    expect(place).to_contain_text("2 of")
    press(page, "Finish")
    expect(page.locator("#coded")).to_contain_text("outdated")
    header, *rows = openpyxl.load_workbook(download(page, "Code again and download", tmp_path)).active.values
    found = {row[header.index("term")] for row in rows} - {None}
    assert found == {"headache", "nausea", "fever"} - {first}


def test_a_candidate_is_clicked_and_every_tab_fits_a_phone(new_tab):
    page = new_tab()
    page.set_viewport_size({"width": 360, "height": 700})
    detect(page, "No fever. " + "x" * 80)
    go(page, "Link")
    page.get_by_label("Phrase", exact=True).fill("sick headache")
    page.keyboard.press("Enter")
    page.get_by_role("group", name="Candidates").get_by_role("button", name="nausea").click()
    expect(card(page, "nausea")).to_contain_text("You changed this from headache")
    assert page.locator(".notice.done").bounding_box()["y"] < 100  # clear of the cards' buttons
    for tab in ("Detect", "Link", "Match", "Spreadsheet", "Corrections", "Terms"):
        go(page, tab)
        expect(page.locator(f"#{tab.lower()}-view")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab


def test_two_phrases_are_compared_and_a_stale_answer_goes(new_tab):
    page = new_tab()
    go(page, "Match")
    press(page, "Compare")
    expect(page.locator("#verdict")).to_contain_text("The same", timeout=180_000)
    page.get_by_label("Second phrase").fill("gout")
    expect(page.locator("#verdict")).to_be_empty()
