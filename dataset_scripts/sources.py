"""What the loading scripts share. Their files come from the user's folder, or else from the publisher."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

Rows = Iterator[tuple[int, dict[str, Any]]]
Splits = list[datasets.SplitGenerator]


@dataclass(frozen=True)
class PublishedFiles:
    """Files under one address, each with its SHA-256."""

    url: str
    hashes: Mapping[str, str]

    def locate(self, name: str, data_dir: str | None, downloads: Any) -> str:
        if data_dir is not None:
            return find(data_dir, Path(name).name)[0]
        url = f"{self.url}/{name}"
        try:
            # Not `downloads.download`: when streaming, that returns the address unchecked.
            path = datasets.DownloadManager(download_config=downloads.download_config).download(url)
        except Exception as error:
            raise ConnectionError(
                f"Could not download {url} ({type(error).__name__}). Put it in a folder and pass "
                "that as data_dir."
            ) from error
        if hashlib.sha256(Path(path).read_bytes()).hexdigest() != self.hashes[name]:
            raise ValueError(f"{url} is not the published file: its SHA-256 differs. Delete {path}.")
        return str(path)


def find(data_dir: str | None, pattern: str, where: str = "") -> list[str]:
    """The files that match in or below `data_dir`. `where` says how to get them."""
    if data_dir is None:
        raise FileNotFoundError(f"This data set cannot be downloaded: pass data_dir. {where}")
    paths = sorted(Path(data_dir).glob(pattern)) or sorted(Path(data_dir).rglob(pattern))
    if not paths:
        raise FileNotFoundError(f"{data_dir} has no {pattern}. {where}".strip())
    return [str(path) for path in paths]


class Script(datasets.GeneratorBasedBuilder):
    """A builder that describes itself with its module's docstring.

    Attributes:
        COLUMNS: By configuration, the first being the default. A type is `str`, `int`, `[item]`,
            `{name: type}` or a feature.
    """

    HOMEPAGE: str
    LICENSE: str
    COLUMNS: dict[str, dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls.BUILDER_CONFIGS = [
            datasets.BuilderConfig(name, datasets.Version("1.0.0")) for name in cls.COLUMNS
        ]
        cls.DEFAULT_CONFIG_NAME = next(iter(cls.COLUMNS))

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=sys.modules[self.__module__].__doc__ or "",
            features=datasets.Features(_feature(self.COLUMNS[self.config.name])),
            homepage=self.HOMEPAGE,
            license=self.LICENSE,
        )


def _feature(kind: Any) -> Any:
    if isinstance(kind, list):
        return [_feature(kind[0])]
    if isinstance(kind, dict):
        return {name: _feature(inner) for name, inner in kind.items()}
    return datasets.Value({str: "string", int: "int32"}[kind]) if kind in (str, int) else kind


def splits(**arguments: dict[str, Any]) -> Splits:
    return [datasets.SplitGenerator(name, gen_kwargs=given) for name, given in arguments.items()]


TERMS = {"id": str, "term": str, "slot": str, "synonyms": [str]}
DIALOGUE = [{"role": str, "content": str}]
MENTIONS = [{"term": str, "status": str, "turn": int, "start": int, "end": int}]
LABELS = [{"term": str, "status": str}]
TEXTS = {"text": str, "labels": [str]}
PHRASES = {"text": str, "ids": [str], "term": str, "context": str}


def term(name: str, id: str | None = None, slot: str | None = None) -> dict[str, Any]:
    """A row of a `terms` configuration."""
    return {"id": id or name, "term": name, "slot": slot, "synonyms": []}


def phrase(text: str, ids: list[str], name: str, context: str | None = None) -> dict[str, Any]:
    """A phrase, the ids of what it means, and the name that the terminology has for that."""
    return {"text": text, "ids": ids, "term": name, "context": context}
