"""The one exception that stands for a user's mistake, and the checks that every folder shares."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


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


def require(extra: str, *modules: str, to: str) -> None:
    """Refuse a feature whose libraries are not installed, and name the extra of setup.cfg that has them.

    Nothing is imported, so this can be asked before any work is done.

    >>> require("excel", "openpyxl", to="read a workbook")
    """
    if not all(map(find_spec, modules)):
        raise InputError(
            f'To {to}, medmatch needs its {extra} extra: run pip install ".[{extra}]" in its checkout.'
        )
