import pytest

from medmatch import Linker
from medmatch.models.linker_folder import LinkerSettings

TERMS = [
    {"id": "M10", "term": "Gout", "billable": False},
    {"id": "M10.1", "term": "Lead-induced gout", "parents": ["M10"], "billable": True},
    {"id": "M10.9", "term": "Gout, unspecified", "parents": ["M10"], "billable": True},
    {"id": "L309", "term": "Eczema", "former_ids": ["Derm:77"], "billable": True},
    {"id": "25", "term": "Back pain", "billable": True},
    {"id": "1.2", "term": "Hypertension", "billable": True},
    {"id": "HTN", "term": "Hashimoto thyroid nodule", "billable": True},
    {"id": "EAR", "term": "Otitis media", "billable": True},
]


@pytest.fixture(scope="module", params=["verifier", "trained"])
def link(request):
    link = Linker(TERMS)
    return link if request.param == "verifier" else link.with_settings(LinkerSettings())


@pytest.mark.parametrize(
    ("phrase", "id"),
    [
        *[(phrase, "M10.1") for phrase in ("m101", " M10.1 ", "M10.1 - gout", "Dx: M10.1")],
        *[(phrase, "L309") for phrase in ("L30.9", "DERM:77", "Eczema (l309)")],
        ("m10", "M10.9"),
        ("25", "25"),
        ("25 back pain", "25"),
        ("ear", "EAR"),
        ("HTN", "1.2"),
        ("no M10.1", None),
    ],
)
def test_a_code_is_its_term(link, phrase, id):
    assert link(phrase)["id"] == id


@pytest.mark.parametrize("phrase", ["2.5", "12", "25 pain", "ear wax", "M10.1 minutes", "M10.7"])
def test_what_only_resembles_a_code_is_not_sure(link, phrase):
    assert link(phrase)["score"] < 0.9


def test_a_heading_follows_its_billable_code(link):
    assert [one["id"] for one in link("M10")["candidates"]] == ["M10.9", "M10"]


def test_codes_may_be_listed(link):
    assert [part["id"] for part in link("m109 gout; L30.9 eczema")["parts"]] == ["M10.9", "L309"]
