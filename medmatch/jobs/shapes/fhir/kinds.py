"""Tells whether a finding is a condition, a medicine, a test or something else."""

from __future__ import annotations

from medmatch.details import Kind
from medmatch.details.kinds import Kinds
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import tokenize
from medmatch.terminology import Term
from medmatch.terminology.readers import athena, snomed, umls

TELLING = {Kind.MEDICINE: {"dose", "route", "use"}, Kind.TEST: {"result", "flag"}}
# In these systems every term has a kind, and only these kinds are conditions.
CONDITIONS = {
    athena.SYSTEM: {"condition"},
    snomed.SYSTEM: {"disorder", "finding", "situation", "event", "morphologic abnormality"},
    umls.SYSTEM: {
        *("disease or syndrome", "sign or symptom", "finding", "neoplastic process", "injury or poisoning"),
        *("mental or behavioral dysfunction", "pathologic function", "cell or molecular dysfunction"),
        *("congenital abnormality", "acquired abnormality", "anatomical abnormality"),
    },
}
WITHOUT_CONDITIONS = frozenset(
    {
        "http://www.nlm.nih.gov/research/umls/rxnorm",
        "http://loinc.org",
        "http://www.whocc.no/atc",
        "http://www.ama-assn.org/go/cpt",
        "http://www.cms.gov/Medicare/Coding/ICD10",  # ICD-10-PCS
    }
)
# Anywhere else a slot may be any grouping, and only these say that a term is something else.
OTHERS = frozenset(
    """
    medicine medication drug treatment therapy vaccine substance product device procedure surgery operation
    examination exam test investigation measurement lab imaging anatomy request admin
    administrative operational 药物 药品 用药 检查 检验 手术 治疗 操作 器械
    """.split()
)


def kind_of(kinds: Kinds, position: int, attributes: set[str]) -> Kind:
    """Where the term does not tell, the names of its mentions' attributes may."""
    kind, term = kinds(position), kinds.terminology[position]
    if kind is None:
        kind = next((one for one, own in TELLING.items() if own & attributes), None)
    if kind in (Kind.MEDICINE, Kind.TEST):
        return kind
    return Kind.CONDITION if _is_condition(term, kinds.terminology.system_of(term)) else Kind.OTHER


def _is_condition(term: Term, system: str | None) -> bool:
    if system in WITHOUT_CONDITIONS:
        return False
    if term.slot is None:
        return True
    slot = term.slot.casefold()
    if system in CONDITIONS:
        return slot in CONDITIONS[system]
    head = [ENGLISH.forms.lemma(token.form) for token in tokenize(slot)][-1:]  # a "drug reaction" is no drug
    return OTHERS.isdisjoint((slot, *head))
