"""Small, model-written lists of words that a sentence encoder alone handles badly."""

from __future__ import annotations

import re

# Words that can stand inside a name, but neither open nor close one.
GLUE = frozenset(
    """a an the and or but nor so if as than then that this these those it its it's there i i'm i've
    i'd i'll me my we our you your he she his her him they them their am is are was were be been
    being have has had having do does did will would could should may might of to for with without
    at by from about in on into since because when while after before also just very really quite
    some any keep keeps kept get gets got getting denies denied deny negative patient don't doesn't
    didn't haven't hasn't
    的 了 是 我 你 他 她 和 也 还 就 都 又 在 吗 呢 啊 吧 很 有 点 但 且""".split()
)
ONLY_OPEN = frozenset({"no", "not", "can't", "cannot", "never", "没", "不"})

# Alone these name no finding, yet each is very close to one: "hand" to "small hand".
NEUTRAL = frozenset(
    """head face hair eye ear nose mouth lip tongue tooth teeth jaw throat neck shoulder arm elbow wrist hand
    finger thumb nail chest breast heart lung back stomach belly tummy hip leg knee ankle foot feet toe skin
    body bone muscle joint blood brain mind liver kidney bowel bladder urine stool weight voice speech vision
    day night morning evening week month year time early late bed sleep asleep food eat eating meal drink
    big small large little long short high low heavy light thin wide left right red green blue yellow white
    move stand standing sit walk walking run talk read reading write see hear hearing feel feeling work
    头 脸 眼睛 耳朵 鼻子 嗓子 喉咙 脖子 心脏 肚子 腹部
    胸部 皮肤 关节 身体 大便 小便 晚上 早上 睡觉 吃饭""".split()
)
EVERYDAY = {
    "stomach": "tummy|belly",
    "headache": "head (?:is )?(?:hurts|hurting|aches|aching|pounding|throbbing)",
    "pain": "(?<= )(?:hurts?|hurting|aches|aching)",
    "urination": "pee(?:ing)?",
    "stool": "poop?(?:ing)?",
    "vomiting": "(?:threw|thrown?|throws) up|puk(?:ed?|ing)|barf(?:ed|ing)?",
    "difficulty": "can['’]?t|cannot|couldn['’]?t|could not",
}
_EVERYDAY = re.compile("|".join(rf"\b(?P<{plain}>{words})\b" for plain, words in EVERYDAY.items()))


def in_plain_words(phrase: str) -> str:
    """A lower-case phrase in the words that terminologies use.

    >>> in_plain_words("knee hurts")
    'knee pain'
    """
    return _EVERYDAY.sub(lambda found: str(found.lastgroup), phrase)


def is_neutral(phrase: str) -> bool:
    return phrase in NEUTRAL or phrase.removesuffix("s") in NEUTRAL
