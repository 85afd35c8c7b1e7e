"""A `Linker` of several terminologies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from medmatch.combining import Combined
from medmatch.linking.linker import Linker
from medmatch.results import Link
from medmatch.text.inputs import checked_strings


class CombinedLinker(Combined, Linker):
    """Answers with the best of the links that each terminology would give alone. `links` has them all."""

    kind = Linker

    def link(self, phrases: Sequence[str], contexts: Sequence[str], top_k: int = 5) -> list[Link]:
        phrases, contexts = checked_strings(phrases, "phrases"), checked_strings(contexts, "contexts")
        each = [
            [replace(link, terminology=name) for link in member.link(phrases, contexts, top_k)]
            for name, member in self.members.items()
        ]
        return [replace(max(links, key=_rank), links=links) for links in zip(*each, strict=True)]


def _rank(link: Link) -> tuple[bool, float]:
    """A code comes before none. Of equal scores, the terminology that was given first wins."""
    return link.id is not None, link.score
