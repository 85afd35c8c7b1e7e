import struct

import pytest

from medmatch.errors import InputError
from medmatch.terminology import Term, load_terminology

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
            Term("Z01", "Bump", "Hurts"),
            Term("Z01.1", "Bump on toe", "Hurts", ("Stubbed toe",)),
            Term("Z01.1XXA", "Bump on toe, first visit", "Hurts"),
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
        ("a.scel", "发烧", "not a Sogou"),
        ("a.xml", "<a>", "not valid XML"),
    ],
    ids=range(7),
)
def test_a_bad_terminology_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, name, content)


def test_the_packaged_terminologies():
    hpo, icd = load_terminology("hpo"), load_terminology("icd10cm")
    assert hpo[hpo.find("throwing up")].id == "HP:0002013"
    assert "Autosomal dominant inheritance" not in hpo
    assert icd[icd.find("I50.23")].term == "Acute on chronic systolic (congestive) heart failure"
    assert "S72.001A" in icd


def test_real_dictionaries_and_a_real_workbook(real_data):
    assert len(load_terminology(real_data / "dictionaries" / "sogou_medical.scel")) > 90_000
    assert len(load_terminology(real_data / "dictionaries" / "THUOCL_medical.txt")) > 18_000
    assert load_terminology(real_data / "chip_cdn" / "icd10_beijing_v601.xlsx")[0] == Term("A00", "霍乱")
