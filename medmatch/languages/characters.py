"""The words and morphemes of Chinese, which has no spaces to show them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set

from medmatch.languages.tokens import HAN_CHARACTER

LISTED = ("body_parts", "neutral", "opposites", "required", "bound_words", "normal")


class Characters:
    """Cuts runs of characters into units: morphemes in their clinical form, and other words whole.

    >>> from medmatch.languages import CHINESE
    >>> [CHINESE.characters.units_of(name) for name in ("肚子疼", "恶心", "高血压")]
    [['腹', '痛'], ['恶心'], ['高', '血压']]

    Args:
        lines: Gives the lines of one of the language's lists.

    Attributes:
        morphemes: The clinical form of each listed morpheme: 腹 for 肚子, and 腹 for itself.
    """

    def __init__(self, lines: Callable[[str], list[str]]) -> None:
        def words(*names: str) -> list[str]:
            listed = (word for name in names for line in lines(name) for word in line.split())
            return [self.standard(word) for word in listed if HAN_CHARACTER.match(word)]

        groups = [line.split() for line in lines("synonyms") if HAN_CHARACTER.match(line)]
        self._variants = {
            ord(word): first for first, *rest in groups for word in rest if len(word + first) == 2
        }
        self.morphemes = {word: word for word in words(*LISTED)}
        for group in groups:
            self.morphemes |= dict.fromkeys(map(self.standard, group), self.standard(group[0]))
        self._longest = max(map(len, self.morphemes), default=0)
        # Their characters name nothing alone: the 头 of 舌头 is no head, but 下腹 is a 腹.
        positions = tuple(words("positions"))
        self._opaque = {word for word in words("body_parts", "neutral") if not word.startswith(positions)}

    def standard(self, characters: str) -> str:
        """Return a string of the same length, with one character for those that are interchangeable."""
        return characters.translate(self._variants)

    def words_in(self, characters: str) -> list[str]:
        import rjieba

        return rjieba.cut(characters, False)

    def units_of(self, name: str) -> list[str]:
        """Return a name's morphemes. A word that is not wholly made of listed ones stays whole."""
        whole = self._morphemes_of(self.standard(name))
        return whole or [unit for word in self._words_of(name) for unit in self._morphemes_of(word) or [word]]

    def units_in(
        self, text: str, known: Set[str], openings: Set[str]
    ) -> Iterator[tuple[str, int, int, bool]]:
        """Yield each morpheme or known unit, its start and end, and whether the text spells it so.

        Args:
            openings: Every beginning of a morpheme or of a known unit.
        """
        text = self.standard(text)
        opaque = range(0)  # the last such word
        ends: dict[str, int] = {}  # of each unit's last occurrence, so that 疼痛 is one pain and not three
        for start in range(len(text)):
            longest = start
            while longest < len(text) and text[start : longest + 1] in openings:
                longest += 1
            for end in range(longest, start, -1):
                word = text[start:end]
                if word in self._opaque and start not in opaque:
                    opaque = range(start, end)
                elif word in self._opaque and end <= opaque.stop and start > opaque.start:
                    continue
                for unit in (
                    (self.morphemes.get(word), word) if word in self.morphemes or word in known else ()
                ):
                    if unit and end > ends.get(unit, 0):
                        ends[unit] = end
                        yield unit, start, end, unit == word

    def _words_of(self, name: str) -> Iterator[str]:
        """Yield jieba's words. Characters that it leaves alone, and that no list knows, stay together."""
        loose = ""
        for word in map(self.standard, self.words_in(name)):
            if len(word) == 1 and word not in self.morphemes:
                loose += word
            else:
                yield from filter(None, (loose, word))
                loose = ""
        if loose:
            yield loose

    def _morphemes_of(self, word: str) -> list[str] | None:
        units = []
        while word:
            starts = (word[:size] for size in range(min(len(word), self._longest), 0, -1))
            longest = next((start for start in starts if start in self.morphemes), None)
            if longest is None:
                return None
            units.append(self.morphemes[longest])
            word = word[len(longest) :]
        return units
