import logging

import pytest


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return save


@pytest.fixture
def notes(caplog, monkeypatch):
    """What the reader tells the user."""
    monkeypatch.setattr(logging.getLogger("medmatch"), "propagate", True)
    caplog.set_level(logging.INFO, "medmatch")
    return caplog
