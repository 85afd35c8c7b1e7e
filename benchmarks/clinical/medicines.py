"""The slot `Medicine`: the tables' medicines, then the other marketed ones of the knowledge file.

A code is taken only from an entry that has the medicine's name. A medicine with none gets a local id.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rapidfuzz.distance import OSA

from benchmarks.clinical.sources import DRUGBANK, MESH, TABLES, Line, Record, capitalised, lines, listed
from medmatch.languages import ENGLISH
from medmatch.lexicon.names import shared_form
from medmatch.terminology import Term
from medmatch.terminology.clinical import LOCAL, MEDICINE, local_id

# DrugBank began with the approved medicines, among which stand the foods and the body's own substances.
FIRST_RELEASES, NUTRIENTS = range(1, 1628), range(114, 171)
STEM = re.compile(  # of the WHO's names for medicines
    r"(?:mab|nib|pril|sartan|olol|dipine|statin|prazole|tidine|conazole|cillin|oxacin|cycline|penem|vir|parin"
    r"|xaban|gliptin|gliflozin|glutide|azepam|azolam|caine|triptan|setron|profen|coxib|dronate|platin|rubicin"
    r"|taxel|asone|olone|onide|terol|afil|lukast|astine|fungin|curium|curonium|oxetine|racetam|mustine)$|^cef"
)
ESTER = re.compile(r"(?<=\w{8})(?<!ium)(?<![yi]l) (?:\w+(?:ate|ide|tin|cel|cin)|alfa|beta|sodium)$")
WORD = re.compile(r"[A-Z][a-z]{4,}")
COMMONEST_BRAND, COMMONEST_GENERIC = 1.8, 3.2  # Zipf frequencies, above which such a name has other senses
NEAREST_BRAND = 4  # edits from the generic name. Nearer ones are that name in other languages


class Codes:
    """Finds a medicine's entry in the knowledge file, and its code there or else in MeSH."""

    def __init__(self, medicines: list[Record], mesh: list[Record]) -> None:
        self.medicines = {shared_form(one.term): one for one in medicines}
        descriptors = [one for one in mesh if not one.is_under("C", "F")]
        self.mesh = {shared_form(name): one for one in descriptors for name in one.synonyms}
        self.mesh |= {shared_form(one.term): one for one in descriptors}

    def entries(self, names: Iterable[str]) -> list[Record]:
        return [self.medicines[form] for form in map(shared_form, names) if form in self.medicines]

    def __call__(self, names: list[str], is_class: bool = False) -> Iterator[tuple[str, str]]:
        """Yield codes with their systems, the best first. A class's is MeSH's."""
        for form in map(shared_form, names):
            entry, descriptor = self.medicines.get(form), self.mesh.get(form)
            found = [(code, DRUGBANK) for code in _drugbank_codes(entry)[:1]] if entry else []
            found.insert(0 if is_class else 1, (descriptor.id, MESH)) if descriptor else None
            yield from found


def _drugbank_codes(entry: Record) -> list[str]:
    """An entry with several is no one substance."""
    codes = [xref.removeprefix("drugbank:") for xref in entry.xrefs if xref.startswith("drugbank:")]
    return codes if len(codes) == 1 else []


def medicine_terms(knowledge: list[Record], mesh: list[Record]) -> list[Term]:
    codes, table = Codes(knowledge, mesh), list(lines(*sorted(TABLES.glob("medicines/*.txt"))))
    classes = {line.parent for line in table}
    terms: dict[Line, Term] = {}
    used: set[str] = set()
    for line in table:
        names = [line.coded_as] if line.coded_as else [line.name, *_generic_names(line)]
        term = _term(line.name, (one for one in codes(names, line in classes) if one[0] not in used))
        parents = (terms[line.parent].id,) if line.parent else ()
        terms[line] = replace(term, synonyms=(*line.synonyms,), homonyms=(*line.homonyms,), parents=parents)
        used.add(term.id)
    return _with_the_rest(terms, knowledge, codes)


