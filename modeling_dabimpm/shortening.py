"""Cuts words short as clinicians and billing systems do, so that a matcher learns to read such words."""

from __future__ import annotations

import random
import re
from dataclasses import replace
from typing import Any

from .negatives import Pair

LONG_WORD = re.compile("[A-Za-z]{5,}")
SHARE_OF_PAIRS, SHARE_OF_WORDS = 0.7, 0.5  # chosen so that whole words are still met, and not fitted
SHARE_CUT_OFF = 0.6  # of the shortened words. The others lose their vowels


def shortened(pair: Pair, rng: random.Random) -> Pair:
    """Return the pair, most often with some words of one phrase shortened: "malig neopl", "chrnc"."""
    if rng.random() >= SHARE_OF_PAIRS:
        return pair
    side = "text" if rng.random() < 0.5 else "text_pair"
    phrase: Any = LONG_WORD.sub(lambda word: _word(word[0], rng), getattr(pair, side))
    return replace(pair, **{side: phrase})


def _word(word: str, rng: random.Random) -> str:
    if rng.random() >= SHARE_OF_WORDS:
        return word
    if rng.random() < SHARE_CUT_OFF:
        return word[: rng.randint(3, min(6, len(word) - 1))]
    return (word[0] + re.sub("[aeiouAEIOU]", "", word[1:]))[: rng.randint(3, 7)]
