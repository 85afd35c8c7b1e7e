"""The stage that reads: a caller's text goes in, and a `Document` comes out."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from medmatch.files.source import Source
from medmatch.languages import ENGLISH, Language, identify
from medmatch.languages.rules import RuleFile, Rules, rules_of
from medmatch.languages.tokens import Token, tokenize
from medmatch.text.cleaning import cleaned, respaced
from medmatch.text.document import Document, Sentence
from medmatch.text.lists import join_lists
from medmatch.text.sections import Section, sections
from medmatch.text.sentences import sentence_spans
from medmatch.text.short_forms import ShortForms, defined_in, long_forms_in
from medmatch.text.turns import utterances
from modeling_tspmn.texts_tspmn import Text


class Reader:
    """
    >>> (sentence,) = Reader(abbreviations={"hf": "heart failure"})("FH: HF").sentences
    >>> sentence.section.name, [word.form for word in sentence.words]
    ('family_history', ['fh', ':', 'heart', 'failure'])

    Args:
        rules: Rule files in TOML, which are laid over the language's own.
        abbreviations: Long forms by short form, in any case. A text's own definitions win over them.
        built_in: The short forms of each language that the terminology leaves free.
        medical: The terminology's English words, which make no text foreign and are never cut in two.
    """

    def __init__(
        self,
        rules: Sequence[str | Path | RuleFile] = (),
        abbreviations: Mapping[str, str] | None = None,
        built_in: Mapping[Language, ShortForms] | None = None,
        medical: Container[str] = (),
    ) -> None:
        self.rule_files = rule_files(rules)
        self.abbreviations = ShortForms(abbreviations or {}, any_case=True)
        self.built_in, self.medical = built_in or {}, medical

    def __call__(self, text: Text) -> Document:
        return read_by_each([self], text)[0]

    def _read(
        self, text: Text, contents: list[str], tokens: list[list[Token]], earlier: Sequence[Document]
    ) -> Document:
        """`earlier` are other readers' documents of the text. One with the same words lends its sentences."""
        language = identify(chain.from_iterable(tokens), self.medical)
        for turn, content in enumerate(contents):
            if (mended := respaced(content, tokens[turn], language, self.medical)) is not content:
                contents[turn], tokens[turn] = mended, tokenize(mended)
        rules = rules_of(language, self.rule_files)
        tables = [
            defined_in("\n".join(contents)),
            self.abbreviations,
            *filter(None, [self.built_in.get(language)]),
        ]
        same = next((one for one in earlier if one.rules is rules and one.contents == contents), None)
        lent = {turn: list(own) for turn, own in groupby(same.sentences, attrgetter("turn"))} if same else {}
        sentences = []
        for turn, content in enumerate(contents):
            role = None if isinstance(text, str) else text[turn]["role"]
            runs = [(one.tokens, one.role, one.section) for one in lent.get(turn, ())]
            found = [
                Sentence(turn, content, run, _spelt_out(content, run, tables, language), speaker, section)
                for run, speaker, section in runs or _runs(content, tokens[turn], role, language, rules)
            ]
            join_lists(found)
            sentences += found
        return Document(text, contents, language, rules, sentences)

    def language_of(self, text: str) -> Language:
        return identify(tokenize(text), self.medical)


def read_by_each(readers: Sequence[Reader], text: Text) -> list[Document]:
    """Return each reader's document. The text is cleaned and split once; only its short forms differ."""
    contents = [cleaned(text)] if isinstance(text, str) else [cleaned(turn["content"]) for turn in text]
    tokens = list(map(tokenize, contents))
    documents: list[Document] = []
    for reader in readers:
        documents.append(reader._read(text, list(contents), list(tokens), documents))
    return documents


def rule_files(given: Sequence[str | Path | RuleFile]) -> tuple[RuleFile, ...]:
    """Read a user's rule files. A bad one is reported now, and not with the first text."""
    files = tuple(
        path if isinstance(path, RuleFile) else RuleFile(str(path), "".join(Source(path).lines()))
        for path in ([given] if isinstance(given, str | Path) else given)
    )
    if files:
        rules_of(ENGLISH, files)
    return files


def _runs(
    content: str, tokens: list[Token], role: str | None, language: Language, rules: Rules
) -> Iterator[tuple[list[Token], str | None, Section | None]]:
    """Yield each sentence's tokens with its speaker and section. A transcript's labels are left out."""
    # From each offset on: who speaks, the section, and whether the text is a speaker's label.
    changes: list[tuple[int, str | None, Section | None, bool]] = []
    for utterance in utterances(content, language):
        changes += [(utterance.label_start, role, None, True), (utterance.start, utterance.role, None, False)]
    for part in () if changes else sections(content, tokens, rules.headings):
        changes += [(part.start, role, part, False), (part.end, role, None, False)]
    changes.reverse()
    section, is_label, start = None, False, 0
    for _, limit in sentence_spans(content, language):
        while start < len(tokens) and tokens[start].start < limit:
            while changes and changes[-1][0] <= tokens[start].start:
                _, role, section, is_label = changes.pop()
            end = bisect_left(tokens, (min(limit, changes[-1][0]) if changes else limit,), start)
            if not is_label:
                yield tokens[start:end], role, section
            start = end


def _spelt_out(
    content: str, tokens: list[Token], tables: Sequence[ShortForms], language: Language
) -> list[Token]:
    words: list[Token] = []
    done = 0
    for first, end, long in long_forms_in(content, tokens, tables, language):
        offsets = tokens[first].start, tokens[end - 1].end
        words += tokens[done:first] + [Token(*offsets, word.text, word.form) for word in tokenize(long)]
        done = end
    return words + tokens[done:] if done else tokens
