"""The least score of a name that is plainly there, however unlike the verifier's data its text is."""

from __future__ import annotations

from medmatch.comparing.comparison import Comparison
from medmatch.comparing.pruning import EXACT
from medmatch.comparing.setting import Margins, Setting
from medmatch.languages import Role
from medmatch.lexicon.dictionary import MISSPELT
from medmatch.lexicon.names import Origin
from medmatch.proposing.candidate import Candidate

QUOTED, PLAIN = 0.5, 0.4  # above the default threshold, and at it


def floor_of(candidate: Candidate, comparison: Comparison, setting: Setting, margins: Margins) -> float:
    found, _, left, name = comparison
    if not candidate.is_complete or name.origin > Origin.CONCEPT or setting.cuts_a_word:
        return 0.0
    if found.is_verbatim and not (name.acronym_length and name.origin == Origin.SYNONYM):
        return QUOTED
    if setting.is_near_normal or found.heading_share:
        return 0.0
    if not candidate.is_contiguous:  # It opens a list that shares its last words: "hip, knee or foot pain".
        is_list = left.conjunctions == left.words_after_conjunction == 1 and not left.words_before_conjunction
        is_unbroken = not (left.brackets_left or left.findings_left)
        return PLAIN * (is_list and is_unbroken and found.coverage >= EXACT and not found.disorder)
    if found.misspelt_share:  # A word that the language lacks is all that keeps it from being quoted.
        is_slip = found.weakest >= MISSPELT and not found.rarest_found
        return PLAIN * (is_slip and not found.disorder and margins.least_margin >= 0)
    ends_phrase = not found.disorder or setting.role_after != Role.CONTENT
    return PLAIN * (found.words_found > 1 and found.coverage >= EXACT and ends_phrase)
