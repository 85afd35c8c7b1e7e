"""Phrases labelled with codes, from a public data set or a user's file."""

from __future__ import annotations

from dataclasses import dataclass

from medmatch.data.labelled import LabelledPhrase, read_mentions
from medmatch.data.splits import load_public
from medmatch.errors import InputError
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
    terms = load_public(name, PUBLIC, data_dir, "terms")["train"].to_list()
    splits = {
        split: [
            LabelledPhrase(row["text"], tuple(row["ids"]), row["context"] or "") for row in rows.to_list()
        ]
        for split, rows in load_public(name, PUBLIC, data_dir).items()
    }
    return LinkData(
        Terminology(map(Term.from_dict, terms)), splits["train"], splits["validation"], splits["test"]
    )


def own_mentions(path: str, layout: Layout, terminology: Terminology) -> list[LabelledPhrase]:
    mentions = []
    for mention in read_mentions(path, layout, terminology):
        places = [terminology.find(id) for id in mention.ids]
        if None in places:
            raise InputError(
                f"{mention.where}: the id {mention.ids[places.index(None)]!r} is not in the "
                "terminology. Correct it, or add it to the --terms file."
            )
        ids = tuple(terminology[place].id for place in places if place is not None)
        mentions.append(LabelledPhrase(mention.text, ids, mention.context, mention.where))
    return mentions
