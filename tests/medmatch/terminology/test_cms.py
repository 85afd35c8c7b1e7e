"""CMS's yearly files of ICD-10-CM."""

import logging
import shutil
from datetime import date

import pytest

from medmatch import Linker
from medmatch.errors import InputError
from medmatch.terminology import ICD10CM, Terminology, TerminologyFile, load_terminology, warn_if_ended

ROWS = [
    ("R06", 0, "Abnormalities of breathing"),
    ("R062", 1, "Wheezing"),
    ("R066", 1, "Hiccough"),
    ("R42", 1, "Dizziness and giddiness"),
    ("S93401", 0, "Sprain of unspecified ligament of right ankle"),
    ("S93401A", 1, "Sprain of unspecified ligament of right ankle, initial encounter"),
    ("S93401S", 1, "Sprain of unspecified ligament of right ankle, sequela"),
    ("W19", 0, "Unspecified fall"),
    ("W19XXXA", 1, "Unspecified fall, initial encounter"),
]
ORDER = "".join(
    f"{number:05} {code:7} {billable} {title[:60]:60} {title}\n"
    for number, (code, billable, title) in enumerate(ROWS, 1)
)
CODES = "".join(f"{code:7} {title}\n" for code, billable, title in ROWS if billable)


def test_the_order_file_gives_codes_headings_and_the_year(read):
    terminology = read(ORDER, "icd10cm_order_2031.txt")
    assert (terminology.system, terminology.version) == (ICD10CM, "2031")
    assert [(term.term, term.billable) for term in terminology] == [(title, flag) for _, flag, title in ROWS]
    parents = {term.id: term.parents for term in terminology if term.parents}
    assert parents == {
        **dict.fromkeys(["R06.2", "R06.6"], ("R06",)),
        **dict.fromkeys(["S93.401A", "S93.401S"], ("S93.401",)),
        "W19.XXXA": ("W19",),
    }
    assert terminology.find("Vertigo NOS") == terminology.find("R42")


def test_the_codes_file_gains_the_stems_of_seventh_characters(read):
    assert read(CODES).terms[2:] == read(ORDER).terms[3:]


@pytest.mark.parametrize("content", [ORDER, CODES], ids=["order", "codes"])
def test_phrases_are_linked_to_billable_codes(read, content):
    linker = Linker(read(content))
    assert [linker(phrase)["id"] for phrase in ("wheezing", "right ankle sprain")] == ["R06.2", "S93.401A"]


def test_a_seventh_character_without_its_stem_is_found_by_its_own_title(read):
    table = "id,term\nR06.2,Wheezing\nS93.401A,Sprain of right ankle\n"
    assert Linker(read(table, "a.csv", system=ICD10CM))("right ankle sprain")["id"] == "S93.401A"


def test_the_zip_file_is_read_as_published(read, tmp_path, tmp_path_factory):
    order = read(ORDER, "icd10cm_order_2031.txt")
    (tmp_path / "icd10cm_order_addenda_2031.txt").write_text("Add:         1 R062    Wheezing\n")
    packed = shutil.make_archive(tmp_path_factory.mktemp("zip") / "a", "zip", tmp_path)
    assert load_terminology(packed).digest == order.digest


def test_a_cached_release_does_not_keep_another_files_year(tmp_path):
    paths = [tmp_path / f"icd10cm_codes_{year}.txt" for year in (2030, 2031)]
    for path in paths:
        path.write_text(CODES)
    assert TerminologyFile(paths[0]).digest != TerminologyFile(paths[1]).digest


def test_no_break_spaces_keep_the_columns(read):
    assert read(ORDER.replace("R062 ", "R062\xa0")).terms == read(ORDER).terms


def test_a_line_out_of_the_columns_is_refused(read):
    with pytest.raises(InputError, match="line 10: not in the columns"):
        read(ORDER + "00010 W20")


@pytest.mark.parametrize(
    ("today", "level", "ending"),
    [
        (date(2041, 9, 30), logging.INFO, "from 1 October 2040 to 30 September 2041."),
        (date(2041, 10, 1), logging.WARNING, "--terms icd10cm_order_2042.txt."),
    ],
)
def test_a_releases_dates_are_stated_once(monkeypatch, caplog, today, level, ending):
    monkeypatch.setattr("medmatch.terminology.icd10cm_codes.date", type("Date", (), {"today": lambda: today}))
    caplog.set_level(logging.INFO, "medmatch")
    for system, version in [(ICD10CM, "2041"), (ICD10CM, "2041"), (ICD10CM, None), ("urn:a", "2001")]:
        warn_if_ended(Terminology([], system, version))
    (record,) = caplog.records
    assert record.levelno == level and record.getMessage().endswith(ending)
