"""The slots `Symptom` and `Disease`: which ideas are everyday medicine, and the term that each becomes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterator

from benchmarks.clinical.ideas import NO_CODE, Idea, Ideas, natural_name
from benchmarks.clinical.naming import LONGEST_NAME, choose_names, common_nouns_of, synonyms_of
from benchmarks.clinical.sources import CORPUS, MESH, MONDO, TABLES, Record, capitalised, lines, listed
from medmatch.errors import InputError
from medmatch.languages import ENGLISH
from medmatch.languages.tokens import acronym_of
from medmatch.lexicon.classifications import as_said, clinical_names
from medmatch.lexicon.entries import LABORATORY_RESULT
from medmatch.lexicon.names import name_words, shared_form
from medmatch.terminology import Term
from medmatch.terminology.clinical import DISEASE, LOCAL, SYMPTOM, local_id
from medmatch.terminology.examinations import examinations
from medmatch.terminology.readers.obo import HPO

SIGNS_AND_SYMPTOMS = "C23.888"
# Animals' diseases, experiments, and the attributes of a disease, such as "Recurrence".
NO_CONDITIONS = ("C22", "C04.619", "C23.550.291", "C23.550.260", "C23.550.210", "C21.223")
SYSTEMS = {SYMPTOM: (HPO, MESH, MONDO), DISEASE: (MONDO, MESH, HPO)}  # the one whose code is preferred first
NAME_OF_A_RESULT = re.compile(r"hyp(?:er|o)\w+(?:emia|uria)", re.IGNORECASE)
NAME_OF_A_DISEASE = re.compile(
    r"itis\b|oma\b|pathy\b|\b(?:disease|disorder|infection|cancer|carcinoma|fracture|injury|abscess|cyst|hernia"
    r"|failure|syndrome|thrombosis|embolism|aneurysm|stenosis|deficiency|allergy|infarction|tear|rupture)\b",
    re.IGNORECASE,
)


def condition_terms(
    mesh: list[Record], mondo: list[Record], hpo: list[Record], taken: set[str]
) -> list[Term]:
    """
    Args:
        taken: The shared forms of the other slots' names.
    """
    tables = {slot: list(lines(TABLES / f"{slot.lower()}s.txt")) for slot in SYSTEMS}
    chosen = {(line.coded_as or "").lower() for table in tables.values() for line in table}
    descriptors = [
        one for one in mesh if one.is_under("C", "F01.145.126", "F03") or one.term.lower() in chosen
    ]
    records = [*mondo, *hpo, *descriptors]
    excluded = set(map(shared_form, listed("not_conditions")))
    if missing := chosen - {one.term.lower() for one in records} - {"", NO_CODE}:
        raise InputError(
            f"{TABLES}: no vocabulary has an entry named {', '.join(map(repr, sorted(missing)))}."
        )
    ideas = Ideas([one for one in records if shared_form(natural_name(one)) not in excluded], tables)
    wanted = _diagnosed(ideas) | _in_messages(ideas) | _of_results(ideas)
    kept = [idea for idea in ideas.all if _is_kept(idea, wanted, taken)]
    _fold_concepts(ideas, set(kept))
    choose_names(kept, common_nouns_of([*mondo, *hpo]))
    return list(
        _terms(
            kept,
            ideas,
            {one.id: one for one in records},
            taken | excluded | set(map(shared_form, listed("not_synonyms"))),
        )
    )


def _is_kept(idea: Idea, wanted: set[Idea], taken: set[str]) -> bool:
    """A built-in concept without a code is found as its broader one, if that has one."""
    if idea.is_everyday:
        return bool(idea.entries or idea.slot or not _is_coded(idea.broader))
    descriptor = idea.entries.get(MESH)
    if shared_form(idea.name) in taken or (
        descriptor and descriptor.is_under(*NO_CONDITIONS) and idea not in wanted
    ):
        return False
    return bool(descriptor) or idea in wanted


def _fold_concepts(ideas: Ideas, kept: set[Idea]) -> None:
    """Give a broader term the name of each built-in concept that it stands for."""
    for idea in ideas.all:
        if idea.is_everyday and idea not in kept:
            (broader,) = _nearest_broader(idea, kept)
            broader.synonyms.append(idea.name)
            ideas.holders[shared_form(idea.name)] = broader


def _is_coded(idea: Idea | None) -> bool:
    return idea is not None and (bool(idea.entries) or _is_coded(idea.broader))


def _diagnosed(ideas: Ideas) -> set[Idea]:
    """Return the ideas that the common diagnoses name. One that is a whole title gains the title's names.

    An entry that only MONDO has is mostly a rare disease, whose synonyms may be those of a common one.
    """
    holders = {
        shared_form(name): idea
        for idea in ideas.all
        for one in idea.entries.values()
        for name in one.synonyms
    }
    holders = {form: idea for form, idea in holders.items() if idea.entries.keys() != {MONDO}} | ideas.holders
    found = set()
    for title, names in clinical_names().items():
        said = as_said(title).removesuffix(", unspecified")
        found |= {holders[form] for form in map(shared_form, [said, *names]) if form in holders}
        if (idea := holders.get(shared_form(said))) or (idea := _only_idea(title, names, holders)):
            units = {word.unit for word in name_words(idea.name)}
            idea.synonyms += [
                name
                for name in names
                if holders.get(shared_form(name), idea) is idea
                and not {word.unit for word in name_words(name)} < units
                and not (acronym_of(name) and (len(name) < 3 or name in ENGLISH.words("ambiguous")))
            ]
    return found


def _only_idea(title: str, names: list[str], holders: dict[str, Idea]) -> Idea | None:
    """Return the idea of a title's first name, which is its usual one, unless the title is a mixed bag."""
    return None if re.search(r"\b(?:other|or|and)\b", title, re.I) else holders.get(shared_form(names[0]))


