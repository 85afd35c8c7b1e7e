"""Describes a candidate by numbers that name no term and no word, so that a verifier carries over."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations, starmap
from operator import gt
from typing import NamedTuple

from medmatch.alignment import knowledge
from medmatch.alignment.alignment import SURE_COVERAGE, Alignment
from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.passage import Passage
from medmatch.alignment.senses import Relation, Role


class Fit(NamedTuple):
    """How well the name's words were found."""

    coverage: float
    weakest: float
    is_verbatim: bool
    inflected_share: float
    derived_share: float
    synonym_share: float
    swapped_share: float
    misspelt_share: float
    related_share: float
    heading_share: float
    words_found: int
    words_missing: int
    rarity_found: float
    rarity_missing: float
    findings_missing: int  # words that are no body part or the like
    findings_found: int
    sites_missing: int
    sites_found: int
    terms_with_these_words: int
    rarest_found: float  # its commonness in general English
    disorder: float


class Kind(NamedTuple):
    """What kind of name it is."""

    origin: int
    is_chinese: bool
    acronym_length: int
    characters: int
    synonyms: int  # of its term: much used terms have many


class Gaps(NamedTuple):
    """What stands between the words."""

    gap_words: int
    gap_rarity: float
    gap_findings: int
    gap_sites: int
    gap_claimed: int
    gap_stop_words: int
    gap_conjunctions: int
    gap_commas: int
    gap_brackets: int
    gap_breaks: int
    words_before_conjunction: int
    words_after_conjunction: int


class Surroundings(NamedTuple):
    """What stands on either side."""

    role_before: int
    role_after: int
    rarity_before: float
    rarity_after: float
    is_neutral_before: bool
    is_neutral_after: bool
    other_sites: int  # in its clause
    other_sites_in_heading: int
    distance_to_normal: int
    cuts_a_word: int
    share_of_clause: float


class Rivalry(NamedTuple):
    """How it compares with the other candidates for its words."""

    least_lead: float
    most_lead: float
    unclaimed_share: float
    rivals: int
    lead_over_wider: float
    lead_over_narrower: float
    lead_over_equal: float
    gap_outside_list: int  # words in its gaps that no whole name shares its own with, as "back pain" would


class Features(NamedTuple):
    fit: Fit
    kind: Kind
    gaps: Gaps
    surroundings: Surroundings
    rivalry: Rivalry

    @property
    def row(self) -> tuple[float, ...]:
        """In the order of `NAMES`."""
        return self.fit + self.kind + self.gaps + self.surroundings + self.rivalry


NAMES = Fit._fields + Kind._fields + Gaps._fields + Surroundings._fields + Rivalry._fields
NO_GAPS = Gaps._make([0] * len(Gaps._fields))._replace(
    words_before_conjunction=-1, words_after_conjunction=-1
)
FAR = 6
NO_RIVAL = 0.5  # the lead when there is none
UNRIVALLED = Rivalry(NO_RIVAL, NO_RIVAL, 1.0, 0, NO_RIVAL, NO_RIVAL, NO_RIVAL, 0)


class Scene(NamedTuple):
    """The places of one passage that hold each kind of word."""

    rarity: dict[str, float]
    normal: set[int]
    neutral: set[int]
    sites: set[int]
    claimed: set[int]  # by a sure candidate

    @classmethod
    def of(cls, candidates: list[Alignment], lexicon: Lexicon) -> Scene:
        passage = candidates[0].passage
        normal, neutral, sites = map(passage.places_of, ("normal.txt", "neutral.txt", "body_parts.txt"))
        claimed = {place for candidate in candidates if candidate.is_sure for place in candidate.places}
        return cls(lexicon.rarity, normal, neutral | sites, sites, claimed)


def features_of(candidates: list[Alignment], lexicon: Lexicon) -> list[Features]:
    """Return the features of each of one passage's candidates."""
    if not candidates:
        return []
    scene = Scene.of(candidates, lexicon)
    rivalries = _rivalries(candidates)
    return [
        Features(
            _fit(one, lexicon), _kind(one, lexicon), _gaps(one, scene), _surroundings(one, scene), rivalry
        )
        for one, rivalry in zip(candidates, rivalries, strict=True)
    ]


def _fit(alignment: Alignment, lexicon: Lexicon) -> Fit:
    name, words, rarity = alignment.name, alignment.passage.words, lexicon.rarity
    sites = knowledge.units("body_parts.txt")
    neutral = knowledge.neutral()
    shares = [0.0] * len(Relation)
    inflected = heading = 0.0
    found, missing, matches = [], [], []
    for unit, form, share, match in zip(name.units, name.forms, name.shares, alignment.matches, strict=True):
        if match is None:
            missing.append(unit)
            continue
        found.append(unit)
        shares[match.relation] += share
        if match.relation is Relation.SAME and form.isascii() and words[match.first].form != form.lower():
            inflected += share
        if match.first < alignment.places[0]:
            heading += share
        matches.append(match)
    pairs = list(combinations([match.first for match in matches], 2))
    return Fit(
        coverage=alignment.coverage,
        weakest=min([match.weight for match in matches]),
        is_verbatim=alignment.is_verbatim,
        inflected_share=inflected,
        derived_share=shares[Relation.DERIVED],
        synonym_share=shares[Relation.SYNONYM],
        swapped_share=shares[Relation.SWAP],
        misspelt_share=shares[Relation.MISSPELT],
        related_share=shares[Relation.RELATED],
        heading_share=heading,
        words_found=len(found),
        words_missing=len(missing),
        rarity_found=sum(map(rarity.__getitem__, found)),
        rarity_missing=sum(map(rarity.__getitem__, missing)),
        findings_missing=len(missing) - sum(map(neutral.__contains__, missing)),
        findings_found=len(found) - sum(map(neutral.__contains__, found)),
        sites_missing=sum(map(sites.__contains__, missing)),
        sites_found=sum(map(sites.__contains__, found)),
        terms_with_these_words=lexicon.terms_with(found),
        rarest_found=min([words[place].commonness for place in alignment.places]),
        disorder=sum(starmap(gt, pairs)) / max(len(pairs), 1),
    )


