"""Decides whether a measurement is high or low. The text's own flag comes first, and then its own range."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property

from medmatch.details.values.acceptance import scale_of
from medmatch.details.values.model import HIGH, NORMAL, Flag, Measurement, Value
from medmatch.details.values.ranges import Ranges, by_reference
from medmatch.details.values.scales import UNBOUNDED
from medmatch.details.values.vocabulary import vocabulary
from medmatch.text.document import Document, Span

RAISED_BY_EXERTION = ("Heart rate", "Respiratory rate", "Blood pressure", "Systolic blood pressure")
NEARBY = 200  # characters on either side, so that time stays linear in a sentence's length


class Judge:
    """Judges the measurements of one document."""

    def __init__(self, document: Document, ranges: Ranges) -> None:
        self.document, self.ranges, self.words = document, ranges, vocabulary(document.language)

    def stated(self, measurement: Measurement) -> Flag | None:
        """Return the flag that the text gives, in a word or by a range."""
        value, reference = measurement.value, measurement.reference
        if measurement.flag or not (value and reference):
            return measurement.flag
        word = by_reference(value, reference, scale_of(measurement) or UNBOUNDED)
        return Flag(reference.span, word) if word else None

    def by_ranges(self, measurement: Measurement) -> Flag | None:
        """Return the flag by the built-in or the site's ranges. A wide range makes `normal` a weak claim."""
        value, name = measurement.centile or measurement.value, measurement.name
        if not (name and value) or measurement.reference:
            return None
        word, of_a_child = (self.ranges.flag(name, value, is_child) for is_child in (False, True))
        if word != of_a_child and self._is_of_a_child(measurement.span):
            word = of_a_child
        if word == HIGH and name in RAISED_BY_EXERTION and self._is_exerted(measurement.span):
            return None
        if word not in (None, NORMAL) and value.unit is None and self._is_in_doubt(name, value, measurement):
            return None
        return Flag(value.span, word) if word else None

    def _is_in_doubt(self, name: str, value: Value, measurement: Measurement) -> bool:
        """Return whether the text uses another of the test's units, in which a bare number says otherwise.

        "Glucose 48" is low in mg/dL, but not in a note that has "mmol/L".
        """
        scale = scale_of(measurement) or UNBOUNDED
        guessed = scale.units_of(value)
        others = [unit for unit in scale.bare if unit not in guessed and unit.lower() in self._lowered]
        if not others or any(unit.lower() in self._lowered for unit in guessed):
            return False
        flags = {self.ranges.flag(name, value._replace(unit=unit), is_child=False) for unit in others}
        return bool(flags - {None, self.ranges.flag(name, value, is_child=False)})

    @cached_property
    def _lowered(self) -> str:
        return "\n".join(self.document.contents).lower()

    @cached_property
    def _ages(self) -> list[tuple[int, int, bool]]:
        """Each place that tells someone's age, and whether that is a child."""
        return sorted(
            (turn, match.start(), name == "child")
            for turn, content in enumerate(self.document.contents)
            for name in ("child", "adult")
            for match in self.words.pattern(name).finditer(content)
            if name == "child" or not self.words.pattern("child").match(content, match.start())
        )

    def _is_of_a_child(self, span: Span) -> bool:
        """The nearest age before it decides, or else the first after it."""
        place = max(0, bisect_left(self._ages, (span.turn, span.start)) - 1)
        return bool(self._ages) and self._ages[place][2]

    def _is_exerted(self, span: Span) -> bool:
        sentence = self.document.sentence_at(span)
        assert sentence
        start, end = (
            max(sentence.tokens[0].start, span.start - NEARBY),
            min(sentence.tokens[-1].end, span.end + NEARBY),
        )
        return bool(self.words.pattern("exertion").search(sentence.content, start, end))
