"""Where a loading script's files come from: the user's folder, or else the publisher."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

Rows = Iterator[tuple[int, dict[str, Any]]]
Splits = list[datasets.SplitGenerator]


@dataclass(frozen=True)
class Source:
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


def configs(*names: str) -> list[datasets.BuilderConfig]:
    return [datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0")) for name in names]


def features(**columns: Any) -> datasets.Features:
    """Features from Python types: `str`, `int`, `[item]` and `{name: type}`."""

    def feature(kind: Any) -> Any:
        if isinstance(kind, list):
            return [feature(kind[0])]
        if isinstance(kind, dict):
            return {name: feature(inner) for name, inner in kind.items()}
        return datasets.Value({str: "string", int: "int32"}[kind]) if kind in (str, int) else kind

    return datasets.Features(feature(columns))


def splits(**arguments: dict[str, Any]) -> Splits:
    return [datasets.SplitGenerator(name, gen_kwargs=given) for name, given in arguments.items()]


TERMS = {"id": str, "term": str, "slot": str, "synonyms": [str]}
DIALOGUE = [{"role": str, "content": str}]
MENTIONS = [{"term": str, "status": str, "turn": int, "start": int, "end": int}]
LABELS = [{"term": str, "status": str}]
PHRASES = {"text": str, "ids": [str], "term": str, "context": str}


def info(description: str | None, columns: dict[str, Any], homepage: str, terms_of_use: str) -> Any:
    return datasets.DatasetInfo(
        description=description or "", features=features(**columns), homepage=homepage, license=terms_of_use
    )


def term(name: str, id: str | None = None, slot: str | None = None) -> dict[str, Any]:
    """A row of a `terms` configuration."""
    return {"id": id or name, "term": name, "slot": slot, "synonyms": []}


def phrase(text: str, ids: list[str], name: str, context: str | None = None) -> dict[str, Any]:
    """A phrase, the ids of what it means, and the name that the terminology has for that."""
    return {"text": text, "ids": ids, "term": name, "context": context}
