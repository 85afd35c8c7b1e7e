"""The terminology and labelled mentions that `train linker` is asked to learn from."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable

from medmatch.data.labelled import LabelledPhrase
from medmatch.data.links import LinkData, own_mentions, public_mentions
from medmatch.data.splits import MOST_HELD_OUT, VALIDATION_SHARE, hold_out
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.terminology import load_terminology, normalise
from medmatch.text.short_forms import defined_in, spelt_out
from medmatch.training.options import LinkerOptions, check_source


def load_link_data(options: LinkerOptions, seed: int) -> LinkData:
    if options.dataset_name:
        check_source(options)
        if options.terms:
            raise InputError(f"{options.dataset_name} has its own terminology: leave out --terms.")
        return public_mentions(options.dataset_name, options.data_dir)
    if not options.terms:
        raise InputError("Pass --terms, the terminology to link to, or else --dataset_name.")
    terminology = load_terminology(options.terms, options.terms_encoding)
    layout = Layout.of(options)
    if len(terminology) < 2:
        raise InputError(f"{options.terms} has one term, and a linker chooses among several. Add more.")
    paths = (options.train_file, options.validation_file, options.test_file)
    train, validation, test = (own_mentions(path, layout, terminology) if path else [] for path in paths)
    if train and not validation:
        train, validation = hold_out(train, lambda mention: normalise(mention.text), seed, paths[0])
        return LinkData(terminology, train, validation, test, set_aside=True)
    if not train:
        synonyms = [LabelledPhrase(name, (term.id,)) for term in terminology for name in term.synonyms]
        if len(synonyms) < 2:
            raise InputError(
                f"{options.terms} has no synonyms to learn from. Add some, or pass --train_file."
            )
        count = min(MOST_HELD_OUT, max(1, round(len(synonyms) * VALIDATION_SHARE)))
        validation = validation or random.Random(seed).sample(synonyms, count)
    return LinkData(terminology, train, validation, test)


def as_synonyms(mentions: Iterable[LabelledPhrase]) -> dict[tuple[str, str], int]:
    """How often each phrase, with its short forms spelt out, was labelled with one id alone."""
    simple = (mention for mention in mentions if len(mention.ids) == 1)
    return dict(Counter((spelt_out(m.text, [defined_in(m.context)]), m.ids[0]) for m in simple))
