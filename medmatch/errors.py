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


def check_count(flag: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise InputError(f"Expected {flag} of 1 or more, got {value}.")


def check_format(what: str, version: int, newest: int) -> None:
    """Refuse a stored thing that a later medmatch wrote."""
    if version > newest:
        raise InputError(
            f"{what} has format version {version}, and this medmatch reads up to {newest}. Upgrade medmatch."
        )


def require(extra: str, *modules: str, to: str) -> None:
    """Refuse a feature whose libraries are not installed, and name the extra of setup.cfg that has them.

    Nothing is imported, so this can be asked before any work is done.

    >>> require("excel", "openpyxl", to="read a workbook")
    """
    if not all(map(find_spec, modules)):
        raise InputError(
            f'To {to}, medmatch needs its {extra} extra: run pip install ".[{extra}]" in its checkout.'
        )
