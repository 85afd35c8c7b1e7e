import struct

import pandas
import pyarrow
import pytest

from medmatch.errors import InputError
from medmatch.terminology import ICD10CM, Term, load_terminology

OBO = """format-version: 1.2
ontology: made-up

[Term]
id: X:1
name: Ache
synonym: "Sore \\"spot\\"" EXACT layperson []
synonym: "Trouble" BROAD []

[Term]
id: X:2
name: obsolete Twinge
is_obsolete: true
"""
XML = """<?xml version="1.0"?><ICD10CM.tabular><chapter><desc>Hurts</desc><section><diag>
<name>Z01</name><desc>Bump</desc><sevenChrDef><extension char="A">first visit</extension></sevenChrDef>
<diag><name>Z01.1</name><desc>Bump on toe</desc><inclusionTerm><note>Stubbed toe</note></inclusionTerm></diag>
</diag></section></chapter></ICD10CM.tabular>"""


def scel(*words):
    def block(data):
        return struct.pack("<H", len(data)) + data

    header = (b"\x40\x15\0\0".ljust(0x120, b"\0") + struct.pack("<I", len(words))).ljust(0x1540, b"\0")
    groups = (
        struct.pack("<H", 1) + block(b"\0\0") + block(w.encode("utf-16-le")) + block(b"\0" * 10)
        for w in words
    )
    return header + struct.pack("<IH", 1, 0) + block(b"a\0") + b"".join(groups)


FILES = {
    "list.txt": (
        "Pain, chest\n\ncough\ncough\n",
        [Term("Pain, chest", "Pain, chest"), Term("cough", "cough")],
    ),
    "list.csv": ("fever\nPain, ear\n", [Term("fever", "fever"), Term("Pain, ear", "Pain, ear")]),
    "counts.txt": ("发烧\t9\n咳嗽\t9\n", [Term("发烧", "发烧"), Term("咳嗽", "咳嗽")]),
    "codes.csv": ("R50,fever\nR05,cough\n", [Term("R50", "fever"), Term("R05", "cough")]),
    "titled.csv": ("Name,\ncode,title\nR21,rash\n", [Term("R21", "rash")]),
    "births.csv": ("P1,early\nP2,term\n", [Term("P1", "early"), Term("P2", "term")]),
    "births.txt": ("early\nterm\n", [Term("early", "early"), Term("term", "term")]),
    "big5.csv": ("term\n喉嚨發炎\n沒有胃口\n".encode("big5"), [Term(t, t) for t in ("喉嚨發炎", "沒有胃口")]),
    "slots.json": ('{"Drug": ["aspirin"]}', [Term("aspirin", "aspirin", "Drug")]),
    "table.csv": (
        "Code,Name,Slot,Synonyms\n1,fever,Sign,hot | pyrexia\n1,temperature,,Fever\n",
        [Term("1", "fever", "Sign", ("hot", "pyrexia", "temperature"))],
    ),
    "a.obo": (OBO, [Term("X:1", "Ache", None, ('Sore "spot"',))]),
    "medic.txt": ("D000001|100001||Ache|Aches\n", [Term("D000001", "Ache", None, ("Aches",))]),
    "a.scel": (scel("发烧", "咳嗽"), [Term("发烧", "发烧"), Term("咳嗽", "咳嗽")]),
    "a.xml": (
        XML,
        [
            Term("Z01", "Bump", "Hurts", billable=False),
            Term("Z01.1", "Bump on toe", "Hurts", ("Stubbed toe",), ("Z01",), billable=False),
            Term("Z01.1XXA", "Bump on toe, first visit", "Hurts", parents=("Z01.1",), billable=True),
        ],
    ),
}


