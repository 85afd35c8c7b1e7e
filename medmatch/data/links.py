"""Phrases labelled with codes, from a public data set or a user's file."""

from __future__ import annotations

from dataclasses import dataclass, replace

from medmatch.data.labelled import LabelledPhrase, position_of, read_mentions
from medmatch.data.splits import load_public
from medmatch.files.layout import Layout
from medmatch.terminology import Term, Terminology

PUBLIC = ("askapatient", "ncbi_disease", "chip_cdn")


@dataclass(frozen=True)
class LinkData:
    """With no labelled mentions, `validation` holds synonyms, which training must then leave out.

    Args:
        set_aside: Whether `validation` was taken from the user's training mentions.
    """

    terminology: Terminology
    train: list[LabelledPhrase]
    validation: list[LabelledPhrase]
    test: list[LabelledPhrase]
    set_aside: bool = False


def public_mentions(name: str, data_dir: str | None) -> LinkData:
    """Return a public data set's terminology, and its mentions by split."""
    terms = load_public(name, PUBLIC, data_dir, "terms")["train"].to_list()
    splits = {}
    for split, rows in load_public(name, PUBLIC, data_dir).items():
        splits[split] = [
            LabelledPhrase(row["text"], tuple(row["ids"]), row["context"] or "") for row in rows.to_list()
        ]
    terminology = Terminology(map(Term.from_dict, terms))
    return LinkData(terminology, splits["train"], splits["validation"], splits["test"])


def own_mentions(path: str, layout: Layout, terminology: Terminology) -> list[LabelledPhrase]:
    """Return the mentions in a user's file, with each id spelt as the terminology spells it."""
    mentions = []
    for mention in read_mentions(path, layout, terminology):
        ids = tuple(terminology[position_of(id, terminology, mention.where)].id for id in mention.ids)
        mentions.append(replace(mention, ids=ids))
    return mentions
