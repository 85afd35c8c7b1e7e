"""Builds the terminology `clinical` from HPO, the built-in concepts, `corpus/clinical/` and DATA/knowledge.

python -m benchmarks.clinical --data DIR
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from benchmarks import harness
from benchmarks.clinical.conditions import condition_terms
from benchmarks.clinical.medicines import medicine_terms
from benchmarks.clinical.sources import DRUGBANK, MESH, MONDO, Record, hpo_records, records
from medmatch.files.atomic import atomic_file
from medmatch.languages import ENGLISH
from medmatch.lexicon.names import shared_form
from medmatch.lexicon.verbatim import LOOKALIKES, NameSpeller, verbatim_names
from medmatch.terminology import Term, Terminology, clinical
from medmatch.terminology.examinations import examinations

ABOUT_LOOKALIKES = (
    "# Words of MeSH, MONDO and DrugBank that look like a misspelt medicine or test, and are none.\n"
    "# Built by `python -m benchmarks.clinical`.\n"
)


def lookalikes(terminology: Terminology, entries: Iterable[Record]) -> list[str]:
    """Return the words that would be corrected to a term, although only other entries have them."""
    names = verbatim_names(terminology, ENGLISH)
    speller, terms = NameSpeller(names, ENGLISH, (), ()), {name.words: name.term for name in names}
    corrected = cache(speller.correction)
    found: set[str] = set()
    variants: set[str] = set()
    for entry in entries:
        words = {ENGLISH.forms.singular(word) for word in re.findall(r"\w+", " ".join(entry.names).lower())}
        own = {terms[word] for word in words if word in terms}
        for word in words:
            if correction := corrected(word):
                is_variant = terms[correction] in own and word != entry.term.lower()
                (variants if is_variant else found).add(word)
    return sorted(found - variants)


def write(terms: list[Term]) -> None:
    rows = ({key: value for key, value in term.to_dict().items() if value} for term in terms)
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    with atomic_file(clinical.FILE) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    data = harness.parser(__doc__).parse_args().data
    mesh, mondo = records(data, "mesh", MESH), records(data, "mondo", MONDO)
    knowledge = records(data, "medicines", DRUGBANK)
    medicines = medicine_terms(knowledge, mesh)
    taken = {shared_form(name) for term in medicines for name in term.names}
    taken |= {shared_form(name) for one in examinations().values() for name in (one.name, *one.names)}
    write(condition_terms(mesh, mondo, hpo_records(), taken) + medicines)
    terminology = clinical.read()
    with atomic_file(LOOKALIKES) as scratch:
        words = lookalikes(terminology, [*knowledge, *mesh, *mondo])
        scratch.write_text(ABOUT_LOOKALIKES + "\n".join(words) + "\n", encoding="utf-8")
    counts = Counter((term.slot, term.system) for term in terminology)
    harness.print_table(
        "Terms", ["Slot", "System", "Terms"], [(*key, n) for key, n in sorted(counts.items())]
    )


if __name__ == "__main__":
    main()
