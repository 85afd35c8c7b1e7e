"""Finds the cues and the words of grammar in a sentence."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import takewhile

from medmatch.context.model import Mark, Target
from medmatch.languages.phrases import Phrases
from medmatch.languages.rules import CUE, GRAMMAR, JOINTS, Rules
from medmatch.languages.tokens import HAN_CHARACTER
from medmatch.text.document import Sentence

OPENERS = JOINTS | {"stop", "colon", "opening"}
LONGEST_CLAUSE = 30  # tokens that are searched for a cue's `before`, so that time stays linear
STUMBLE = "¦"  # stands for a hesitation. Rules skip it as they skip a filler

# A sentence's words, with None for each that spells a term.
Masked = Sequence[str | None]


def masked(words: Sequence[str], mentions: Sequence[Target]) -> list[str | None]:
    """Hide the words that spell a term, so that no cue is found in "migraine without aura"."""
    shown: list[str | None] = list(words)
    for mention in mentions:
        for start, end in mention.pieces:
            shown[start:end] = [None] * (end - start)
    return shown


def cue_marks(sentence: Sentence, words: Masked, rules: Rules, voices: Container[str | None]) -> list[Mark]:
    """Return the longest phrase at each place, from left to right. A phrase has a mark for each meaning."""
    marks = []
    first_words, phrases_at = rules.cues.root, rules.cues.at
    reached = clause_start = 0
    for start in [index for index, word in enumerate(words) if word in first_words]:
        if start < reached:
            continue
        for end, entries in phrases_at(words, start):
            for rule, opens, closes in entries:
                if opens and start != clause_start and not _follows_mark(words, start):
                    continue
                if (closes and not ends_clause(sentence, words, end, rules)) or (
                    rule.when and rule.when not in voices
                ):
                    continue
                if rule.before:
                    forms = (token.form for token in sentence.tokens[end : end + LONGEST_CLAUSE])
                    if rule.before.isdisjoint(takewhile(lambda form: form not in (",", ";"), forms)):
                        continue
                marks.append(Mark(start, end, rule))
                reached = end
                if rule.role in OPENERS:
                    clause_start = end
            if reached > start:
                break
    return marks


def without_stumbles(words: list[str], rules: Rules) -> list[str]:
    """Turn the commas and hesitations within a phrase into a filler: "don't have, uh, any fever"."""
    for index in range(1, len(words)):
        is_unfinished = words[index - 1] == STUMBLE or words[index - 1] in rules.words["unfinished"]
        if is_unfinished and words[index] in rules.words["hesitating"]:
            words[index] = STUMBLE
    return words


def hidden_verbs(words: Sequence[str], mentions: Sequence[Target], rules: Rules) -> list[Mark]:
    """Mark the mentions that are statements in themselves, as "my head hurts" and "no appetite" are."""
    return [
        Mark(mention.start, mention.start, GRAMMAR["verb"])
        for mention in mentions
        if words[mention.start] in rules.words["lacking"]
        or not rules.verbs.isdisjoint(words[mention.pieces[-1][0] : mention.end])
    ]


def verbs_in_cues(words: Masked, marks: Sequence[Mark], rules: Rules) -> list[Mark]:
    """Mark the cues that start a statement, as "presents with" does. One word has its own mark."""
    found = {}
    for start, end, rule in marks:
        if rule.role == CUE and rule.direction == "forward" and end > start + 1:
            if words[start] in rules.pronouns:
                found[start] = Mark(start, start, GRAMMAR["pronoun"])
            elif not rules.verbs.isdisjoint(words[start:end]):
                found[start] = Mark(start, start, GRAMMAR["verb"])
    return list(found.values())


def spaces_as_commas(sentence: Sentence) -> list[Mark]:
    """Mark the spaces between Chinese characters, which people type for commas."""
    tokens = sentence.tokens
    return [
        Mark(index, index, GRAMMAR["comma"])
        for index in range(1, len(tokens))
        if tokens[index - 1].end < tokens[index].start and _is_pause(sentence, index)
    ]


def dashes_as_colons(sentence: Sentence, words: Masked) -> list[Mark]:
    """Mark the dashes that stand between spaces, and so are no hyphens."""
    if "-" not in words:
        return []
    tokens = sentence.tokens
    return [
        Mark(index, index, GRAMMAR["colon"])
        for index in range(1, len(tokens) - 1)
        if words[index] == "-" and tokens[index - 1].end + 2 < tokens[index + 1].start
    ]


def ends_clause(sentence: Sentence, words: Masked, end: int, rules: Rules) -> bool:
    """Return whether nothing follows in the clause but words such as "today" and "too"."""
    for index in range(end, min(end + 4, len(words))):
        word = words[index]
        if word is not None and (word in rules.edges or _is_mark(word)) and word not in ":-":
            return True
        if _is_pause(sentence, index):
            return True
        if word not in rules.words["trailing"]:
            return False
    return True


def phrase_at(
    table: Phrases[str], sentence: Sentence, words: Masked, start: int, rules: Rules
) -> tuple[int, set[str]]:
    """Return the end and the kinds of a table's longest phrase here. It has no kinds if there is none."""
    for end, entries in table.at(words, start) if start < len(words) else ():
        kinds = {
            kind
            for kind, opens, closes in entries
            if (not opens or start == 0 or _follows_mark(words, start) or words[start - 1] in rules.edges)
            and (not closes or ends_clause(sentence, words, end, rules))
        }
        if kinds:
            return end, kinds
    return start, set()


def _is_mark(word: str) -> bool:
    return len(word) == 1 and not word.isalnum()


def _follows_mark(words: Masked, start: int) -> bool:
    word = words[start - 1]
    return word is not None and _is_mark(word) and (word != "-" or start == 1)


def _is_pause(sentence: Sentence, index: int) -> bool:
    before, after = sentence.tokens[index - 1], sentence.tokens[index]
    return before.end < after.start and all(HAN_CHARACTER.match(token.text) for token in (before, after))