def _generic_names(line: Line) -> list[str]:
    """Return the other spellings of a name, as "cefalexin" is. A salt or a kind has a code of its own."""
    return [name for name in line.synonyms if name.islower() and " " not in name and len(name) > 7][:1]


def _term(name: str, codes: Iterable[tuple[str, str]]) -> Term:
    id, system = next(iter(codes), (local_id(name), LOCAL))
    return Term(id, capitalised(name), MEDICINE, system=system, verbatim=True)


def _with_the_rest(table: dict[Line, Term], knowledge: list[Record], codes: Codes) -> list[Term]:
    """A brand that stands under several ingredients is a combination, and so a term of its own."""
    terms = list(table.values())
    taken = {shared_form(name) for term in terms for name in term.names + term.homonyms}
    taken |= set(map(shared_form, listed("not_medicines")))
    marketed = [one for one in knowledge if _is_marketed(one, codes) and not _is_known(one, taken)]
    taken |= {shared_form(one.term) for one in knowledge}
    entries = {n: codes.entries([line.name]) for n, line in enumerate(table)}
    entries |= {n: [one] for n, one in enumerate(marketed, len(terms))}
    terms += [
        replace(_term(one.term, codes([one.term])), synonyms=_short_name(one, taken)) for one in marketed
    ]
    holders = Counter(brand for one in knowledge if _has_leaflet(one) for brand in _brands(one))
    for number, own in entries.items():
        brands = [brand for one in own for brand in _brands(one) if shared_form(brand) not in taken]
        terms[number] = replace(
            terms[number], synonyms=terms[number].synonyms + tuple(one for one in brands if holders[one] == 1)
        )
    combined = [brand for brand, count in holders.items() if count > 1 and shared_form(brand) not in taken]
    return terms + [_term(brand, ()) for brand in sorted(combined)]


def _short_name(entry: Record, taken: set[str]) -> tuple[str, ...]:
    """Return "megestrol" for "Megestrol acetate"."""
    short = ESTER.sub("", entry.term)
    return (short,) if short != entry.term and shared_form(short) not in taken else ()


def _is_known(entry: Record, taken: set[str]) -> bool:
    """Return whether the tables have it, or a salt or a form of it, as "Clotrimazole Vaginal" is."""
    words = entry.term.split()
    return shared_form(entry.term) in taken or shared_form(words[0]) in taken


def _has_leaflet(entry: Record) -> bool:
    return any(xref.startswith("medlineplus:") for xref in entry.xrefs)


def _is_marketed(entry: Record, codes: Codes) -> bool:
    """MedlinePlus has a leaflet for it, DrugBank began with it, or its name has a medicine's stem."""
    name, numbers = entry.term.lower(), [int(code[2:]) for code in _drugbank_codes(entry)]
    if not re.fullmatch(r"[a-z]{5,}(?: [a-z]+)?", name) or ENGLISH.forms.commonness(name) > COMMONEST_GENERIC:
        return False
    is_early = any(number in FIRST_RELEASES and number not in NUTRIENTS for number in numbers)
    is_in_use = ENGLISH.forms.commonness(name) > 0 or shared_form(name) in codes.mesh
    return (
        is_early
        or (_has_leaflet(entry) and (bool(numbers) or " " not in name))
        or bool(is_in_use and STEM.search(name))
    )


def _brands(entry: Record) -> list[str]:
    """Return the names of one rare word. Only an entry with a leaflet has many that are in use."""
    words = [name for name in entry.synonyms if WORD.fullmatch(name)] if _has_leaflet(entry) else []
    return [
        word
        for word in dict.fromkeys(words)
        if ENGLISH.forms.commonness(word.lower()) <= COMMONEST_BRAND
        and OSA.distance(word.lower(), entry.term.lower()) >= NEAREST_BRAND
    ]
