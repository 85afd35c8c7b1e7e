"""A `push_to_hub` that sends all that a stranger needs. transformers' own leaves out the tokenizer."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from typing import Any

from huggingface_hub import HfApi
from transformers.utils import cached_file

COMPANIONS = ("tokenizer.json", "tokenizer_config.json", "processor_config.json", "README.md")


def push_whole(model: Any, repo_id: str, private: bool, token: str | None, **commit: Any) -> Any:
    """Upload the model with the tokenizer and card of the checkpoint that it was loaded from.

    Any other file in the repository is removed, since an old one would be loaded with the new ones.
    """
    if not model.name_or_path:
        raise ValueError("Save this model with its tokenizer and load it again before pushing it.")
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        for name in COMPANIONS:
            optional = not name.startswith("tokenizer")
            if path := cached_file(
                model.name_or_path, name, _raise_exceptions_for_missing_entries=not optional
            ):
                shutil.copyfile(path, f"{folder}/{name}")
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        was_private = api.repo_info(repo_id).private
        if private and not was_private:
            raise ValueError(f"{repo_id} exists and is public. To publish there, pass private=False.")
        result = api.upload_folder(repo_id=repo_id, folder_path=folder, **{"delete_patterns": "*", **commit})
        if was_private and not private:
            api.update_repo_settings(repo_id, private=False)
            warnings.warn(f"{repo_id} is now public, with its earlier revisions.", stacklevel=3)
        return result
