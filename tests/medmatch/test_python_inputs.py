"""What `Detector`, `Linker` and `Matcher` accept as texts."""

import pandas
import pytest

from medmatch import Detector, InputError, Linker, Matcher

MISSING = [None, float("nan"), pandas.NA]
TERMS = ["fever", "cough"]


@pytest.fixture(scope="module", params=["detect", "link", "match"])
def answer(request, encoder):
    """Answers a list of texts. The matcher compares each with one phrase."""
    if request.param == "detect":
        return Detector(encoder, TERMS)
    if request.param == "link":
        return Linker(TERMS, encoder)
    matcher = Matcher(request.getfixturevalue("pair_model"))
    return lambda texts: matcher.match([(text, "fever") for text in texts])


def test_a_missing_value_is_an_empty_text(answer):
    full, empty = answer(["fever", ""])
    assert full != empty
    assert answer([*MISSING, "fever"]) == [empty, empty, empty, full]
    assert answer(pandas.Series(["fever", None], index=[7, 3])) == [full, empty]


@pytest.mark.parametrize("wrong", [7, b"Ann coughs", {"text": "Ann coughs"}])
def test_another_type_is_refused_with_its_position(answer, wrong):
    with pytest.raises(InputError, match=rf"\[1\].*got {type(wrong).__name__}") as refusal:
        answer(["fever", wrong])
    assert "Ann" not in str(refusal.value)


def test_a_data_frame_is_not_read_as_its_column_names(encoder, pair_model):
    table = pandas.DataFrame({"text": ["fever"], "text_pair": ["cough"]})
    for answer in (Detector(encoder, TERMS), Linker(TERMS, encoder), Matcher(pair_model).match):
        with pytest.raises(InputError, match="Pass one of its columns"):
            answer(table)
