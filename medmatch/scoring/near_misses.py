"""Overrules the verifier on near misses, by the ready DA-BiMPM and the terminologies' names.

The verifier has learnt from public sets, which call a phrase the same as its nearest code. So it forgives a
word that differs, as in "latent syphilis" and "late syphilis". The margins were chosen on validation data.
"""

from __future__ import annotations

import numpy as np

from medmatch.languages.tokens import is_label
from medmatch.lexicon.disease_names import forms_of, shipped_names
from medmatch.proposing.phrases import literal_of
from medmatch.scoring.likeness import Likeness, Phrase
from medmatch.vectors.pair_model import shipped_pair_model

VETOED = 0.5  # of the score: no match, but still above the pairs that have nothing in common
MARGIN_OF_A_NAME = 2.0  # what a terminology's word is worth. Each has some names that are too narrow
MARGIN_OF_A_WORD = 1.0  # for each word after the first that a phrase adds, as the model is too strict there
ODDS_OF_A_SYNONYM = 4.0
CHARACTERS_OF_A_WORD = 2  # in Chinese


def overruled(score: float, pair: tuple[Phrase, Phrase], likeness: Likeness) -> float:
    """Return the verifier's score: lowered for a near miss, and raised for two names of one disease."""
    are_one = shipped_names().are_one(*((phrase.readings[0].text, phrase.spelt_out) for phrase in pair))
    allowance = _allowance(pair, likeness)
    if likeness.name_one_term:
        allowance += MARGIN_OF_A_NAME
    elif are_one is False or (likeness.name_two_terms and not are_one):
        allowance = min(allowance, -MARGIN_OF_A_NAME)
    if not _is_a_match(likeness.margin + allowance):
        return score * VETOED
    return ODDS_OF_A_SYNONYM * score / (ODDS_OF_A_SYNONYM * score + 1 - score) if are_one else score


def score_if_respelt(a: Phrase, b: Phrase) -> float:
    """A rare word may look like a common one misspelt, so the ready model must agree with the correction."""
    names, first, second = shipped_names(), forms_of(a.spelt_out), forms_of(b.spelt_out)
    are_words = first != second and all(map(names.has_word, first ^ second))
    (margin,) = shipped_pair_model()([(a.spelt_out, b.spelt_out)])
    margin -= MARGIN_OF_A_NAME * are_words
    return 1.0 if _is_a_match(margin) else round(_probability(margin), 4)


def _allowance(pair: tuple[Phrase, Phrase], likeness: Likeness) -> float:
    """Return what is added to the model's margin. It has no veto on phrases that are put in other words."""
    first, second = (phrase.units for phrase in pair)
    fewer, more = sorted([first - second, second - first], key=len)
    if not more or (likeness.least_coverage and not likeness.words_left):  # each word has its synonym
        return np.inf
    if not fewer and not likeness.name_one_term and _adds_another_thing(*pair, more):
        return -np.inf
    if not likeness.is_spaced:
        return 0.0 if len(more) <= CHARACTERS_OF_A_WORD else np.inf
    return MARGIN_OF_A_WORD * (len(more) - 1) if len(more) == 1 or not fewer else np.inf


def _adds_another_thing(a: Phrase, b: Phrase, added: frozenset[str]) -> bool:
    """As "hepatitis A" and "hepatitis vaccine" do to "hepatitis"."""
    first, second = (literal_of(phrase.readings).passage.listed("mere_mentions") for phrase in (a, b))
    return bool(first) != bool(second) or any(map(is_label, added))


def _probability(margin: float) -> float:
    return float(shipped_pair_model().calibration(np.array([margin]))[0])


def _is_a_match(margin: float) -> bool:
    return _probability(margin) >= shipped_pair_model().calibration.threshold
