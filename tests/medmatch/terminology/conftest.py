import pytest

from medmatch.terminology import TerminologyFile


@pytest.fixture
def read(tmp_path):
    """Reads a terminology from a file with this content."""

    def read(content, name="terms.txt", **choices):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return TerminologyFile(tmp_path / name, **choices).read()

    return read
