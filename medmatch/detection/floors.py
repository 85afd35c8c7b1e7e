"""The least score of a name that is plainly there, however unlike the verifier's data its text is."""

from __future__ import annotations

from medmatch.alignment.alignment import Alignment
from medmatch.alignment.senses import Role
from medmatch.alignment.sifting import EXACT
from medmatch.alignment.wordings import Origin
from medmatch.detection.features import Features

QUOTED, PLAIN = 0.5, 0.4
NEAREST_NORMAL = 4  # tokens from a word such as "normal"
ONE_SLIP = 0.915  # the coverage of a name that is right but for its spelling


def floor_of(alignment: Alignment, features: Features) -> float:
    if not alignment.is_complete or alignment.name.origin > Origin.CONCEPT:
        return 0.0
    if _is_quoted(alignment):
        return QUOTED
    around = features.surroundings
    if around.cuts_a_word or around.distance_to_normal < NEAREST_NORMAL or features.fit.heading_share:
        return 0.0
    is_plain = _is_rephrased(alignment, features) or _is_misspelt(alignment, features) or _is_listed(features)
    return PLAIN if is_plain else 0.0


def _is_quoted(alignment: Alignment) -> bool:
    """Return whether the text has the name verbatim, in whole words, and not just as a synonym's acronym."""
    name, places = alignment.name, alignment.places
    if len(name.units) == 1 and name.units[0].isupper() and name.origin is Origin.SYNONYM:
        return False
    return alignment.is_verbatim and alignment.passage.inside_words.isdisjoint((places[0], places[-1] + 1))


def _is_rephrased(alignment: Alignment, features: Features) -> bool:
    """Return whether its words stand together: inflected, or in another order that ends the phrase."""
    fit = features.fit
    if not alignment.is_contiguous or fit.words_found < 2 or fit.coverage < EXACT:
        return False
    return not fit.disorder or features.surroundings.role_after != Role.CONTENT


def _is_misspelt(alignment: Alignment, features: Features) -> bool:
    """Return whether a word that English lacks is all that keeps the text from quoting the name."""
    fit = features.fit
    is_slip = fit.misspelt_share > 0 and fit.coverage >= ONE_SLIP and not fit.rarest_found
    return is_slip and alignment.is_contiguous and not fit.disorder and features.rivalry.least_lead >= 0


def _is_listed(features: Features) -> bool:
    """Return whether it opens a list that shares its last words, as in "hip, knee or foot pain"."""
    gaps = features.gaps
    is_list = gaps.gap_conjunctions == 1 and gaps.words_before_conjunction == 0
    is_unbroken = not (gaps.gap_brackets or gaps.gap_breaks or features.rivalry.gap_outside_list)
    is_in_order = features.fit.coverage >= EXACT and not features.fit.disorder
    return is_list and is_unbroken and is_in_order and gaps.words_after_conjunction == 1
