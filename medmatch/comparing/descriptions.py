"""Checks a span that an embedding proposed, for all that an embedding cannot see."""

from __future__ import annotations

from medmatch.comparing.conflicts import conflict_in
from medmatch.comparing.pruning import is_a_service, is_only_the_bare_name
from medmatch.languages.tokens import is_label
from medmatch.lexicon.claims import unsupported_claims
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.names import Origin
from medmatch.lexicon.passage import Passage
from medmatch.lexicon.places import Places, between, last_of
from medmatch.proposing.candidate import Candidate
from medmatch.terminology.clinical import DISEASE

EVERYDAY = 5.0  # a Zipf frequency. Such a word may speak for a team's category, but not for a code
LONGEST_SERVICE = 3  # tokens, as in "sleep apnea clinic"


def may_describe(passage: Passage, span: Places, term: int, lexicon: Lexicon) -> bool:
    """A name with a number is found by its words alone, unless it has a description, as "Pathway 7" may."""
    listed, is_coded = lexicon.terminology[term], bool(lexicon.terminology.system)
    if _names_no_finding(passage, span, is_coded) or _denies_a_problem(passage, span):
        return False
    name = lexicon.name_of(Entry(term, listed.term, Origin.TERM))
    if any(map(is_label, name.units)) and not listed.description:
        return False
    candidate = Candidate.within(name, passage, span)
    if is_coded and _says_too_little_for_a_code(candidate, span, listed.slot):
        return False
    return not (conflict_in(candidate) or (is_only_the_bare_name(candidate) and not listed.description))


def _says_too_little_for_a_code(candidate: Candidate, span: Places, slot: str | None) -> bool:
    """A team's category may rest on such words, but a term of a code system may not."""
    passage = candidate.passage
    return (
        _says_only_where_or_when(passage, span)
        or _says_how_it_goes(passage, span)
        or (slot == DISEASE and _has_an_amount(passage, span))
        or bool(unsupported_claims(candidate.name.units, passage.occurrences, passage.language))
        or (span.bit_count() == 1 and _guesses_the_rest(candidate))
    )


def _says_only_where_or_when(passage: Passage, span: Places) -> bool:
    """Return whether it has no complaint outside an idiom: "the lower abdomen", "recurrent episodes"."""
    telling = passage.content & ~passage.listed("body_parts", "undescriptive")
    for idiom in passage.idioms if not span & passage.listed("body_parts") else ():
        telling &= ~idiom
    return not span & (telling | passage.characters | passage.listed("negations", "inability"))


def _denies_a_problem(passage: Passage, span: Places) -> bool:
    """Return whether its negation is that of "no trouble" or "not a problem", and so no complaint."""
    negations = span & passage.listed("negations")
    return bool((negations << 1 | (negations << 1 & passage.stop_words) << 1) & passage.listed("troubles"))


def _says_how_it_goes(passage: Passage, span: Places) -> bool:
    """Return whether it ends in "better", negated or not, or in a word such as "fine" and no negation."""
    last, words = last_of(span), passage.language.words
    form, is_negated = passage.tokens[last].form, passage.listed("negations", "inability") & between(0, last)
    return form in words("recovering") or (form in words("normal") and not is_negated)


def _has_an_amount(passage: Passage, span: Places) -> bool:
    """No vector tells one glass a night from ten, so no diagnosis is guessed from an amount."""
    numbers = (own for unit, own in passage.occurrences.items() if unit.isdigit())
    return any(span & one.places for own in numbers for one in own)


def _guesses_the_rest(candidate: Candidate) -> bool:
    """Return whether one of a name's words is there, and no other that tells: "discharge", "radiation"."""
    passage, units = candidate.passage, candidate.passage.language.units
    idle = units("neutral", "stop_words", "category_words") - units("body_parts")
    telling = set(candidate.missing) - idle
    return any(candidate.matches) and bool(telling) and telling.isdisjoint(passage.occurrences)


def _names_no_finding(passage: Passage, span: Places, is_coded: bool) -> bool:
    """Return whether it is an ambiguous acronym or an everyday word, names a service, or lies in an idiom."""
    last, size = last_of(span), span.bit_count()
    is_ambiguous = passage.tokens[last].text in passage.language.words("ambiguous")
    is_everyday = is_coded and passage.words[last].commonness >= EVERYDAY
    is_service = size <= LONGEST_SERVICE and (is_a_service(passage, last) or is_a_service(passage, last + 1))
    is_idiom = any(not span & ~idiom for idiom in passage.idioms)
    return (size == 1 and (is_ambiguous or is_everyday)) or is_service or is_idiom
