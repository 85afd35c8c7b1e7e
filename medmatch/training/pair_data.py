"""The target and source domains that `train pairs` is asked to learn from."""

from __future__ import annotations

from dataclasses import replace

from medmatch.data.pairs import (
    Domain,
    file_pairs,
    own_domain,
    public_positives,
    public_target,
    with_concepts,
)
from medmatch.data.terminology_pairs import terminology_domain
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.terminology import load_terminology
from medmatch.training.options import PairOptions, check_source


def _has_only_terms(options: PairOptions) -> bool:
    return bool(options.terms) and not (options.dataset_name or options.train_file)


def _of_terms(options: PairOptions) -> Domain:
    if _has_only_terms(options) and (options.validation_file or options.test_file):
        raise InputError(
            "--validation_file and --test_file go with --train_file. Or use `medmatch evaluate`."
        )
    return terminology_domain(
        load_terminology(options.terms, options.terms_encoding), options.fold, options.negatives
    )


def load_target(options: PairOptions, seed: int, labelled: bool) -> Domain:
    """Unless `labelled`, a user's training pairs are all kept, and their labels are not read."""
    if _has_only_terms(options):
        return _of_terms(options)
    check_source(options)
    if options.dataset_name:
        positives = public_positives(options.dataset_name, options.data_dir)
        return public_target(positives, options.fold, options.negatives)
    layout, name = Layout.of(options), str(options.train_file)
    paths = (options.train_file, options.validation_file, options.test_file)
    train, validation, test = (file_pairs(path, layout) if path else [] for path in paths)
    if not labelled:
        return Domain([replace(pair, label=None) for pair in train], None, validation, test)
    joined = iter(with_concepts([*train, *validation, *test]))
    train, validation, test = ([next(joined) for _ in part] for part in (train, validation, test))
    return own_domain(name, train, validation or None, test, options.negatives, seed)


def load_source(options: PairOptions, seed: int) -> Domain | None:
    if options.terms and (options.source_file or options.source_dataset_name):
        raise InputError("--terms is the source. Pass either that or another one.")
    if options.terms:
        return None if _has_only_terms(options) else _of_terms(options)
    name = options.source_dataset_name or ("icd10cm" if options.dataset_name else None)
    if options.source_file:
        name = options.source_file
        pairs = with_concepts(file_pairs(options.source_file, Layout.of(options)))
    elif name is not None and name != options.dataset_name:
        pairs = public_positives(name, options.source_data_dir)
    else:
        return None
    return own_domain(name, pairs, None, [], options.negatives, seed)
