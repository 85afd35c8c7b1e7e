"""Reads each medicine's use, then its regimen and any reaction."""

from __future__ import annotations

from medmatch.details.cues import WORD, phrases_of
from medmatch.details.lines import Lines
from medmatch.details.medicines.allergies import listed_allergens, read_reactions
from medmatch.details.medicines.doses import is_dose
from medmatch.details.medicines.dosing import read_regimens
from medmatch.details.medicines.regimen import LINKS
from medmatch.details.medicines.status import keep_ended, settle
from medmatch.details.medicines.use import read_uses
from medmatch.details.model import Kind, Qualified
from medmatch.details.tables import table
from medmatch.text.document import Document


def read_medicines(document: Document, mentions: list[Qualified]) -> None:
    if any(mention.kind is None for mention in mentions):
        _recognise(_lines(document, mentions, None))
    medicines = [mention for mention in mentions if mention.kind is Kind.MEDICINE]
    if not medicines:
        return
    lines = _lines(document, mentions, Kind.MEDICINE)
    uses = read_uses(lines)
    uses |= listed_allergens(lines, uses)
    for line in lines:
        for mention in line.places:
            settle(lines, line, mention, uses.get(mention))
    read_regimens(lines, uses)
    read_reactions(lines, uses)
    keep_ended(medicines, uses)


def _lines(document: Document, mentions: list[Qualified], kind: Kind | None) -> Lines:
    read = [mention for mention in mentions if mention.kind is kind]
    others = [mention for mention in mentions if mention.kind is not kind]
    return Lines(document, phrases_of(document.language, "medicines", "use"), read, others)


def _recognise(lines: Lines) -> None:
    """A term of no known kind is a medicine where it has a dose, is taken, or is listed among them."""
    verbs = table(lines.document.language, "use", "words").get("medicinal", ())
    for line in lines:
        for mention, (first, last) in line.places.items():
            before = line[line.beyond(first - 1, -1, LINKS)]
            after = line[line.beyond(last + 1, 1, LINKS | {"open"})]
            has_dose = any(one.kind == "dose" and is_dose(one.quantities[0]) for one in (before, after))
            words = line.sentence.content[before.start : before.end].lower() if before.kind == "use" else ""
            is_said = before.value == "allergy" or any(verb in words for verb in verbs)
            is_listed = mention.context.section == "medications" and before.kind not in ("for", WORD)
            if has_dose or is_said or is_listed:
                mention.kind = Kind.MEDICINE
