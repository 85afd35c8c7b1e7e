"""Which pairs, with which labels, each `--method` of `train pairs` learns from."""

from __future__ import annotations

import random
from dataclasses import replace

from medmatch.data.pairs import HARD_SHARES, Domain
from medmatch.errors import InputError
from medmatch.training.options import PairOptions
from modeling_dabimpm.losses_dabimpm import SOURCE, TARGET
from modeling_dabimpm.negatives import Negatives
from modeling_dabimpm.sampling import Feed
from modeling_dabimpm.trainer import Adaptation

ADAPTATIONS = {  # the weights are the paper's lambda, and that of Tzeng et al. (2014)
    "adversarial": Adaptation("adversarial", weight=0.5),
    "unsupervised": Adaptation("adversarial", weight=0.5),
    "ddc": Adaptation("mmd", weight=0.25),
}
WITHOUT_TARGET_LABELS = ("source", "unsupervised", "ddc")
FEWEST_LABELS = 4  # two matching pairs, so that each has the other's phrase for its negative


def uses_target_labels(options: PairOptions) -> bool:
    return options.method not in WITHOUT_TARGET_LABELS and options.target_labels != 0


def adaptation_of(options: PairOptions) -> Adaptation:
    default = ADAPTATIONS.get(str(options.method), Adaptation(kind=None, weight=0.0))
    weight = default.weight if options.adaptation_weight is None else options.adaptation_weight
    return Adaptation(default.kind, weight, options.ramp, options.self_training)


def feeds_of(options: PairOptions, target: Domain, source: Domain | None, seed: int) -> list[Feed]:
    """Return what each batch is made of, in equal shares. With two domains, each gets half."""
    method = options.method or ("both" if source else "target")
    target_feeds = _target_feeds(options, target, seed)
    if method == "target" and target_feeds:
        return target_feeds
    if source is None:
        raise InputError(
            f"--method {method} needs labelled pairs of another domain: pass --source_file or --terms."
        )
    source_feed = _feed(options, source, SOURCE)
    if not target_feeds:
        return [source_feed]
    feeds = []
    for target_feed in target_feeds:
        feeds += [source_feed, target_feed]
    return feeds


def _feed(options: PairOptions, pairs: Domain, domain: int) -> Feed:
    hard_share = HARD_SHARES[options.negatives]
    return Feed(pairs.train, domain, pairs.negatives, hard_share, shorten_words=options.shorten_words)


def _target_feeds(options: PairOptions, target: Domain, seed: int) -> list[Feed]:
    """The target's labelled pairs; and unless those are all, every pair unlabelled, to adapt to."""
    all_pairs = _feed(options, target, TARGET)
    feeds = []
    if uses_target_labels(options):
        if options.target_labels is None and options.self_training:
            raise InputError(
                "--self_training needs unlabelled pairs: pass --method source or --target_labels."
            )
        if options.target_labels is None:
            return [all_pairs]
        feeds.append(_with_few_labels(all_pairs, options.target_labels, seed))
    if options.method in ADAPTATIONS or options.self_training:
        feeds.append(replace(all_pairs, labelled=False))
    return feeds


def _with_few_labels(feed: Feed, labels: int, seed: int) -> Feed:
    """A made negative counts as a label, and is made from the chosen pairs alone."""
    if labels < FEWEST_LABELS:
        raise InputError(f"Expected --target_labels of 0, or {FEWEST_LABELS} or more; got {labels}.")
    count = labels // 2 if feed.negatives else labels
    pairs = random.Random(seed).sample(feed.pairs, min(count, len(feed.pairs)))
    negatives = Negatives(pairs, feed.negatives.synonyms) if feed.negatives else None
    return replace(feed, pairs=pairs, negatives=negatives)
