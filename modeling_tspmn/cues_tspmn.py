"""Reads a term's status off the words around its evidence, in English and Chinese.

This is the fallback for models without a status head. As in NegEx and ConText, a cue governs the
words after it, or before it, up to a word or mark that ends its scope.
"""

from __future__ import annotations

import re

from .texts_tspmn import Text, turns_of


def _pattern(english: str, chinese: str) -> re.Pattern[str]:
    """Verbose patterns, in which `_` stands for the space between two words."""
    words = english.replace("_", r"\s+").replace("'", "['’]?")
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])|{chinese}", re.IGNORECASE | re.VERBOSE)


# These look like denials, and deny nothing or are themselves the complaint.
IDIOMS = _pattern(
    r"""(?:no|not|without|never)_(?:\w+_){0,2}?(?:improve\w*|relie[fv]\w*|better|worse
        |increase|resol\w+|help\w*|stop\w*|go(?:ne|ing)?_away)
    | (?:do|does|did|has|have|is|wo)n't_(?:\w+_)?(?:help|stop|improve|resolve|go|gone|better|work|take)\w*
    | not_(?:work|tak)\w* | never_(?:\w+_)?(?:such|so)
    | no_(?:real_|significant_)?change_in | not_(?:only|just|able|sleeping|eating|feeling_well)
    | gram_negative | no_matter | without_difficulty
    | (?:could|can)_not | (?:do|does|did)(?:n't|_not)_(?:sleep|eat|know_why|feel_(?:well|good|like))
    | (?:no|not_have_any|n't_have_any)_(?:appetite|energy|sleep|sex_drive|libido|motivation|interest
        |emotions?|feelings?|desire|strength|idea)""",
    r"""[没无不]有?(?:食欲|胃口|力气|精神|劲|力|法|痛性|吃药|缘无故|明显诱因)
    | [没未不]有?见?(?:明显)?(?:好转|缓解|改善|效果?|好|退|消)
    | 不(?:舒服|适|良|振|足|畅|齐|调|止|停|断|过|少|久|时|仅|但|想|爱|能|敢)
    | 不(?:住|了|着|下|出|动|到|上|起|清|规律|成[形型]|消化|通|小心|知道?|明|管)
    | 忍不住 | 特别""",
)
DOUBT_BEFORE = _pattern(
    r"""possibl[ey] | probabl[ey] | maybe | perhaps | (?:might|may|could)_(?:have|be) | suspect\w*
    | suspicio\w+ | questionable | rule_out | r/o | (?:not_sure|unsure|unclear|wonder\w*)(?:_if|_whether)?
    | concern(?:ing)?_for | (?:cannot|can't|not)_(?:\w+ly_)?(?:rule_out|exclude)
    | evaluate_for | whether""",
    r"有没有|有无|是不是|会不会|是否|可能|也许|好像|怀疑|疑似|不排除|不确定|考虑|如果|要是",
)
DOUBT_AFTER = _pattern(
    r"""(?:cannot|can't|can_not|not)_(?:be_|been_)?(?:\w+ly_)?(?:ruled_out|excluded)
    | is_(?:possible|suspected)""",
    r"待查|待排|不除外",
)
DENIAL_BEFORE = _pattern(
    r"""no | not | never | without | w/o | neither | nor | den(?:y|ies|ied|ying) | negative(?:_for)?
    | (?:do|does|did|have|has|had|is|are|was|were)n't | free_(?:of|from) | absence_of | ruled_out(?:_for)?
    | resolution_of | -ve_for | fails?_to_reveal | unremarkable_for""",
    r"没有|否认|排除|未见|未|没|无|不",
)
DENIAL_AFTER = _pattern(
    r"""(?:is|are|was|were|been|came_back)_(?:negative|absent|denied|excluded) | ruled_out
    | (?:is|are|has|have)_gone
    | resolved | free(?!_\w) | not_(?:present|seen|found|noted|identified|detected|appreciated)
    | (?:(?<=:)|(?<=:\s))\s*(?:no|none|nil|negative|denied|absent)(?![ ]+\w+(?![\w:]))
    | (?<=\?\s)no(?!_\w) | negative(?!_\w)""",
    r"阴性|消失|好了|(?:没有|没)了?(?=[，。,.；;！!\s]|$)",
)
SCOPE_END = _pattern(
    r"""but | however | although | though | except | apart_from | aside_from | other_than | yet | just
    | only | because | since | which | who | secondary_to | due_to | positive_for | reports? | admits?
    | complain(?:s|ed|ing) | present(?:s|ed|ing)_with | endorses? | still | now
    | as_(?:i|he|she)
    | (?<=,\s)(?=(?:(?!or\b)\w+\s){1,2}(?:is|has|persists|continues)_(?!present|seen|noted))\w+
    | and_(?:developed|got)
    | (?<=,\s)(?:i|he|she|they|my|has|have|with) | and_(?:i|he|she|they|my|has|have|had|is|was|am)""",
    r"[;!?。；！？，\n] | \.(?!\d) | (?<=[\u3400-\u9fff])[,\s] | 但|可是|就是|只是|只有|而且|还有|伴",
)
YES = _pattern(r"yes|yeah|yep|yup|i_(?:do|have|am|did)|a_(?:little|bit)|some\w*", r"有|是|对|嗯|会|偶尔")
NO = _pattern(
    r"""no | nope | nah | not | never | none | neither | nothing
    | (?:i|he|she)(?:_(?:do|does|have|has|did|had|am|is)|'m|'ve|'s)?(?:n't|_not|_no|_never)""",
    r"[我他她]?[都也还倒]?(?:没|不|无)",
)
UNSURE = _pattern(r"(?:i_am_|i'm_)?not_sure|i_do(?:n't|_not)_know|maybe", r"不知道|不清楚|不确定|说不")
HESITATION = re.compile(r"(?:(?:um+|uh+|oh|well|actually|hm+)\b\W*)*", re.IGNORECASE)
STATEMENT_END = re.compile(r"[!?。！？]|\.(?!\d)")
QUESTION = re.compile(r"[^.!。！]*(?:[?？吗么呢]|没有?\W*$)")
ASKING = _pattern(r"^\s*(?:any|do_you|did_you|have_you|are_you|is_there)", r"有没有|有无|是否|(.)不\1")
GRANTED = re.compile(r"^\s*(?:how(?! about)|when|where)\b|\byour\s+$", re.IGNORECASE)
REACH_BEFORE, REACH_AFTER = 200, 25


