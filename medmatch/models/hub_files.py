"""Which files of a folder or a repository are medmatch's. No other is uploaded, and no other removed."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from medmatch.errors import require
from medmatch.models.kinds import FILES, FILES_OF_ANY_KIND, SETTINGS_FILE

CARD = "README.md"
# People keep files of their own under these patterns too, and a saved model never loads those.
SHARED_PATTERNS = (CARD, "model*.safetensors", "pytorch_model*.bin", "*_tspmn.py", "*_dabimpm.py")
WEIGHTS = ("model.safetensors", "model-?????-of-?????.safetensors")
# The files that travel in checkpoints. Importing their packages to ask would load PyTorch.
CODE_FILES = [
    path.name
    for kind in ("tspmn", "dabimpm")
    for path in Path(__file__).parents[2].glob(f"modeling_{kind}/*_{kind}.py")
]


def model_files(names: Collection[str]) -> set[str]:
    """Return those of a repository's files that are parts of a model.

    >>> model_files(["LICENSE", "README.md", "graphs/embed.onnx", "notes/config.json", "terms.json"])
    {'graphs/embed.onnx'}
    """
    patterns = {*FILES_OF_ANY_KIND, *WEIGHTS, *CODE_FILES} - set(SHARED_PATTERNS)
    if SETTINGS_FILE not in names:
        only_a_linkers = set(FILES["linker"]) - set(FILES["encoder"])
        patterns -= only_a_linkers
    return {name for name in names if any(PurePosixPath("/", name).match(f"/{one}") for one in patterns)}


def data_files(card: Path) -> set[str]:
    """Return the Parquet files that the card of an exported data set lists. Any other card has none."""
    from huggingface_hub import metadata_load

    import dataset_scripts

    metadata = (metadata_load(card) if card.is_file() else None) or {}
    if metadata.get("pretty_name") not in dataset_scripts.names():
        return set()
    require("datasets", "datasets", "ijson", "openpyxl", to="push a data set")
    builder = dataset_scripts.builder(metadata["pretty_name"])
    exported = [config.name for config in builder.BUILDER_CONFIGS] or ["default"]
    return {
        file["path"]
        for config in metadata.get("configs", ())
        if config["config_name"] in exported
        for file in config["data_files"]
        if isinstance(file, dict) and file["path"] == f"{config['config_name']}/{file['split']}.parquet"
    }
