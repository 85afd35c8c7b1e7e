"""A terminology with labelled mentions, from a public data set or the user's files."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from medmatch.errors import InputError
from medmatch.files.records import Layout, Mention, read_mentions
from medmatch.linking.abbreviations import expand
from medmatch.terminology import Term, Terminology, load_terminology, normalise
from medmatch.training.options import LinkerOptions
from medmatch.training.splits import MOST_HELD_OUT, VALIDATION_SHARE, check_source, hold_out, load_public

PUBLIC = ("askapatient", "ncbi_disease", "chip_cdn")


@dataclass(frozen=True)
class LinkData:
    """With no labelled mentions, `validation` holds synonyms, which training must then leave out.

    Args:
        set_aside: Whether `validation` was taken from the user's training mentions.
    """

    terminology: Terminology
    train: list[Mention]
    validation: list[Mention]
    test: list[Mention]
    set_aside: bool = False


def public_mentions(name: str, data_dir: str | None) -> LinkData:
    terms = load_public(name, PUBLIC, data_dir, "terms")["train"].to_list()
    splits = {
        split: [Mention(row["text"], tuple(row["ids"]), row["context"] or "") for row in rows.to_list()]
        for split, rows in load_public(name, PUBLIC, data_dir).items()
    }
    return LinkData(
        Terminology(map(Term.from_dict, terms)), splits["train"], splits["validation"], splits["test"]
    )


def own_mentions(path: str, layout: Layout, terminology: Terminology) -> list[Mention]:
    mentions = []
    for mention in read_mentions(path, layout, terminology):
        places = [terminology.find(id) for id in mention.ids]
        if None in places:
            raise InputError(
                f"{mention.where}: the id {mention.ids[places.index(None)]!r} is not in the "
                "terminology. Correct it, or add it to the --terms file."
            )
        ids = tuple(terminology[place].id for place in places if place is not None)
        mentions.append(Mention(mention.text, ids, mention.context, mention.where))
    return mentions


def load_link_data(options: LinkerOptions, seed: int) -> LinkData:
    if options.dataset_name:
        check_source(options)
        if options.terms:
            raise InputError(f"{options.dataset_name} has its own terminology: leave out --terms.")
        return public_mentions(options.dataset_name, options.data_dir)
    if not options.terms:
        raise InputError("Pass --terms, the terminology to link to, or else --dataset_name.")
    terminology, layout = load_terminology(options.terms), Layout.of(options)
    if len(terminology) < 2:
        raise InputError(f"{options.terms} has one term, and a linker chooses among several. Add more.")
    paths = (options.train_file, options.validation_file, options.test_file)
    train, validation, test = (own_mentions(path, layout, terminology) if path else [] for path in paths)
    if train and not validation:
        train, validation = hold_out(train, lambda mention: normalise(mention.text), seed, paths[0])
        return LinkData(terminology, train, validation, test, set_aside=True)
    if not train:
        synonyms = [Mention(name, (term.id,)) for term in terminology for name in term.synonyms]
        if len(synonyms) < 2:
            raise InputError(
                f"{options.terms} has no synonyms to learn from. Add some, or pass --train_file."
            )
        count = min(MOST_HELD_OUT, max(1, round(len(synonyms) * VALIDATION_SHARE)))
        validation = validation or random.Random(seed).sample(synonyms, count)
    return LinkData(terminology, train, validation, test)


def as_synonyms(mentions: Iterable[Mention]) -> dict[tuple[str, str], int]:
    """How often each phrase, with its short forms spelt out, was labelled with one id alone."""
    simple = (mention for mention in mentions if len(mention.ids) == 1)
    return dict(Counter((expand(m.text, m.context, {}), m.ids[0]) for m in simple))
