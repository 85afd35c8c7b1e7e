"""Turns texts and terms into the sequences that a TSPMN reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import BatchFeature, ProcessorMixin

from .configuration_tspmn import TSPMNConfig
from .texts_tspmn import Place, Term, Text, described, is_dialogue, turns_of

END_OF_TERM = "[EOT]"
ROLE_TOKENS = {"patient": "[P]", "doctor": "[D]"}
ADDED_TOKENS = [END_OF_TERM, *ROLE_TOKENS.values()]

TermIds = tuple[int, ...]


class TermTooLongError(ValueError):
    """A term does not fit beside a window of text in the joint layout."""


@dataclass(frozen=True, eq=False)
class Window:
    """A stretch of one text. `places` says where each token came from; role tokens have none."""

    text: int
    ids: list[int]
    places: list[Place | None]


@dataclass(frozen=True)
class TermSequence:
    """Equation 1: a group of terms, with the window they are matched against."""

    window: Window
    terms: Sequence[TermIds]


@dataclass(frozen=True)
class EncodedNames:
    """The encoded names of a vocabulary's terms, term after term, and how many each has."""

    ids: list[TermIds]
    counts: list[int]


def padded(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=torch.long)


def mask_of(rows: Sequence[Sequence[int]]) -> Tensor:
    return padded([[1] * len(row) for row in rows])


