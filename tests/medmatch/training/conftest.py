import pytest


@pytest.fixture(autouse=True)
def few_made_up_texts(monkeypatch):
    """Only the session's `slot_model` needs a good context head, and it is trained before this applies."""
    monkeypatch.setattr("medmatch.training.status_head.MADE_UP", 48)
    monkeypatch.setattr("medmatch.training.status_head.CHARACTERS_READ", 1000)
