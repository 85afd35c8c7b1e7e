"""Pushes a model or an exported data set to the Hugging Face Hub."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from medmatch.errors import InputError
from medmatch.files.atomic import finish_saving
from medmatch.models.cards import kept_text
from medmatch.models.kinds import MENTIONS_FILE, files_of, matching_files, read_config

if TYPE_CHECKING:
    from huggingface_hub import HfApi

logger = logging.getLogger(__name__)

DATA_FILES = "*/*.parquet"


def push_to_hub(
    folder: str | Path, repository: str | None = None, private: bool = True, token: str | None = None
) -> str:
    """Upload a saved model or an exported data set, and return its repository's name.

    Afterwards the repository holds exactly these files: any others that it had are removed.

    Args:
        repository: `owner/name`; by default the folder's name, under the token's owner.
        private: If true, an existing public repository is refused. If false, a private one is made public.
    """
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
    from huggingface_hub.utils import httpx

    folder = Path(folder).resolve()
    finish_saving(folder)
    repo_type, files = _contents(folder)
    try:
        name = _upload(HfApi(token=token), repository or folder.name, repo_type, private, folder, files)
    except HFValidationError as error:
        raise InputError(
            f"{folder} is saved, but not pushed: {error} Pass another --hub_model_id."
        ) from error
    except HfHubHTTPError as error:
        raise InputError(
            f"{folder} is saved, but the Hub refused it: {error} Check `hf auth login`, then run "
            f"`medmatch push {folder}`."
        ) from error
    except (httpx.TransportError, OfflineModeIsEnabled) as error:
        raise InputError(
            f"{folder} is saved, but the Hub is out of reach ({type(error).__name__}). Check the network "
            f"and HF_HUB_OFFLINE, then run `medmatch push {folder}`."
        ) from error
    logger.info("Pushed to %s.", name)
    return name


def _contents(folder: Path) -> tuple[str, list[Path]]:
    """Return the type of repository that the folder needs, and the files that go into it."""
    if read_config(folder):
        if kept := kept_text(folder):
            logger.warning("This model holds %s. All of it is uploaded.", " and ".join(kept))
        return "model", files_of(folder)
    if any(folder.glob(DATA_FILES)):
        return "dataset", matching_files(folder, ("README.md", DATA_FILES))
    raise InputError(f"{folder} holds neither a model nor an exported data set.")


def _upload(api: HfApi, name: str, repo_type: str, private: bool, folder: Path, files: list[Path]) -> str:
    name = api.create_repo(name, private=private, repo_type=repo_type, exist_ok=True).repo_id
    was_private = api.repo_info(name, repo_type=repo_type).private
    if private and not was_private:
        raise InputError(
            f"{name} exists and is public. To publish there, pass --public, or when training "
            "--hub_private_repo false."
        )
    publishing = was_private and not private
    if publishing:
        _check_history(api, name, repo_type)
    api.upload_folder(
        repo_id=name,
        repo_type=repo_type,
        folder_path=folder,
        allow_patterns=[path.as_posix() for path in files],
        delete_patterns="*",
    )
    if publishing:
        api.update_repo_settings(name, private=False, repo_type=repo_type)
        logger.warning("%s is now public, with its earlier revisions.", name)
    return name


def _check_history(api: HfApi, name: str, repo_type: str) -> None:
    """Making a repository public shows its earlier revisions too, which may hold patients' words."""
    for commit in api.list_repo_commits(name, repo_type=repo_type):
        if api.file_exists(name, MENTIONS_FILE, repo_type=repo_type, revision=commit.commit_id):
            raise InputError(
                f"{name} is private, and its history holds training mentions in {MENTIONS_FILE}, which "
                "--public would publish. Pass a new --hub_model_id."
            )
