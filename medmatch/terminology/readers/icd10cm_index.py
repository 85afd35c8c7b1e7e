"""ICD-10-CM's alphabetic index, as names for codes: from the publisher's XML, or from a table of it."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from xml.etree import ElementTree

from rapidfuzz.distance import Prefix

from medmatch.errors import InputError
from medmatch.files.columns import Column
from medmatch.files.rows import Row
from medmatch.files.source import Source

logger = logging.getLogger(__name__)

COLUMNS = (
    Column("term"),
    Column("level"),
    Column("see"),
    Column("code"),
    Column("non_ess_modif", required=False),
)
NO_TERMINOLOGY = "this is ICD-10-CM's alphabetic index. Pass it as --synonyms, with --terms icd10cm."
BRACKETS = re.compile(r"\(.*?\)+")
MOST_REORDERED = 4  # subterms of a reference: 24 orders to try, where five would have 120
LONGEST_CHAIN = 8  # of references that lead to references. It ends a cycle
# A subterm that opens so follows the main term, as do those below it. Any other goes before.
FOLLOWS = re.compile(
    r"(with|without|due to|in|of|on|at|by|to|from|for|as|after|during|following|complicating|affecting"
    r"|complicated by|associated with|caused by|causing|involving|secondary to|resulting|meaning|and|or|not)"
    r"\b(?!-)"
)


@dataclass
class IndexEntry:
    """A main term or a subterm. `modifiers` are its words in brackets, which do not change the code."""

    title: str
    code: str = ""
    see: str = ""
    modifiers: str = ""
    children: list[IndexEntry] = field(default_factory=list)

    @cached_property
    def by_words(self) -> dict[tuple[str, ...], list[IndexEntry]]:
        """The children, under each way in which a reference may cite them."""
        found: dict[tuple[str, ...], list[IndexEntry]] = {}
        for child in self.children:
            found.setdefault(_words(child.title), []).append(child)
        for child in self.children:
            for part in _forms(child.title) + child.title.split(",")[:1]:
                found.setdefault(_words(part), []).append(child)
        first_words = Counter(_words(child.title)[:1] for child in self.children)
        for child in self.children:
            if first_words[first := _words(child.title)[:1]] == 1:
                found.setdefault(first, [child])
        return found


def read_table(rows: Iterable[Row]) -> IndexEntry:
    """Return the index of a table in which `level` says how far each row is indented."""
    trail = [IndexEntry("")]
    for row in rows:
        title, level, see, code, modifiers = (row.string(column.role) for column in COLUMNS)
        if not level.isdecimal():
            raise InputError(f"{row.where}: expected the level to be a number, from 0 for a main term.")
        del trail[int(level) + 1 :]
        rest_of_title = BRACKETS.sub(" ", modifiers).split()  # as in "and" with "(on) chronic"
        entry = IndexEntry(" ".join([title, *rest_of_title]), code, see, modifiers)
        trail[-1].children.append(entry)
        trail.append(entry)
    return trail[0]


def read_xml(source: Source) -> IndexEntry:
    try:
        with source.binary() as file:
            root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{source.name}: not valid XML ({error}). Copy it again.") from error
    if root.find(".//mainTerm//code") is None:
        raise InputError(
            f"{source.name}: the only XML of synonyms that is read is ICD-10-CM's alphabetic index, "
            "and not its tables of drugs or neoplasms. Pass that, or a table of id and term."
        )
    return IndexEntry("", children=[_entry(node) for node in root.iter("mainTerm")])


def _entry(node: ElementTree.Element) -> IndexEntry:
    after_brackets = [part.tail or "" for part in node.iterfind("title/nemod")]
    title = " ".join([node.findtext("title", ""), *after_brackets])
    see = node.find("see")
    return IndexEntry(
        title=" ".join(title.split()).replace(" ,", ","),
        code=node.findtext("code", "").strip(),
        see="" if see is None else "".join(see.itertext()),
        modifiers=" ".join(part.text or "" for part in node.iterfind("title/nemod")),
        children=[_entry(child) for child in node.iterfind("term")],
    )


def names(index: IndexEntry, file: str) -> Iterator[tuple[str, str]]:
    """Yield a code and a name for each entry that has a code, or whose "see" leads to one."""
    _remove_notes(index)
    lost = []
    cut_short = 0
    for trail in _trails(index, []):
        entry = trail[-1]
        code = _code_of(entry, index)
        if code and FOLLOWS.fullmatch(entry.title):  # "gout in" must not stand for one kind of gout
            cut_short += 1
        elif code:
            above = [_forms(step.title)[0] for step in trail[:-1]]
            yield from ((code, _phrase([*above, form])) for form in _forms(entry.title))
        elif entry.see:
            lost.append(entry.see)
    if lost:
        message = '%s: entries whose "see" leads to no one code are passed over: %d, such as "see %s".'
        logger.warning(message, file, len(lost), Counter(lost).most_common(1)[0][0])
    if cut_short:
        logger.warning('%s: entries that break off at a word like "in" are passed over: %d.', file, cut_short)


def _remove_notes(entry: IndexEntry) -> None:
    """A note is set as an entry, amid the subterms of the entry before it."""
    children: list[IndexEntry] = []
    for child in entry.children:
        if child.title.startswith("Note:"):
            (children[-1].children if children else children).extend(child.children)
        else:
            children.append(child)
    entry.children = children
    for child in children:
        _remove_notes(child)


def _trails(entry: IndexEntry, above: list[IndexEntry]) -> Iterator[list[IndexEntry]]:
    for child in entry.children:
        yield [*above, child]
        yield from _trails(child, [*above, child])


def _code_of(entry: IndexEntry, index: IndexEntry) -> str | None:
    """A code that ends in a dash or a placeholder needs more characters, and stands for its heading."""
    for _ in range(LONGEST_CHAIN):
        if entry.code:
            return re.sub(r"(?<=\w{3})\.X*-?$|X*-?$", "", entry.code)
        cited = _cited(index, entry.see) if entry.see else None
        if cited is None:
            break
        entry = cited
    return None


def _cited(index: IndexEntry, reference: str) -> IndexEntry | None:
    """Return the entry that a reference cites. Its subterms are not always in the index's order."""
    main, *subterms = map(_words, re.sub(r"\bby (site|type)\b", "", BRACKETS.sub(" ", reference)).split(","))
    subterms = list(filter(None, subterms))
    for order in permutations(subterms) if len(subterms) <= MOST_REORDERED else [tuple(subterms)]:
        if found := _below(index, sum(order, main)):
            return found
    return None


