import pytest

from medmatch.files.arrays import map_arrays, save_arrays
from medmatch.terminology import (
    ICD10CM,
    Term,
    Terminology,
    TerminologyFile,
    stored,
)


@pytest.fixture
def read(tmp_path):
    """Reads a terminology from a file with this content."""

    def read(content, name="terms.txt", **choices):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return TerminologyFile(tmp_path / name, **choices).read()

    return read


TERMS = [
    Term("I21", "Heart trouble", "Heart", billable=False),
    Term("R07", "Pain", None, ("疼",), billable=False),
    Term("I21.9", "Infarction", "Heart", (), ("I21", "R07"), ("410",), True),
    Term("I21.9A", "Old infarction", parents=("I21.9", "elsewhere")),
]


@pytest.fixture(params=["in memory", "stored"])
def terminology(request, tmp_path):
    terminology = Terminology(TERMS, ICD10CM, "2026")
    if request.param == "in memory":
        return terminology
    save_arrays(stored.to_arrays(terminology), tmp_path / "terms.safetensors")
    return stored.from_arrays(map_arrays(tmp_path / "terms.safetensors"))


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding=encoding)
        return tmp_path / name

    return save
