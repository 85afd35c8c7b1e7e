"""How much the service accepts."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.errors import InputError


@dataclass(frozen=True)
class Limits:
    """
    Args:
        bytes: Of a request's body.
        texts: Texts or pairs in one request.
        waiting: Requests that have come and are not answered yet.
    """

    bytes: int = 1_000_000
    texts: int = 1000
    waiting: int = 64

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value < 1:
                raise InputError(f"Expected --max-{name} of 1 or more, got {value}.")