def _in_messages(ideas: Ideas) -> set[Idea]:
    """Return the ideas whose names stand in the corpus of everyday messages."""
    text = " ".join(path.read_text(encoding="utf-8") for path in sorted(CORPUS.glob("teams/en/*.txt")))
    forms = set()
    for clause in re.split(r"[^\w\s'-]", text):
        words = list(map(shared_form, clause.split()))
        forms |= {"".join(words[n : n + size]) for size in range(1, LONGEST_NAME) for n in range(len(words))}
    return {ideas.holders[form] for form in forms & ideas.holders.keys()}


def _of_results(ideas: Ideas) -> set[Idea]:
    """Return the ideas that are a high or a low result of a built-in examination."""
    tests = {
        shared_form(name)
        for one in examinations().values()
        for name in (one.name, *one.names, *one.beside_value)
    }
    return {
        idea
        for idea in ideas.all
        for name in (idea.entries[HPO].names if HPO in idea.entries else ())
        if (found := LABORATORY_RESULT.fullmatch(name)) and shared_form(found["analyte"]) in tests
    }


def _slot(idea: Idea) -> str:
    if NAME_OF_A_RESULT.fullmatch(idea.name) and not idea.is_everyday:
        return SYMPTOM
    descriptor = idea.entries.get(MESH)
    if (
        descriptor
        and descriptor.is_under(SIGNS_AND_SYMPTOMS, "F01")
        and not NAME_OF_A_DISEASE.search(idea.name)
    ):
        return SYMPTOM
    return DISEASE if descriptor or MONDO in idea.entries or NAME_OF_A_DISEASE.search(idea.name) else SYMPTOM


def _coding(idea: Idea) -> Record | None:
    """Return the entry whose code the term takes: one of the same name if there is any."""
    entries = [idea.entries[system] for system in SYSTEMS[idea.slot or DISEASE] if system in idea.entries]
    same = (one for one in entries if shared_form(natural_name(one)) == shared_form(idea.name))
    return idea.chosen or next(same, next(iter(idea.entries.values()), None))


def _terms(kept: list[Idea], ideas: Ideas, records: dict[str, Record], taken: set[str]) -> Iterator[Term]:
    """A synonym that two ideas have is neither's."""
    for idea in kept:
        idea.slot = idea.slot or _slot(idea)
    codings = {idea: _coding(idea) for idea in kept}
    ids = {idea: entry.id if entry else local_id(idea.name) for idea, entry in codings.items()}
    synonyms = {idea: synonyms_of(idea, ideas, taken) for idea in kept}
    counts = Counter(form for own in synonyms.values() for form in own)
    parents: dict[Idea, list[Idea]] = {}
    for idea, entry in codings.items():
        above = [*_nearest_broader(idea, ids), *(_nearest_kept(entry, ideas, records, ids) if entry else ())]
        parents[idea] = [one for one in dict.fromkeys(above) if not _leads_to(one, idea, parents)]
        own = [name for form, name in synonyms[idea].items() if counts[form] == 1 or form in ideas.holders]
        above_ids = tuple(ids[one] for one in parents[idea])
        system = entry.system if entry else LOCAL
        yield Term(ids[idea], capitalised(idea.name), idea.slot, tuple(own), above_ids, system=system)


def _nearest_broader(idea: Idea, ids: Container[Idea]) -> list[Idea]:
    if idea.broader is None:
        return []
    return [idea.broader] if idea.broader in ids else _nearest_broader(idea.broader, ids)


def _nearest_kept(
    entry: Record, ideas: Ideas, records: dict[str, Record], ids: dict[Idea, str]
) -> Iterator[Idea]:
    for parent in filter(records.__contains__, entry.parent):
        if (idea := ideas.of_entry.get(parent)) in ids:
            yield idea
        else:
            yield from _nearest_kept(records[parent], ideas, records, ids)


def _leads_to(start: Idea, end: Idea, parents: dict[Idea, list[Idea]]) -> bool:
    """The vocabularies disagree at times on which of two ideas is the wider."""
    return start is end or any(_leads_to(parent, end, parents) for parent in parents.get(start, ()))
