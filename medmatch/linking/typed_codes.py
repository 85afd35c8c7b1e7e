"""Reads a phrase that is a code, such as "e119" or "E11.9 Type 2 diabetes", as that code."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from medmatch.coding.coder import Coder, Said
from medmatch.languages import Language
from medmatch.retrieval.ngrams import spelling
from medmatch.scoring.phrases import Scored
from medmatch.terminology import Terminology

AROUND = " \t\n()[]:;,.-–"
CODE_LIKE = re.compile(r"[a-z].*\d|\d.*[a-z]|[\d.]{5}", re.IGNORECASE)  # and so no word, count or dose


@dataclass(frozen=True)
class TypedCodes:
    terminology: Terminology

    def __call__(self, phrase: str, hits: list[Scored], language: Language) -> list[Scored]:
        """Return the code that the phrase gives, or else its hits. A heading follows its billable code."""
        words = phrase.split() or [""]
        for code, rest in ((phrase, []), (words[0], words[1:]), (words[-1], words[:-1])):
            key = code.strip(AROUND).casefold()
            bare = key.replace(".", "") if key[:1].isalpha() else key  # ids may be stored without points
            term = self._positions.get(key, self._positions.get(bare))
            if term is None or key == self.terminology[term].term.casefold():  # a list's ids are its names
                continue
            title, names = spelling(" ".join(rest)), list(map(spelling, self.terminology[term].names))
            is_found = any(hit.term == term and hit.score == hits[0].score > 0 for hit in hits)
            is_reworded = is_found and not language.pattern("joint").search(phrase)
            is_near = is_reworded or set(title.split()) <= set(" ".join(names).split())
            if title in ("", *names) or (is_near and CODE_LIKE.search(code)):
                is_heading = self.terminology[term].billable is False
                billable = [Coder(self.terminology)(term, Said.of(())).term] if is_heading else []
                return [Scored(one, self.terminology[one].term, 1.0, 1.0) for one in (*billable, term)]
        return hits

    @cached_property
    def _positions(self) -> dict[str, int]:
        """By id in lower case, with and without its point, although "25" does not stand for "2.5"."""
        ids = {**self.terminology.former_ids, **{id: at for at, id in enumerate(self.terminology.ids)}}
        folded = {id.casefold(): at for id, at in ids.items()}
        return {id.replace(".", ""): at for id, at in folded.items() if CODE_LIKE.search(id)} | folded
