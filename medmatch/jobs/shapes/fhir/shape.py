"""Chooses the resources that each finding gives, and gives them their ids."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from medmatch.details import Kind
from medmatch.details.kinds import Kinds
from medmatch.files.attributes import stated
from medmatch.files.cells import as_string
from medmatch.files.columns import Column
from medmatch.files.records import Record
from medmatch.files.writing import JSON_SUFFIXES
from medmatch.jobs.shapes.fhir.allergy import allergies
from medmatch.jobs.shapes.fhir.condition import conditions, family_histories, is_of_relative
from medmatch.jobs.shapes.fhir.datatypes import filled
from medmatch.jobs.shapes.fhir.kinds import kind_of
from medmatch.jobs.shapes.fhir.medication import medication_statements
from medmatch.jobs.shapes.fhir.observation import is_reading, observations
from medmatch.jobs.shapes.fhir.topic import Places, Topic, is_of_patient
from medmatch.jobs.shapes.identities import Identities, digest_of
from medmatch.jobs.shapes.mentions import mentions_of
from medmatch.jobs.shapes.shape import Coded, Shape

logger = logging.getLogger(__name__)

PATIENT_ID = Column("patient_id", ("person_id",))
FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")  # FHIR's data type `id`
LIKELY = 0.5  # scores are probabilities, so such a candidate is more likely right than wrong
WRITERS: dict[Kind, tuple[Callable[[Topic], Iterator[Record]], ...]] = {
    Kind.CONDITION: (conditions, family_histories),
    Kind.MEDICINE: (medication_statements, allergies),
    Kind.TEST: (observations,),
    Kind.OTHER: (allergies,),
}
NOT_THE_PATIENTS = (
    "Mentions with no resource, as they have no code, or are hypothetical, about someone outside "
    "the family, or not affirmed of a relative: %d. --shape findings has them."
)
NO_RESOURCE = "Mentions of procedures, of tests with no result and of other such terms, left out: %d."


class Fhir(Shape):
    """A text gives a code one resource of a kind at most, except an `Observation` for each reading."""

    suffixes = JSON_SUFFIXES

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        identities = Identities()
        left_out: Counter[str] = Counter()
        for coded in rows:
            row = identities.of_row(coded).hex()
            mentions = list(map(_with_denied_code, mentions_of(coded)))
            left_out[NOT_THE_PATIENTS] += _count_uncoded(mentions, coded.result)
            resources: dict[str, Record] = {}
            for topic in self._topics(coded, [mention for mention in mentions if mention["id"]]):
                left_out.update(_why_left_out(mention, topic.kind) for mention in topic.mentions)
                for resource in self._resources(topic, row):
                    resources.setdefault(resource["id"], resource)  # two terminologies may share a code
            yield from resources.values()
        for message in filter(left_out.get, (NOT_THE_PATIENTS, NO_RESOURCE)):
            logger.warning(message, left_out[message])

    def _topics(self, coded: Coded, mentions: list[Record]) -> Iterator[Topic]:
        by_term: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
        for mention in mentions:
            by_term[_key(mention)].append(mention)
        kinds = {key: self._kind(own) for key, own in by_term.items()}
        places = Places((kinds[_key(mention)], mention) for mention in mentions)
        links = (next(filter(is_of_patient, reversed(own)), own[0]) for own in by_term.values())
        patient = _patient(coded)
        for finding in coded.result.get("terms", links):
            key = _key(finding)
            yield Topic(finding, kinds[key], by_term[key], self._concept(finding), patient, places)

    @cached_property
    def _kinds(self) -> Callable[[str | None], Kinds]:
        """By the name of a terminology."""
        return cache(lambda name: Kinds(self.terminology.member(name)))

    def _kind(self, mentions: list[Record]) -> Kind:
        """`link` reads no attributes, so it cannot tell a medicine that is taken from an allergy."""
        kinds = self._kinds(mentions[0].get("terminology"))
        (position,) = kinds.terminology.positions(mentions[0]["id"], "id")
        kind = kind_of(kinds, position, {name for mention in mentions for name in stated(mention)})
        return kind if kind is Kind.CONDITION or "attributes" in mentions[0] else Kind.OTHER

    def _resources(self, topic: Topic, row: str) -> Iterator[Record]:
        term = self.system_of(topic.finding)[0] or topic.finding["term"], topic.finding["id"]
        for write in WRITERS[topic.kind]:
            for number, resource in enumerate(write(topic)):
                name = resource["resourceType"]
                id = digest_of(row, name, *term, *([number] if number else [])).hex()
                yield {"resourceType": name, "id": id} | resource

    def _concept(self, entry: Record) -> Record:
        """A code means nothing without its system. In a mixed terminology, a name is not its system's own."""
        system, version = self.system_of(entry)
        is_publishers = system == self.terminology.member(entry.get("terminology")).system
        code, display = " ".join(entry["id"].split()), entry["term"] if is_publishers else None
        coding = system and [filled(system=system, version=version, code=code, display=display)]
        return filled(coding=coding, text=entry["term"])


def _key(entry: Record) -> tuple[str | None, str]:
    return entry.get("terminology"), entry["id"]


def _count_uncoded(mentions: list[Record], result: Record) -> int:
    """Of several terminologies, count for the one that coded the most of a phrase."""
    names = [link.get("terminology") for link in result.get("links", [result])]
    return min(sum(not one["id"] for one in mentions if one.get("terminology") == name) for name in names)


def _why_left_out(mention: Record, kind: Kind) -> str:
    """Return the warning that counts the mention, or an empty string."""
    if not (is_of_patient(mention) or (kind is Kind.CONDITION and is_of_relative(mention))):
        return NOT_THE_PATIENTS
    is_written = (
        is_reading(mention) if kind is Kind.TEST else kind is not Kind.OTHER or "use" in stated(mention)
    )
    return "" if is_written else NO_RESOURCE


def _with_denied_code(link: Record) -> Record:
    """`link` gives a denial no billable code, as that would assert it. A refuted condition does not."""
    best = next(iter(link.get("candidates", ())), None)
    is_denied = not link["id"] and link["status"] == "absent" and best and best["score"] >= LIKELY
    return link | best if is_denied and best else link


def _patient(coded: Coded) -> Record:
    row = coded.row
    for name in PATIENT_ID.matches(list(row.values)):
        if id := as_string(row.values[name], row.where, name).strip():
            return {"reference": f"Patient/{id}"} if FHIR_ID.fullmatch(id) else {"identifier": {"value": id}}
    return {"display": f"The patient of row {coded.number}"}
