"""Finds a checkpoint's folder: on this machine, in the Hub's cache, or on the Hub."""

from __future__ import annotations

import logging
import time
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.atomic import finish_saving
from medmatch.languages import DEFAULT_ENCODERS
from medmatch.models.kinds import CONFIG_FILE, FILES_OF_ANY_KIND, PICKLES, SAFETENSORS, matching_files
from medmatch.models.ready import is_ready

logger = logging.getLogger(__name__)

# In seconds. The Hub's client has no limit of its own.
PATIENCE_WITH_COPY = 3  # short, since every command waits this long on a machine with no network
PATIENCE_WITHOUT_COPY = 30  # long, since the command fails without an answer
PAUSE_AFTER_SILENCE = 60  # enough for one command to open its models

UNUSED = ("*.py", "*README.md", "*all_results.json")
TOKENIZER_FILES = ("tokenizer.json", "vocab.*", "*.model")

# When the Hub last failed to answer about each name. One command opens a checkpoint several times.
_last_silence: dict[str, float] = {}


def locate(name_or_path: str | Path) -> Path:
    """Return a local folder as it is, or the cached copy of `owner/name` or `owner/name@revision`.

    The copy is first brought up to date, if the Hub answers within seconds.
    """
    name = str(name_or_path)
    folder = Path(name).expanduser()
    if folder.is_dir():
        finish_saving(folder)
        return folder
    if folder.exists():
        raise InputError(f"{name} is a file, not a checkpoint. Pass the folder that holds the model.")
    if is_ready(name):
        raise InputError("This needs a model's folder. Write one with `medmatch ready KIND --output DIR`.")
    copy = _cached_copy(name)
    was_silent = name in _last_silence and time.monotonic() - _last_silence[name] < PAUSE_AFTER_SILENCE
    if copy and (was_silent or name in DEFAULT_ENCODERS):  # the defaults never change
        return copy
    if name in DEFAULT_ENCODERS:
        logger.info("Downloading %s, once.", name)
    return _fetch(name, copy)


def split_revision(name: str) -> tuple[str, str | None]:
    """
    >>> split_revision("me/linker@v2"), split_revision("me/linker")
    (('me/linker', 'v2'), ('me/linker', None))
    """
    repository, _, revision = name.partition("@")
    return repository, revision or None


def _snapshot(name: str, offline: bool) -> Path:
    """Pickled weights are fetched only from a repository that has no safetensors."""
    from huggingface_hub import snapshot_download

    repository, revision = split_revision(name)

    def download(*ignored: str) -> Path:
        folder = snapshot_download(
            repository,
            revision=revision,
            allow_patterns=list(FILES_OF_ANY_KIND),
            ignore_patterns=list(ignored),
            local_files_only=offline,
        )
        return Path(folder)

    folder = download(*UNUSED, *PICKLES)
    return folder if matching_files(folder, SAFETENSORS) else download(*UNUSED)


def _cached_copy(name: str) -> Path | None:
    """Another program may have cached only a part of the repository, which is no use."""
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    try:
        folder = _snapshot(name, offline=True)
    except (LocalEntryNotFoundError, HFValidationError):
        return None
    needs = [(CONFIG_FILE,), SAFETENSORS + PICKLES, TOKENIZER_FILES]
    return folder if all(matching_files(folder, patterns) for patterns in needs) else None


def _fetch(name: str, copy: Path | None) -> Path:
    """Download what has changed. If that fails, return `copy`, or without one say what to do."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled
    from huggingface_hub.utils import httpx

    repository, revision = split_revision(name)
    patience = PATIENCE_WITH_COPY if copy else PATIENCE_WITHOUT_COPY
    try:
        HfApi().model_info(repository, revision=revision, timeout=patience)
        return _snapshot(name, offline=False)
    except (httpx.HTTPError, HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled) as error:
        if copy is None:
            raise InputError(_advice(name, error)) from error
        if isinstance(error, httpx.TimeoutException):
            _last_silence[name] = time.monotonic()
            logger.warning("The Hub does not answer, so the cached copy of %s is used.", name)
        return copy


def _advice(name: str, error: Exception) -> str:
    from huggingface_hub import constants
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    repository, revision = split_revision(name)
    if isinstance(error, GatedRepoError):
        return (
            f"{repository} is gated. Ask for access at {constants.ENDPOINT}/{repository}, and run "
            "`hf auth login` with the account that was given it."
        )
    if isinstance(error, RevisionNotFoundError):
        return f"{repository} has no revision {revision!r}. After the @, pass a branch, a tag or a commit."
    return (
        f"{name} is neither a folder nor a Hub repository that is cached or within reach "
        f"({type(error).__name__}). Check the path, the network and `hf auth login`."
    )