def _kind(alignment: Alignment, lexicon: Lexicon) -> Kind:
    name = alignment.name
    is_acronym = len(name.units) == 1 and name.units[0].isupper()
    return Kind(
        origin=name.origin,
        is_chinese=not name.units[-1].isascii(),
        acronym_length=len(name.units[0]) if is_acronym else 0,
        characters=sum(map(len, name.units)),
        synonyms=len(lexicon.terminology[name.term].synonyms),
    )


def _gaps(alignment: Alignment, scene: Scene) -> Gaps:
    if not alignment.gaps:
        return NO_GAPS
    passage = alignment.passage
    roles = [passage.roles[place] for place in alignment.gaps]
    words = {p for p in alignment.gaps if passage.roles[p] is Role.CONTENT and p not in passage.inside_words}
    joins = [number for number, role in enumerate(roles) if role in (Role.CONJUNCTION, Role.COMMA)]
    return Gaps(
        gap_words=len(words),
        gap_rarity=sum(scene.rarity.get(passage.words[place].unit, 0.5) for place in words),
        gap_findings=len(words - scene.neutral),
        gap_sites=len(words & scene.sites),
        gap_claimed=len(words & scene.claimed),
        gap_stop_words=roles.count(Role.STOP),
        gap_conjunctions=roles.count(Role.CONJUNCTION),
        gap_commas=roles.count(Role.COMMA),
        gap_brackets=roles.count(Role.BRACKET),
        gap_breaks=roles.count(Role.BREAK),
        words_before_conjunction=roles[: joins[0]].count(Role.CONTENT) if joins else -1,
        words_after_conjunction=roles[joins[-1] :].count(Role.CONTENT) if joins else -1,
    )


def _surroundings(alignment: Alignment, scene: Scene) -> Surroundings:
    passage, places = alignment.passage, alignment.places
    role_before, before = _neighbour(passage, places[0] - 1)
    role_after, after = _neighbour(passage, places[-1] + 1)
    clause = _clause(passage, places[0], places[-1])
    distances = [abs(place - other) for other in scene.normal if other in clause for place in places]
    edges = set(places).symmetric_difference(place + 1 for place in places) if passage.inside_words else set()
    other_sites = scene.sites.difference(places, [match.first for match in alignment.matches if match])
    return Surroundings(
        role_before=role_before,
        role_after=role_after,
        rarity_before=scene.rarity.get(before, 0.0),
        rarity_after=scene.rarity.get(after, 0.0),
        is_neutral_before=places[0] - 1 in scene.neutral,
        is_neutral_after=places[-1] + 1 in scene.neutral,
        other_sites=len(other_sites.intersection(clause)),
        other_sites_in_heading=len(other_sites.intersection(range(passage.heading))),
        distance_to_normal=min([FAR, *filter(None, distances)]),
        cuts_a_word=len(edges & passage.inside_words),
        share_of_clause=len(places)
        / max(len(places), passage.roles[clause.start : clause.stop].count(Role.CONTENT)),
    )


def _neighbour(passage: Passage, place: int) -> tuple[Role, str]:
    if not 0 <= place < len(passage.roles):
        return Role.BREAK, ""
    role = passage.roles[place]
    return role, passage.words[place].unit if role is Role.CONTENT else ""


def _clause(passage: Passage, first: int, last: int) -> range:
    """Return the places around these, up to a mark or a conjunction on either side."""
    roles = passage.roles
    while first > 0 and roles[first - 1] <= Role.STOP:
        first -= 1
    while last + 1 < len(roles) and roles[last + 1] <= Role.STOP:
        last += 1
    return range(first, last + 1)


def _rivalries(candidates: list[Alignment]) -> list[Rivalry]:
    merits = [candidate.merit for candidate in candidates]
    places = [set(candidate.places) for candidate in candidates]
    are_sure = [candidate.is_sure for candidate in candidates]
    are_whole = [candidate.is_complete and candidate.coverage >= SURE_COVERAGE for candidate in candidates]
    at = defaultdict(list)
    for number, candidate in enumerate(candidates):
        for place in candidate.places:
            at[place].append(number)
    rivalries = []
    for number, (mine, score) in enumerate(zip(places, merits, strict=True)):
        rivals_at = [[other for other in at[place] if other != number] for place in mine]
        rivals = set().union(*rivals_at)
        if not rivals and not candidates[number].gaps:
            rivalries.append(UNRIVALLED)
            continue
        leads = [
            min(NO_RIVAL, score - max(map(merits.__getitem__, rivals), default=-1)) for rivals in rivals_at
        ]
        wider = narrower = equal = NO_RIVAL
        for other in rivals:
            lead = score - merits[other]
            if places[other] == mine:
                equal = min(equal, lead)
            elif places[other] > mine:
                wider = min(wider, lead)
            elif places[other] < mine:
                narrower = min(narrower, lead)
        claimed = sum(any(map(are_sure.__getitem__, rivals)) for rivals in rivals_at)
        listed = set().union(*(places[other] for other in rivals if are_whole[other]))
        roles = candidates[number].passage.roles
        outside = sum(
            roles[place] is Role.CONTENT and place not in listed for place in candidates[number].gaps
        )
        rivalries.append(
            Rivalry(
                min(leads), max(leads), 1 - claimed / len(mine), len(rivals), wider, narrower, equal, outside
            )
        )
    return rivalries
