"""All that differs between languages: tokens, word forms, word lists and context rules."""

from medmatch.languages.identification import identify, prevailing
from medmatch.languages.language import CHINESE, ENGLISH, UNKNOWN, Language, Role, installed

DEFAULT_ENCODERS = {
    name for one in (ENGLISH, CHINESE) for name in (one.encoder, one.retriever, one.cross_encoder)
}

__all__ = [
    "CHINESE",
    "DEFAULT_ENCODERS",
    "ENGLISH",
    "UNKNOWN",
    "Language",
    "Role",
    "identify",
    "installed",
    "prevailing",
]
