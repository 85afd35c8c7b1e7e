import pytest

from medmatch import InputError
from medmatch.page.pasted import pasted_terms

NAMES = [("fever", "fever"), ("sore throat", "sore throat")]
CODES = [("R50", "fever"), ("J02.9", "sore throat")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fever, sore throat", NAMES),
        ("fever；sore throat；", NAMES),
        ("fever\tsore throat\n", NAMES),
        ("\nfever\r\n sore throat \r\n", NAMES),
        ("Term\nfever\nsore throat", NAMES),
        ("Pain, chest\nPain, back", [("Pain, chest",) * 2, ("Pain, back",) * 2]),
        ("R50\tfever\nJ02.9\tsore throat", CODES),
        ("fever\tR50\nsore throat\tJ02.9\n", CODES),
        ("Name\tCode\nfever\tR50\nsore throat\tJ02.9", CODES),
        ("R50,fever\nJ02.9,sore throat", CODES),
        ("R50\tfever", CODES[:1]),
        ("R50 fever\nJ02.9 sore throat", CODES),
        ("R50\tfever\t\nJ02.9\tsore throat\t", CODES),
        ("1. fever\n- sore throat", NAMES),
        ("B12 deficiency\nT12 fracture", [("B12 deficiency",) * 2, ("T12 fracture",) * 2]),
        ("fever,\nsore throat", NAMES),
        ("term,synonyms\nfever,pyrexia\nsore throat,", NAMES),
    ],
)
def test_a_list_is_read_as_people_paste_it(tmp_path, text, expected):
    assert [(term.id, term.term) for term in pasted_terms(text, tmp_path / "list.tsv")] == expected


@pytest.mark.parametrize("text", [" \n", ",,", "fever\tpyrexia\ncough\ttussis"])
def test_an_empty_or_ambiguous_list_is_refused(tmp_path, text):
    with pytest.raises(InputError):
        pasted_terms(text, tmp_path / "list.tsv")