def _answer(turns: list[tuple[str, str]], question: int) -> str:
    reply = next((text.strip() for role, text in turns[question:] if role == "patient"), "")
    reply = HESITATION.sub("", reply, count=1)
    for status, opening in (("uncertain", UNSURE), ("absent", NO), ("present", YES)):
        if opening.match(reply):
            return status
    return "uncertain"


def _is_asked(content: str, start: int, end: int) -> bool:
    """Whether the evidence's own sentence is a question that does not take it for granted."""
    before = STATEMENT_END.split(content[max(0, start - REACH_BEFORE) : start])[-1]
    after = STATEMENT_END.split(content[end : end + REACH_BEFORE])[0]
    if GRANTED.search(before):
        return False
    return bool(QUESTION.match(content, end) or ASKING.search(before + content[start:end] + after))


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: "_" * len(found[0]), text)


def cue_status(text: Text, turn: int, start: int, end: int, term: str = "") -> str:
    """`present`, `absent` or `uncertain`, for the evidence at these characters of this turn.

    >>> [cue_status("No fever, but I do cough", 0, *span) for span in [(3, 8), (19, 24)]]
    ['absent', 'present']
    """
    turns = turns_of(text)
    role, content = turns[turn]
    if role == "doctor" and _is_asked(content, start, end):
        return _answer(turns, turn)
    offset = max(0, start - REACH_BEFORE)
    near, start, end = content[offset : end + REACH_BEFORE], start - offset, end - offset
    opening = max([0, *(found.end() for found in SCOPE_END.finditer(near) if found.end() <= start)])
    closing = next((found.start() for found in SCOPE_END.finditer(near, end)), len(near))
    if DOUBT_BEFORE.search(near, opening, end) or DOUBT_AFTER.search(near, end, closing):
        return "uncertain"
    plain = _blanked(near, IDIOMS)
    # A denial within the evidence counts, unless the term is one itself, as "no sweating" can be.
    reach = start if DENIAL_BEFORE.search(term) else end
    after = DENIAL_AFTER.search(plain, end)
    if any(cue.start() < reach and _governs(cue, start) for cue in DENIAL_BEFORE.finditer(plain, opening)):
        return "absent"
    if after and after.start() <= min(closing + 2, end + REACH_AFTER) and _follows(plain, end, after):
        return "absent"
    return "present"


def _governs(cue: re.Match[str], start: int) -> bool:
    """不 denies the word that it stands before; other cues reach over a list."""
    return cue[0] != "不" or start - cue.end() <= 2


def _follows(text: str, end: int, cue: re.Match[str]) -> bool:
    """Whether a cue is about the evidence before it, and not about a later item or sentence."""
    return not re.search(r"[,.;，。；]|\band\b", text[end : cue.start()])
