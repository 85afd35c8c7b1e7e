"""What lets a detector, a linker or a matcher go to other threads and processes."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from medmatch import __version__, resources
from medmatch.models.bundle import Bundle
from medmatch.models.ready import READY, is_ready


class Reopenable(ABC):
    """Pickles as the arguments that open it again: the terminology and rules by value, models by name.

    Its models and their caches answer one call at a time, so threads take turns at `_lock`.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()

    @property
    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments for an object that answers as this one does."""

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.arguments
        stamps = [Bundle.of(arguments.get(name)).stamp for name in ("model", "retriever")]
        rest = resources.digest(("*.safetensors", "*.toml"))
        return _reopened, (type(self), arguments, [*stamps, __version__, resources.digest(), rest])

    def __copy__(self) -> Self:
        """A copy shares the models, and their lock."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other


def _reopened(kind: type, arguments: dict[str, Any], stamps: object) -> Any:
    """The stamps are in the pickle so that its hash, and with it a cache of results, follows the models.

    So are medmatch's version and resources.
    """
    return kind(**arguments)


def from_anywhere(model: str | Path | None) -> str | None:
    """Return a model's name, or its path in a form that does not depend on the working folder."""
    if model is None:
        return None
    if is_ready(model):
        return READY
    path = Path(model).expanduser()
    return str(path.resolve() if path.exists() else model)
