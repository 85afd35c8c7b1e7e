"""Chooses the table's tokens: whole words where the sources use them, and pieces for any other word."""

from __future__ import annotations

import math
import string
from collections import Counter
from collections.abc import Iterable

import rjieba
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from medmatch.languages import ENGLISH
from medmatch.languages.tokens import HAN, HAN_CHARACTER, simplified
from medmatch.vectors.table import START

UNKNOWN = "[UNK]"
WORD = rf"[{HAN}]+|[a-z]+(?:'[a-z]+)?|[0-9]+"
MOST_ENGLISH_WORDS, MOST_CHINESE_WORDS, PIECES = 34_000, 16_000, 2500
EVERYDAY_WEIGHT = 2  # a use in everyday language counts as so many in a terminology
FEWEST_USES = 2
PIECE_SIZES = range(2, 8)
COST_OF_A_TOKEN = 30.0  # far above any difference in frequency, so that the fewest tokens win


def tokenizer_of(tokens: Iterable[tuple[str, float]]) -> Tokenizer:
    """Return a tokenizer that reads lower case, and drops accents and punctuation."""
    tokenizer = Tokenizer(models.Unigram([(UNKNOWN, 0.0), *tokens], unk_id=0))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFKD(),
            normalizers.StripAccents(),
            normalizers.Lowercase(),
            normalizers.Replace("’", "'"),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(WORD), "removed", invert=True), pre_tokenizers.Metaspace(START)]
    )
    return tokenizer


def tokens_of(tokenizer: Tokenizer) -> list[str]:
    numbers = tokenizer.get_vocab()
    return sorted(numbers, key=numbers.__getitem__)


def build_tokenizer(texts: Iterable[tuple[str, bool]], general: Iterable[str]) -> Tokenizer:
    """
    Args:
        texts: Each with whether it is everyday language.
        general: Words and characters that get a token whether or not the texts use them.
    """
    english, chinese = _uses(texts)
    characters: Counter[str] = Counter()
    for word, uses in chinese.items():
        characters.update(dict.fromkeys(word, uses))
    for word in general:
        (characters if HAN_CHARACTER.match(word) else english)[word] += FEWEST_USES
    words = _commonest(english, MOST_ENGLISH_WORDS)
    counts = {START + word: uses for word, uses in words.items()}
    counts |= _pieces(word for word in english if word not in words) | counts
    counts |= _commonest(chinese, MOST_CHINESE_WORDS) | characters
    counts |= {
        token: 1 for token in (START, *string.ascii_lowercase, *string.digits, "'") if token not in counts
    }
    return tokenizer_of((token, round(math.log(uses)) - COST_OF_A_TOKEN) for token, uses in counts.items())


def _uses(texts: Iterable[tuple[str, bool]]) -> tuple[Counter[str], Counter[str]]:
    """Count the texts that have each English word, and each Chinese one."""
    empty = tokenizer_of([])
    english: Counter[str] = Counter()
    chinese: Counter[str] = Counter()
    for text, is_everyday in texts:
        weight = EVERYDAY_WEIGHT if is_everyday else 1
        runs = empty.pre_tokenizer.pre_tokenize_str(empty.normalizer.normalize_str(simplified(text)))
        for run in dict.fromkeys(run.removeprefix(START) for run, _ in runs):
            if HAN_CHARACTER.match(run):
                chinese.update(dict.fromkeys(rjieba.cut(run, False), weight))
            else:
                english[run] += weight
    return english, chinese


def _commonest(uses: Counter[str], most: int) -> dict[str, int]:
    """A word counts as it is used in the sources, and in general English."""
    ranked = sorted(uses, key=lambda word: -uses[word] - ENGLISH.forms.commonness(word))
    return {word: uses[word] for word in ranked[:most] if uses[word] >= FEWEST_USES}


def _pieces(rare_words: Iterable[str]) -> dict[str, int]:
    """Return the runs of letters that spell most of the words which have no token."""
    uses: Counter[str] = Counter()
    for word in (START + word for word in rare_words):
        uses.update(
            word[start : start + size] for size in PIECE_SIZES for start in range(len(word) - size + 1)
        )
    return dict(sorted(uses.items(), key=lambda item: -item[1] * len(item[0]) ** 2)[:PIECES])
