"""Exports a public data set as Parquet, with the card that makes it load from the Hub."""

from __future__ import annotations

import inspect
from pathlib import Path

import dataset_scripts
from medmatch.data.splits import load_public
from medmatch.errors import InputError, blamed_on, require
from medmatch.files.atomic import atomic_folder


def export_dataset(name: str, data_dir: str | None, output: str | Path) -> None:
    """Write every configuration of the data set, such that `load_dataset(output)` reads it."""
    from huggingface_hub import DatasetCardData

    require("datasets", "datasets", "ijson", "openpyxl", to="export a data set")
    output = Path(output)
    if output.is_file() or ((output / "README.md").exists() and not any(output.glob("*/*.parquet"))):
        raise InputError(f"{output} is a file or holds other work. Choose a new folder.")
    with blamed_on(name):  # an unknown name
        builder = dataset_scripts.builder(name)
    names = [config.name for config in builder.BUILDER_CONFIGS] or [None]
    loaded = {config or "default": load_public(name, [name], data_dir, config) for config in names}
    with atomic_folder(output) as folder:
        configs = []
        for config, splits in loaded.items():
            files = [{"split": str(split), "path": f"{config}/{split}.parquet"} for split in splits]
            for file in files:
                splits[file["split"]].to_parquet(folder / file["path"])
            configs.append({"config_name": config, "data_files": files})
        metadata = DatasetCardData(pretty_name=name, license="other", tags=["medical"], configs=configs)
        (folder / "README.md").write_text(
            f"---\n{metadata.to_yaml()}\n---\n\n# {name}\n\n{inspect.cleandoc(builder.info.description)}\n\n"
            f"Source: {builder.info.homepage}. Terms of use: {builder.info.license}.\n",
            encoding="utf-8",
        )