def _below(entry: IndexEntry, words: tuple[str, ...]) -> IndexEntry | None:
    """Return the entry that all these words lead to, from this one down."""
    if not words:
        return entry
    for length in range(len(words), 0, -1):
        for child in entry.by_words.get(words[:length], ()):
            if found := _below(child, words[length:]):
                return found
    is_optional = words[0] in re.findall(r"\w+", entry.modifiers.casefold())
    return _below(entry, words[1:]) if is_optional else None


def _words(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", re.sub(r"\bNEC\b", " ", title).casefold()))


def _forms(title: str) -> list[str]:
    """Return the forms of one word that a title lists, or else the title.

    >>> _forms("Ablepharia, ablepharon"), _forms("Salivation, excessive")
    (['Ablepharia', 'ablepharon'], ['Salivation, excessive'])
    """
    first, *others = (part.strip() for part in title.split(","))
    for other in others:
        shared = Prefix.similarity(first.casefold(), other.casefold())
        if shared < 2 or shared * 2 < min(len(first), len(other)):
            return [title]
    return [first, *others]


def _phrase(titles: Sequence[str]) -> str:
    """Return a main term and its subterms in the order of speech.

    >>> _phrase(["Attack", "heart"]), _phrase(["Diabetes", "type 1", "with", "arthropathy NEC"])
    ('heart attack', 'type 1 diabetes with arthropathy')
    """
    main, *subterms = (re.sub(r"^specified\b", "other specified", title) for title in titles)
    split = next((place for place, title in enumerate(subterms) if FOLLOWS.match(title)), len(subterms))
    if split and main[1:].islower():
        main = main.lower()
    phrase = " ".join([*reversed(subterms[:split]), main, *subterms[split:]])
    return " ".join(re.sub(r",? NEC\b", "", phrase).split())
