"""How ICD-10-CM's codes are written, and when a release of them is in force."""

from __future__ import annotations

import logging
import re
from datetime import date
from functools import cache

from medmatch.terminology.model import ICD10CM, Terminology

logger = logging.getLogger(__name__)


def with_point(code: str) -> str:
    """
    >>> with_point("r059"), with_point("R05.9"), with_point("I10")
    ('R05.9', 'R05.9', 'I10')
    """
    return f"{code[:3]}.{code[3:].lstrip('.')}".rstrip(".").upper()


def stem_of(code: str) -> str | None:
    """Return the code that a seventh character extends, without placeholders. Other codes have none.

    >>> stem_of("S93.401A"), stem_of("W19.XXXA"), stem_of("R05.9")
    ('S93.401', 'W19', None)
    """
    return code[:3] + code[3:-1].rstrip("X.") if len(code) == len("S93.401A") else None


def warn_if_ended(terminology: Terminology) -> None:
    """Log an ICD-10-CM release's dates, once in a process. It is a warning if today is past them."""
    year = re.match(r"20\d\d", terminology.version or "")
    if terminology.system == ICD10CM and year:
        _state_dates(int(year[0]), date.today())


@cache
def _state_dates(year: int, today: date) -> None:
    dates = f"ICD-10-CM {year} is for care from 1 October {year - 1} to 30 September {year}"
    current = today.year + (today.month >= 10)
    if current <= year:
        logger.info("%s.", dates)
    else:
        message = "%s, and has ended. Download CMS's current file, and pass --terms icd10cm_order_%d.txt."
        logger.warning(message, dates, current)
