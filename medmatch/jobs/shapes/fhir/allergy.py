"""`AllergyIntolerance`."""

from __future__ import annotations

from collections.abc import Iterator

from medmatch.files.attributes import stated, value_of
from medmatch.files.records import Record
from medmatch.jobs.shapes.fhir.datatypes import distinct, filled, hl7, words_of
from medmatch.jobs.shapes.fhir.topic import Topic


def allergies(topic: Topic) -> Iterator[Record]:
    """It has no `type`, since people call an intolerance an allergy. FHIR demands a clinical status."""
    mentions = list(filter(is_allergy, topic.patients_mentions))
    if not mentions:
        return
    reactions = (stated(mention).get("reaction") for mention in mentions)
    manifestations = distinct(filled(text=words_of(reaction)) for reaction in reactions if reaction)
    yield filled(
        resourceType="AllergyIntolerance",
        clinicalStatus=hl7("allergyintolerance-clinical", "active"),
        verificationStatus=hl7("allergyintolerance-verification", "unconfirmed"),
        code=topic.concept,
        patient=topic.patient,
        reaction=manifestations and [{"manifestation": manifestations}],
    )


def is_allergy(mention: Record) -> bool:
    return value_of(mention, "use") == "allergy"
