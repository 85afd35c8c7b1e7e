"""Pushes a model or an exported data set to the Hugging Face Hub."""

from __future__ import annotations

import json
import logging
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.atomic import finish_saving
from medmatch.models.kinds import MENTIONS_FILE, files_of

logger = logging.getLogger(__name__)

DATA_FILES = "*/*.parquet"


def kept_text(folder: Path) -> list[str]:
    """What a model's files hold that may have come from the user's own text."""
    config, kept = json.loads((folder / "config.json").read_text(encoding="utf-8")), []
    if config.get("terms") or (folder / "terms.json").is_file():
        kept.append("its vocabulary of terms")
    if config["model_type"] == "dabimpm" and not config["base_model"]:
        kept.append("the word list of its word vectors, which may be patients' words")
    if (folder / MENTIONS_FILE).is_file():
        kept.append(f"its training mentions, word for word, in {MENTIONS_FILE}")
    return kept


def push_to_hub(
    folder: str | Path, repository: str | None = None, private: bool = True, token: str | None = None
) -> str:
    """Upload a saved model or an exported data set, and return its repository's name.

    Args:
        repository: `owner/name`; by default the folder's name, under the token's owner.
        private: Applies to a new repository. If true, an existing public one is refused.
    """
    from huggingface_hub import HfApi
    from huggingface_hub.errors import HfHubHTTPError

    folder = Path(folder).resolve()
    finish_saving(folder)
    is_model = (folder / "config.json").is_file()
    if not is_model and not any(folder.glob(DATA_FILES)):
        raise InputError(f"{folder} holds neither a model nor an exported data set.")
    if is_model and (kept := kept_text(folder)):
        logger.warning("This model holds %s. All of it is uploaded.", " and ".join(kept))
    kind, api = "model" if is_model else "dataset", HfApi(token=token)
    parts = files_of(folder) + [path.relative_to(folder) for path in folder.glob(DATA_FILES) if not is_model]
    files = [part.as_posix() for part in parts]
    try:
        name = api.create_repo(
            repository or folder.name, private=private, repo_type=kind, exist_ok=True
        ).repo_id
        if private and api.repo_info(name, repo_type=kind).private is False:
            raise InputError(
                f"{name} exists and is public. To publish there, pass --public, or when training "
                "--hub_private_repo false."
            )
        api.upload_folder(repo_id=name, repo_type=kind, folder_path=folder, allow_patterns=files)
    except InputError:
        raise
    except (HfHubHTTPError, OSError, ValueError) as error:
        raise InputError(
            f"{folder} is saved, but the Hub refused it: {error} Check `hf auth login`, then run "
            f"`medmatch push {folder}`."
        ) from error
    logger.info("Pushed to %s.", name)
    return name
