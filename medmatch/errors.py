"""The one exception that stands for a user's mistake."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command line exits 2 with it."""


@contextmanager
def blamed_on(subject: object = None) -> Iterator[None]:
    """Report a library's refusal of something the user named, such as a model or a data set."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{subject}: {error}" if subject else str(error)) from error
