"""Tells Chinese text from the rest, to choose a default encoder."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CHINESE_ENCODER = "google-bert/bert-base-chinese"
CHINESE_RETRIEVER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_ENCODERS = (ENGLISH_ENCODER, CHINESE_ENCODER, CHINESE_RETRIEVER, ENGLISH_CROSS_ENCODER)
HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
HAN_CHARACTER = re.compile(f"[{HAN}]")


def is_chinese(texts: Iterable[object]) -> bool:
    """Whether most of the first thousand texts have Chinese characters."""
    found = [bool(HAN_CHARACTER.search(str(text))) for text in islice(texts, 1000)]
    return sum(found) * 2 > len(found)


def default_encoder(texts: Iterable[object]) -> str:
    return CHINESE_ENCODER if is_chinese(texts) else ENGLISH_ENCODER


def default_cross_encoder(texts: Iterable[object]) -> str:
    return CHINESE_ENCODER if is_chinese(texts) else ENGLISH_CROSS_ENCODER


def default_retriever(texts: Iterable[object]) -> str:
    return CHINESE_RETRIEVER if is_chinese(texts) else ENGLISH_ENCODER
