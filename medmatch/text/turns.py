"""Tells who is speaking, in a dialogue or in a transcript that is one string."""

from __future__ import annotations


def is_clinician(role: str) -> bool:
    """Return whether a speaker's role or label is that of a doctor, a nurse or the like."""
    return role.casefold() in ("doctor", "dr", "nurse", "clinician", "医生")
