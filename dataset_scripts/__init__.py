"""Loading scripts for public data sets, and a loader that runs them on any release of `datasets`.

```python
dataset_scripts.load("msl", data_dir="msl")           # train, validation, test
dataset_scripts.load("msl", "terms", data_dir="msl")  # its vocabulary
```
"""

from __future__ import annotations

import hashlib
import importlib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted({path.stem for path in FOLDER.glob("*.py")} - {"__init__", "sources", "terminologies"})


def _digest(data_dir: Path | None) -> str:
    """Builders cache by name alone, so the key must change with the code and with the data."""
    digest = hashlib.sha256()
    for script in sorted(FOLDER.glob("*.py")):
        digest.update(script.read_bytes())
    for path in sorted(data_dir.rglob("*")) if data_dir else []:
        if path.is_file():
            status = path.stat()
            digest.update(repr((str(path), status.st_size, status.st_ctime_ns)).encode())
    return digest.hexdigest()[:16]


def builder(name: str, config: str | None = None, data_dir: str | Path | None = None) -> Any:
    from .sources import Script

    if name not in names():
        raise ValueError(f"Expected a data set among {', '.join(names())}; got {name!r}.")
    folder = None if data_dir is None else Path(data_dir).expanduser().resolve()
    if folder is not None and not folder.is_dir():
        raise FileNotFoundError(f"{data_dir} is not a folder. Pass the folder with {name}'s files.")
    module = importlib.import_module(f"{__name__}.{name}")
    (builder_class,) = (script for script in Script.__subclasses__() if script.__module__ == module.__name__)
    return builder_class(
        config_name=config, data_dir=folder and str(folder), hash=_digest(folder), dataset_name=name
    )


def load(
    name: str, config: str | None = None, data_dir: str | Path | None = None, streaming: bool = False
) -> Any:
    """A data set's splits, from `data_dir` or else from its publisher."""
    from datasets.exceptions import DatasetGenerationError

    dataset = builder(name, config, data_dir)
    if streaming:
        return dataset.as_streaming_dataset()
    try:
        dataset.download_and_prepare()
    except DatasetGenerationError as error:
        cause = error.__cause__
        raise ValueError(
            f"The files in {data_dir or 'the download'} are not in {name}'s layout: "
            f"{type(cause).__name__}: {cause}"
        ) from error
    except OSError as error:  # datasets wraps a script's own message in a vaguer one
        raise OSError(str(error).rpartition("Original error:\n")[2]) from error
    return dataset.as_dataset()
