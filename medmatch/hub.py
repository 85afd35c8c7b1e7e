"""Pushes a model or an exported data set to the Hugging Face Hub."""

from __future__ import annotations

import json
import logging
from pathlib import Path

from medmatch.errors import InputError
from medmatch.files.atomic import finish_saving

logger = logging.getLogger(__name__)

MENTIONS_FILE = "mentions.json"
# Only what a model or data set is made of: its folder may hold a user's other files too.
MODEL_FILES = [
    *("README.md", "config.json", "*_config.json", "all_results.json", "model*.safetensors*"),
    *("tokenizer.json", "vocab.txt", "*_tspmn.py", "*_dabimpm.py", "graphs/*.onnx"),
    *("linker.json", "terms.json", MENTIONS_FILE),
]
DATA_FILES = ["README.md", "*/*.parquet"]


def kept_text(folder: Path) -> list[str]:
    """What a model's files hold that may have come from the user's own text."""
    config, kept = json.loads((folder / "config.json").read_text(encoding="utf-8")), []
    if config.get("terms") or (folder / "terms.json").is_file():
        kept.append("its vocabulary of terms")
    if config.get("own_word_vectors"):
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
    if not is_model and not any(folder.glob(DATA_FILES[1])):
        raise InputError(f"{folder} holds neither a model nor an exported data set.")
    if is_model and (kept := kept_text(folder)):
        logger.warning("This model holds %s. All of it is uploaded.", " and ".join(kept))
    kind, api = "model" if is_model else "dataset", HfApi(token=token)
    patterns = [*MODEL_FILES, *(f"reranker/{name}" for name in MODEL_FILES)] if is_model else DATA_FILES
    files = [path.relative_to(folder).as_posix() for p in patterns for path in folder.glob(p)]
    try:
        name = api.create_repo(repository or folder.name, private=private, repo_type=kind, exist_ok=True).repo_id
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
