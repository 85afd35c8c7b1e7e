"""Reports terms under the ancestors that a user chose."""

from __future__ import annotations

from collections.abc import Iterable

from medmatch.terminology.model import Terminology


class RollUp:
    """Called with a term's id, gives those of `ids` that are the term or its ancestors, in their order.

    An unknown one among `ids` is an `InputError`, raised at once.

    >>> from medmatch.terminology import Term
    >>> terminology = Terminology([Term("R10", "belly pain"), Term("R10.0", "acute abdomen", parents="R10")])
    >>> RollUp(terminology, ["R10"])("R10.0")
    [{'id': 'R10', 'term': 'belly pain'}]
    """

    def __init__(self, terminology: Terminology, ids: str | Iterable[str]) -> None:
        self.terminology = terminology
        self.targets = terminology.positions(ids, "--roll-up")

    def __call__(self, id: str | None) -> list[dict[str, str]]:
        """Return an empty list for None, which is a link that abstained."""
        position = None if id is None else self.terminology.find_id(id)
        if position is None:
            return []
        lineage = self.terminology.hierarchy.with_ancestors([position])
        terms = [self.terminology[target] for target in self.targets if target in lineage]
        return [{"id": term.id, "term": term.term} for term in terms]
