"""`--shape counts`: a row for each term, status and subject."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from medmatch.files.excel_writing import Look
from medmatch.files.records import Record
from medmatch.jobs.shapes.mentions import mentions_of
from medmatch.jobs.shapes.shape import Coded, Shape


class Group(NamedTuple):
    """`rolled_up` says that it also counts every term below this one."""

    id: str | None
    term: str | None
    status: str
    subject: str
    rolled_up: bool
    terminology: str | None


class Counts(Shape):
    on_a_terminal = ("id", "term", "status", "subject", "texts", "mentions", "rolled_up")
    look = Look(title="counts", widths={"term": 45}, usual_width=14)

    @property
    def columns(self) -> dict[str, str]:
        names = dict.fromkeys(("id", "term", "status", "subject"), "string")
        figures = {"texts": "int64", "mentions": "int64", "rolled_up": "bool"}
        source = ("system", "system_version", *(["terminology"] if self.has_several else []))
        return names | figures | dict.fromkeys(source, "string")

    def __call__(self, rows: Iterable[Coded]) -> Iterator[Record]:
        """The commonest come first. Phrases that `link` gave no code are counted under an empty id."""
        texts: Counter[Group] = Counter()
        mentions: Counter[Group] = Counter()
        for coded in rows:
            groups = [group for mention in mentions_of(coded) for group in _groups(mention)]
            mentions.update(groups)
            texts.update(set(groups))
        for group in sorted(mentions, key=lambda group: (not group.rolled_up, -texts[group], str(group))):
            fields = group._asdict() | {"texts": texts[group], "mentions": mentions[group]}
            fields["system"], fields["system_version"] = self.system_of(fields)
            yield {name: fields[name] for name in self.columns}


def _groups(mention: Record) -> Iterator[Group]:
    context = mention["status"], mention["subject"]
    group = Group(mention["id"], mention["term"], *context, False, mention.get("terminology"))
    yield group
    for ancestor in mention.get("roll_up") or ():
        yield group._replace(id=ancestor["id"], term=ancestor["term"], rolled_up=True)
