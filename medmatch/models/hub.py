"""Pushes a model or an exported data set to the Hugging Face Hub."""

from __future__ import annotations

import glob
import logging
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from medmatch.errors import InputError
from medmatch.files.atomic import finish_saving
from medmatch.models.hub_files import CARD, data_files, model_files
from medmatch.models.kept_text import kept_text
from medmatch.models.kinds import files_of, read_config

if TYPE_CHECKING:
    from huggingface_hub import HfApi

logger = logging.getLogger(__name__)


def push_to_hub(
    folder: str | Path, repository: str | None = None, private: bool = True, token: str | None = None
) -> str:
    """Upload a saved model or an exported data set, and return its repository's name.

    Of the files that the repository has already, only those of an earlier model or export are removed.

    Args:
        repository: `owner/name`; by default the folder's name, under the token's owner.
        private: If true, an existing public repository is refused. If false, a private one is made public.
            A model that holds training mentions or a word list of the user's is never published.
    """
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
    from huggingface_hub.utils import httpx

    folder = Path(folder).resolve()
    finish_saving(folder)
    repo_type, files = _contents(folder, private)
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


def check_publishable(folder: Path) -> None:
    """Refuse a model whose files hold words that may be patients'."""
    if secret := [text for text in kept_text(folder) if text.remedy]:
        raise InputError(
            f"{folder} is not pushed, since it holds {' and '.join(text.description for text in secret)}. "
            f"Keep it private: run `medmatch push {folder}`, without --public. For a model that can be "
            f"published, train again and {' and '.join(str(text.remedy) for text in secret)}."
        )


def _contents(folder: Path, private: bool) -> tuple[str, set[str]]:
    """Return the type of repository that the folder needs, and the files that go into it."""
    if read_config(folder):
        if not private:
            check_publishable(folder)
        if kept := [text.description for text in kept_text(folder)]:
            logger.warning("This model holds %s. All of it is uploaded.", " and ".join(kept))
        return "model", {path.as_posix() for path in files_of(folder)}
    if exported := data_files(folder / CARD):
        return "dataset", {CARD, *exported}
    raise InputError(f"{folder} holds neither a model nor an exported data set.")


def _upload(api: HfApi, name: str, repo_type: str, private: bool, folder: Path, files: set[str]) -> str:
    name = api.create_repo(name, private=private, repo_type=repo_type, exist_ok=True).repo_id
    was_private = api.repo_info(name, repo_type=repo_type).private
    if private and not was_private:
        raise InputError(
            f"{name} exists and is public. To publish there, pass --public, or when training "
            "--hub_private_repo false."
        )
    publishing = was_private and not private
    if publishing and repo_type == "model":
        _check_history(api, name)
    api.upload_folder(
        repo_id=name,
        repo_type=repo_type,
        folder_path=folder,
        allow_patterns=list(map(glob.escape, files)),
        delete_patterns=list(map(glob.escape, _outdated(api, name, repo_type, files))),
    )
    if publishing:
        api.update_repo_settings(name, private=False, repo_type=repo_type)
        logger.warning("%s is now public, with its earlier revisions.", name)
    return name


def _outdated(api: HfApi, name: str, repo_type: str, files: set[str]) -> set[str]:
    """Return the repository's files that an earlier model or export had, and this one lacks."""
    held = set(api.list_repo_files(name, repo_type=repo_type))
    if repo_type == "model":
        return model_files(held | files) - files
    if CARD not in held:
        return set()
    with tempfile.TemporaryDirectory() as scratch:
        card = api.hf_hub_download(name, CARD, repo_type=repo_type, cache_dir=scratch)
        return data_files(Path(str(card))) - files


def _check_history(api: HfApi, name: str) -> None:
    """Making a repository public shows its earlier revisions too, which may hold patients' words."""
    from modeling_dabimpm.sharing_dabimpm import text_in_history

    if text := text_in_history(api, name):
        raise InputError(
            f"{name} is private, and its history holds {text}, which publishing it would show. Leave it "
            "private. This model holds no such text, so it can be published under a new --hub_model_id."
        )
