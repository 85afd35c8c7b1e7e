import os
import stat
from pathlib import Path

import pytest

from medmatch.files.atomic import atomic_file, atomic_folder, finish_saving


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("earlier", [None, 0o600, 0o664])
def test_a_file_is_private_while_it_is_written_and_then_keeps_its_mode(tmp_path, earlier):
    path, ordinary = tmp_path / "a.csv", tmp_path / "ordinary"
    ordinary.touch()
    if earlier:
        path.touch()
        path.chmod(earlier)
    with atomic_file(path) as scratch:
        scratch.write_text("sore")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == (earlier or stat.S_IMODE(ordinary.stat().st_mode))


def test_a_folder_is_saved_whole_or_not_at_all(tmp_path, monkeypatch):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    def save(fail=False):
        with atomic_folder(tmp_path, [Path("stale")]) as staging:
            for name in "ab":
                (staging / name).write_text("new")
            if fail:
                raise KeyboardInterrupt

    for name in ("a", "stale", "users"):
        (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save(fail=True)
    assert contents() == {"a": "old", "stale": "old", "users": "old"}
    with monkeypatch.context() as killed:
        killed.setattr("medmatch.files.atomic.finish_saving", lambda folder: None)
        save()
    finish_saving(tmp_path)
    assert contents() == {"a": "new", "b": "new", "users": "old"}
