"""How much the service accepts."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.errors import check_count


@dataclass(frozen=True)
class Limits:
    """The defaults bound the bodies that wait in memory to 64 MB.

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
            check_count(f"--max-{name}", value)