def load(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_terminology(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_each_format_keeps_ids_slots_and_synonyms(tmp_path, name):
    assert load(tmp_path, name, FILES[name][0]).terms == FILES[name][1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n", "vocabulary is empty"),
        ("a.csv", "id,term\n", "vocabulary is empty"),
        ("a.csv", "id,term\n1,\n", "line 2: the term is empty"),
        ("a.csv", "key,wording\na,b\n", "no column 'term'.*--term-column"),
        ("a.scel", scel("发烧", "咳嗽")[:-20], "damaged"),
        ("a.csv", "code,wording\nP1,Early\nP2,Term\nP3,Late\n", "Columns found: 'code', 'wording'"),
        ("a.scel", "发烧", "not a Sogou"),
        ("a.xml", "<a>", "not valid XML"),
        ("a.obo", "[Term]\nid: X:1\nAche\n", "line 3: expected a tag"),
    ],
    ids=range(9),
)
def test_a_bad_terminology_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, name, content)


COLUMNS = {"Code": ["R50", "R05"], "Name": ["fever", "cough"], "synonyms": [["pyrexia", "hot"], None]}


@pytest.mark.parametrize(
    "table",
    [
        pandas.DataFrame(COLUMNS),
        pandas.DataFrame(COLUMNS | {"synonyms": ["pyrexia; hot", None]}).convert_dtypes(),
        pyarrow.table(COLUMNS),
        pyarrow.table(COLUMNS).to_pandas(),
        {"id": COLUMNS["Code"], "term": COLUMNS["Name"], "synonyms": COLUMNS["synonyms"]},
    ],
)
def test_a_table_in_memory_is_read_by_its_rows(table):
    assert load_terminology(table).terms == [
        Term("R50", "fever", None, ("pyrexia", "hot")),
        Term("R05", "cough"),
    ]


def test_a_string_is_never_split_into_letters():
    assert load_terminology({"Sign": "rash", "Drug": ["aspirin"]}).terms == [
        Term("rash", "rash", "Sign"),
        Term("aspirin", "aspirin", "Drug"),
    ]
    entry = {"term": "rash", "synonyms": "exanthem"}
    for terms in ([entry], entry, {"Sign": entry}):
        assert load_terminology(terms)[0].names == ("rash", "exanthem")


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (["rash", 7], r"terms\[1\]: expected a string"),
        (["rash", None], r"terms\[1\]: the term is empty"),
        ({"Sign": [{"id": "1"}]}, r"terms\['Sign'\]\[0\]: expected"),
        ({"Sign": 7}, r"terms\['Sign'\]: expected a list"),
        ({"term": ["a", "b"], "id": ["1"]}, "one length"),
        (pandas.DataFrame({"wording": ["rash"]}), "no column 'term'"),
        (7, "expected a list"),
    ],
)
def test_a_wrong_type_is_refused_with_its_position(terms, message):
    with pytest.raises(InputError, match=message):
        load_terminology(terms)


def test_the_packaged_terminologies():
    hpo, icd = load_terminology("hpo"), load_terminology("icd10cm")
    assert hpo[hpo.find("throwing up")].id == "HP:0002013"
    assert "Autosomal dominant inheritance" not in hpo
    assert icd[icd.find("I50.23")].term == "Acute on chronic systolic (congestive) heart failure"
    assert (icd.system, hpo.system) == (ICD10CM, "http://human-phenotype-ontology.org")
    assert icd.version and hpo.version
    fracture = icd.find("S72.001A")
    assert {icd[above].id for above in icd.ancestors(fracture)} == {"S72", "S72.0", "S72.00", "S72.001"}
    assert all(term.billable != bool(icd.children(position)) for position, term in enumerate(icd))
    assert hpo[hpo.find("HP:0006942")].term == "Urinary incontinence"
    assert len(hpo.parents(hpo.find("HP:0000020"))) == 2


def test_real_dictionaries_and_a_real_workbook(real_data):
    assert len(load_terminology(real_data / "dictionaries" / "sogou_medical.scel")) > 90_000
    assert len(load_terminology(real_data / "dictionaries" / "THUOCL_medical.txt")) > 18_000
    assert load_terminology(real_data / "chip_cdn" / "icd10_beijing_v601.xlsx")[0] == Term("A00", "霍乱")
