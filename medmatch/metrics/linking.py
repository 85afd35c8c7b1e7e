"""Figures for links against labelled mentions."""

from __future__ import annotations

from collections.abc import Sequence

from medmatch.data.labelled import LabelledPhrase
from medmatch.results import Link


def answers_of(link: Link) -> set[str]:
    return {part.id for part in link.parts or (link,) if part.id is not None}


def is_right(link: Link, mention: LabelledPhrase) -> bool:
    """Any of a composite mention's ids will do. For a mention without one, abstaining is right."""
    return link.id in mention.ids if mention.ids else link.id is None


def link_figures(links: Sequence[Link], mentions: Sequence[LabelledPhrase]) -> dict[str, float]:
    """`top_1` and `top_5` judge the candidates; `accuracy` and `f1`, over all parts, the answers."""
    pairs = list(zip(links, mentions, strict=True))
    linkable = [(link, mention) for link, mention in pairs if mention.ids]

    def within(count: int) -> float:
        hits = sum(any(c.id in m.ids for c in link.candidates[:count]) for link, m in linkable)
        return hits / max(len(linkable), 1)

    right = sum(len(answers_of(link) & set(mention.ids)) for link, mention in pairs)
    return {
        "top_1": within(1),
        "top_5": within(5),
        "accuracy": sum(is_right(*pair) for pair in pairs) / len(pairs),
        "abstained": sum(link.id is None for link in links) / len(pairs),
        "f1": 2 * right / max(sum(len(answers_of(link)) + len(m.ids) for link, m in pairs), 1),
    }
