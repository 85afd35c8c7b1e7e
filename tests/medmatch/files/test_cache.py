import errno
import sys

import pytest

from medmatch.files.cache import cache_folder, made_once


def test_a_cache_that_cannot_be_written_names_its_setting(tmp_path, monkeypatch):
    def fails_with(error):
        def make(path):
            raise error

        return made_once("indexes/a.safetensors", lambda path: None, make)

    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path))
    for error in (OSError(errno.ENOSPC, "No space left on device"), RuntimeError("Disk quota exceeded")):
        with pytest.raises(OSError, match="Set MEDMATCH_CACHE"):
            fails_with(error)
    with pytest.raises(ZeroDivisionError):
        fails_with(ZeroDivisionError())
    (tmp_path / "file").touch()  # even root cannot make a folder under it
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(OSError, match="Set MEDMATCH_CACHE"):
        fails_with(ZeroDivisionError())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own places")
def test_the_cache_is_in_the_users_cache_folder_unless_it_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("MEDMATCH_CACHE", str(tmp_path / "own"))
    assert cache_folder() == tmp_path / "own"
    monkeypatch.delenv("MEDMATCH_CACHE")
    assert cache_folder() == tmp_path / "medmatch"
