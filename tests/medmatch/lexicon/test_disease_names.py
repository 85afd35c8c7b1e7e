import pytest
from safetensors.numpy import load_file

from medmatch.lexicon.disease_names import NAMES_FILE, DiseaseNames, shipped_names

FIRST = [["Kidney stone", "Calculus, Renal", "KS"], ["Bladder stone"], ["Gout"]]
SECOND = [["Podagra", "Gout"], ["Rickets"]]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("stones of the kidney", "renal calculus", True),
        ("podagra", "gout, unspecified", True),
        ("kidney stone", "bladder stone", False),
        ("kidney stone", "rickets", None),
        ("KS", "kidney stone", None),
        ("", "\ud800", None),
    ],
)
def test_only_a_source_that_has_both_names_decides(tmp_path, a, b, expected):
    DiseaseNames.of([FIRST, SECOND]).write(tmp_path)
    assert DiseaseNames(**load_file(tmp_path / NAMES_FILE)).are_one([a], [b]) is expected


def test_the_shipped_checksums_are_of_words_as_they_are_read_today():
    names = shipped_names()
    assert names.are_one(["Pompe's disease"], ["nonsense", "glycogen storage disease type II"])
    assert names.has_word("ureteritis") and not names.has_word("urethritus")