class TSPMNProcessor(ProcessorMixin):
    """Prepares texts of any length and any number of terms, in either layout.

    ```python
    inputs = processor(["my head hurts"], terms=["headache", "nausea"])
    model(**inputs).logits  # [2, 2]: a row for each term of each text, in order
    ```
    """

    _auto_class = "AutoProcessor"
    tokenizer: Any

    def __init__(
        self,
        tokenizer: Any,
        layout: str = "late",
        window: int = 256,
        terms_per_sequence: int = 20,
        max_positions: int = 512,
        reads_descriptions: bool = False,
    ) -> None:
        vocabulary = tokenizer.get_added_vocab()
        if missing := [token for token in ADDED_TOKENS if token not in vocabulary]:
            raise ValueError(f"Expected a TSPMN checkpoint's tokenizer; this one lacks {missing}.")
        self.layout = layout
        self.window = window
        self.terms_per_sequence = terms_per_sequence
        self.max_positions = max_positions
        self.reads_descriptions = reads_descriptions
        super().__init__(tokenizer)

    @classmethod
    def from_config(cls, tokenizer: Any, config: TSPMNConfig) -> TSPMNProcessor:
        sizes = config.window, config.terms_per_sequence, config.max_positions
        return cls(tokenizer, config.layout, *sizes, reads_descriptions=bool(config.word_table))

    def tokenize(self, strings: list[str]) -> list[Any]:
        """Token ids and offsets of each string. A literal `[SEP]` or `[EOT]` in it stays text."""
        if not strings:
            return []
        # A lone surrogate, as left by a cut emoji, would make the tokenizer fail.
        strings = [string.encode(errors="replace").decode() for string in strings]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(strings, **options).encodings

    def encode_terms(self, terms: Sequence[str]) -> list[TermIds]:
        end = self.tokenizer.convert_tokens_to_ids(END_OF_TERM)
        return [(*encoding.ids, end) for encoding in self.tokenize(list(terms))]

    def encode_names(self, terms: Sequence[Term]) -> EncodedNames:
        """In `late` a term goes by its synonyms too. `joint` keeps to the paper's fixed groups."""
        late = self.layout == "late"
        names = [[self._first_name(term), *(term.get("synonyms", ()) if late else ())] for term in terms]
        return EncodedNames(self.encode_terms([name for own in names for name in own]), list(map(len, names)))

    def _first_name(self, term: Term) -> str:
        return described(term["term"], term.get("description") if self.reads_descriptions else None)

    def split(self, texts: Sequence[Text]) -> list[list[Window]]:
        """The overlapping windows of each text. A text without a token has none."""
        dialogues = [turns_of(text) for text in texts]
        encodings = iter(self.tokenize([content for turns in dialogues for _, content in turns]))
        markers = {role: self.tokenizer.convert_tokens_to_ids(token) for role, token in ROLE_TOKENS.items()}
        result = []
        for number, turns in enumerate(dialogues):
            whole = Window(number, [], [])
            speakers = [markers[role] for role, _ in turns]
            for turn, speaker in enumerate(speakers):
                encoding = next(encodings)
                if encoding.ids:
                    whole.ids.extend([speaker, *encoding.ids])
                    whole.places.extend([None, *((turn, start, end) for start, end in encoding.offsets)])
            result.append(list(self._slide(whole, speakers)))
        return result

    def _slide(self, whole: Window, speakers: list[int]) -> Iterator[Window]:
        size = self.window - 2  # [CLS] and [SEP]
        if len(whole.ids) <= size:
            yield from [whole] if whole.ids else []
            return
        size -= 1  # a window that opens inside a turn repeats its role token
        last = len(whole.ids) - size
        for start in [*range(0, last, max(1, size * 2 // 3)), last]:  # neighbours share a third
            ids, places = whole.ids[start : start + size], whole.places[start : start + size]
            if places[0] is not None:
                ids, places = [speakers[places[0][0]], *ids], [None, *places]
            yield Window(whole.text, ids, places)

    def group(self, terms: Sequence[TermIds]) -> Iterator[range]:
        """Split terms, in order, into the groups that share a sequence."""
        room = self.max_positions - self.window - 1
        start = used = 0
        for index, term in enumerate(terms):
            if len(term) > room and self.layout == "joint":
                raise TermTooLongError(
                    f"The joint layout has room for terms of {room - 1} tokens, got one of "
                    f"{len(term) - 1}: {self.tokenizer.decode(term[:12])}... Use the late layout."
                )
            if index > start and (index - start == self.terms_per_sequence or used + len(term) > room):
                yield range(start, index)
                start, used = index, 0
            used += len(term)
        if terms:
            yield range(start, len(terms))

    def text_start(self, sequence: TermSequence) -> int:
        """Where the window's first token lies in its row of `input_ids`."""
        return 2 + sum(map(len, sequence.terms)) if self.layout == "joint" else 1

    def pack(self, sequences: Sequence[TermSequence]) -> dict[str, Tensor]:
        """Model inputs whose result has a row for each term of each sequence."""
        if self.layout == "joint":
            return self._pack_joint(sequences)
        windows: dict[Window, int] = {}
        terms: dict[TermIds, int] = {}
        reads = [windows.setdefault(sequence.window, len(windows)) for sequence in sequences]
        candidates = [[terms.setdefault(term, len(terms)) for term in s.terms] for s in sequences]
        return {
            **self.pack_windows(list(windows)),
            "term_ids": padded(list(terms), self.tokenizer.pad_token_id),
            "term_mask": mask_of(list(terms)),
            "candidates": padded(candidates, -1),
            "windows": torch.tensor(reads),
        }

    def pack_windows(
        self, windows: Sequence[Window], prefixes: Sequence[list[int]] | None = None
    ) -> dict[str, Tensor]:
        """Rows of `[CLS] prefix window [SEP]`."""
        tokenizer, rows, words = self.tokenizer, [], []
        for window, prefix in zip(windows, prefixes or [[]] * len(windows), strict=True):
            rows.append([tokenizer.cls_token_id, *prefix, *window.ids, tokenizer.sep_token_id])
            words.append([0] * (1 + len(prefix)) + [bool(place) for place in window.places] + [0])
        return {
            "input_ids": padded(rows, tokenizer.pad_token_id),
            "attention_mask": mask_of(rows),
            "word_mask": padded(words),
        }

    def _pack_joint(self, sequences: Sequence[TermSequence]) -> dict[str, Tensor]:
        prefixes = [
            [*(token for term in sequence.terms for token in term), self.tokenizer.sep_token_id]
            for sequence in sequences
        ]
        inputs = self.pack_windows([sequence.window for sequence in sequences], prefixes)
        segments = [[0] * self.text_start(s) + [1] * (len(s.window.ids) + 1) for s in sequences]
        return {**inputs, "token_type_ids": padded(segments)}

    def pair(
        self, windows: Sequence[Sequence[Window]], terms: Sequence[Sequence[TermIds]]
    ) -> dict[str, Tensor]:
        """Model inputs whose result has a row for each term of each text, windows merged."""
        sequences, first = [], 0
        pair_index: list[int] = []
        for number, (of_text, candidates) in enumerate(zip(windows, terms, strict=True)):
            for window in of_text or [Window(number, [], [])]:
                for group in self.group(candidates):
                    sequences.append(TermSequence(window, candidates[group.start : group.stop]))
                pair_index.extend(range(first, first + len(candidates)))
            first += len(candidates)
        if not sequences:
            raise ValueError("Expected at least one text and one term, got none.")
        return {**self.pack(sequences), "pair_index": torch.tensor(pair_index)}

    def __call__(
        self, text: Any, terms: Sequence[str] | Sequence[Sequence[str]], **kwargs: Any
    ) -> BatchFeature:
        """Prepare a text or a list of texts, with one list of terms or a list for each text."""
        texts = [text] if isinstance(text, str) or is_dialogue(text) else list(text)
        if all(isinstance(term, str) for term in terms):
            encoded = [self.encode_terms(terms)] * len(texts)  # type: ignore[arg-type]
        else:
            encoded = [self.encode_terms(of_text) for of_text in terms]
        return BatchFeature(self.pair(self.split(texts), encoded))
