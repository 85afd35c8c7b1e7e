"""A `push_to_hub` that sends all that a stranger needs. transformers' own leaves out the tokenizer."""

from __future__ import annotations

import json
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from transformers.utils import cached_file

COMPANIONS = ("tokenizer.json", "tokenizer_config.json", "README.md")
# What an earlier model may have left that would be loaded with this one. The push replaces the rest.
OUTDATED = [
    "graphs/*.onnx",
    "model.safetensors",
    "model-?????-of-?????.safetensors",
    "model.safetensors.index.json",
    "processor_config.json",
    "added_tokens.json",
    "special_tokens_map.json",
]
TEXT_FILES = {"mentions.json": "training mentions", "concepts.safetensors": "the word list of term vectors"}


def push_whole(model: Any, repo_id: str, private: bool, token: str | None, **commit: Any) -> Any:
    """Upload the model with the tokenizer and card of the checkpoint that it was loaded from.

    Of the repository's other files, only the `OUTDATED` ones are removed.
    """
    if not model.name_or_path:
        raise ValueError("Save this model with its tokenizer and load it again before pushing it.")
    with tempfile.TemporaryDirectory() as folder:
        _save_whole(model, folder)
        if is_word_list(Path(folder, "tokenizer.json")):
            if not private:
                raise ValueError(
                    "This model holds the word list of its word vectors, which may be patients' words. "
                    "Keep it private. For a model that can be published, train again without --word_vectors."
                )
            warnings.warn("Its word list is uploaded too, and may hold patients' words.", stacklevel=3)
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        was_private = api.repo_info(repo_id).private
        if private and not was_private:
            raise ValueError(f"{repo_id} exists and is public. To publish there, pass private=False.")
        if was_private and not private and (text := text_in_history(api, repo_id)):
            raise ValueError(
                f"{repo_id} is private, and its history holds {text}, which publishing it would show. "
                "Leave it private, and publish this model under a new name."
            )
        commit = {"delete_patterns": OUTDATED, **commit}
        result = api.upload_folder(repo_id=repo_id, folder_path=folder, **commit)
        if was_private and not private:
            api.update_repo_settings(repo_id, private=False)
            warnings.warn(f"{repo_id} is now public, with its earlier revisions.", stacklevel=3)
        return result


def _save_whole(model: Any, folder: str) -> None:
    model.save_pretrained(folder)
    for name in COMPANIONS:
        optional = not name.startswith("tokenizer")
        if path := cached_file(model.name_or_path, name, _raise_exceptions_for_missing_entries=not optional):
            shutil.copyfile(path, f"{folder}/{name}")


def is_word_list(tokenizer_file: Path) -> bool:
    """Whether a tokenizer was made from a file of word vectors: it alone has no mark for a word's pieces."""
    model = json.loads(tokenizer_file.read_bytes()).get("model", {})
    return model.get("type") == "WordPiece" and model.get("continuing_subword_prefix") == ""


def text_in_history(api: HfApi, repo_id: str) -> str | None:
    """Say what a revision on any branch, tag or pull request holds that may be patients' words."""
    refs = api.list_repo_refs(repo_id, include_pull_requests=True)
    heads = {ref.target_commit for ref in (*refs.branches, *refs.tags, *(refs.pull_requests or ()))}
    commits = {commit.commit_id for head in heads for commit in api.list_repo_commits(repo_id, revision=head)}
    with tempfile.TemporaryDirectory() as scratch:
        for commit in sorted(commits):
            for path in api.list_repo_files(repo_id, revision=commit):
                name = path.rpartition("/")[2]
                if name in TEXT_FILES:
                    return TEXT_FILES[name]
                if name == "tokenizer.json":
                    copy = api.hf_hub_download(repo_id, path, revision=commit, cache_dir=scratch)
                    if is_word_list(Path(str(copy))):
                        return "the word list of word vectors"
    return None
