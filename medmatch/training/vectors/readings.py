"""Where the table starts: what a sentence encoder makes of each token alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from medmatch.languages import ENGLISH
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.retrieval.encoder import SentenceEncoder
from medmatch.training.vectors.vocabulary import UNKNOWN
from medmatch.vectors.table import START, unit

WORDS_IN_BOTH = 5000  # English words that both encoders read, to map the one's vectors onto the other's
HALF_WEIGHT = 5.8  # the Zipf frequency of a word that starts at half the length of a rare one
WEIGHT_OF_A_PIECE = 0.5


def readings_of(tokens: list[str], english: SentenceEncoder, chinese: SentenceEncoder) -> np.ndarray:
    """Return `[tokens, size]`: centred, and shorter for common words. Tokens that are no text get zeros."""
    texts = np.array([token.removeprefix(START) for token in tokens])
    is_chinese = np.array([bool(HAN_CHARACTER.match(token)) for token in tokens])
    is_english = ~is_chinese & ~np.isin(tokens, [START, UNKNOWN])
    read = _centred(english, texts[is_english])
    readings = np.zeros((len(tokens), read.shape[1]), np.float32)
    readings[is_english] = read
    if is_chinese.any():
        mapping = Ridge(fit_intercept=False).fit(
            _centred(chinese, texts[is_english][:WORDS_IN_BOTH]), read[:WORDS_IN_BOTH]
        )
        readings[is_chinese] = unit(mapping.predict(_centred(chinese, texts[is_chinese])))
    return readings * np.array([_weight(token) for token in tokens], np.float32)[:, None]


def _centred(encoder: SentenceEncoder, texts: Sequence[str] | np.ndarray) -> np.ndarray:
    vectors = encoder(list(map(str, texts)))
    return unit(vectors - vectors.mean(0))


def _weight(token: str) -> float:
    if token.startswith(START):
        return 1 / (1 + 10 ** (ENGLISH.forms.commonness(token[1:]) - HALF_WEIGHT))
    return 1.0 if HAN_CHARACTER.match(token) and len(token) > 1 else WEIGHT_OF_A_PIECE
