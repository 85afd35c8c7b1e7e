"""Gives a question's mentions their answer, and an answer's mentions the question's topic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from medmatch.context.marks import phrase_at
from medmatch.context.passages import Mention, Passage
from medmatch.context.questions import Question, question_in
from medmatch.context.reader import Reader
from medmatch.context.rules import CUE
from medmatch.context.scope import Verdict, Verdicts

LONGEST_REPLY = 6  # passages
LONGEST_ECHO = 60  # tokens of each passage that are searched for the question's words
UNANSWERED = Verdict("uncertain", "")
STATUSES = {"yes": "present", "agree": "present", "no": "absent", "only": "absent", "unsure": "uncertain"}


class Answer(NamedTuple):
    """`kind` is a key of the rules' table of answers."""

    kind: str
    text: str
    passage: Passage


class Exchange(NamedTuple):
    """One speaker's questions, and the passages that reply to them."""

    questions: list[tuple[Passage, Question]]
    reply: Sequence[Passage]


def settle_questions(reader: Reader, verdicts: dict[int, Verdicts]) -> None:
    """Change the verdicts of the mentions in questions and in replies."""
    topic: Verdicts = {}
    for exchange in _exchanges(reader):
        answers = _answers(exchange.reply, reader)
        for number, (passage, question) in enumerate(exchange.questions):
            if question.is_follow_up and "subject" in topic and "you" not in reader.words(passage):
                _pass_on(topic, [passage], verdicts)
            else:
                topic = _topic(passage, reader)
            answer = _answer_to(number, len(exchange.questions), answers)
            _settle(passage, question.asked, answer, exchange.reply, reader, verdicts)
        if exchange.reply and exchange.reply[0].role != exchange.questions[0][0].role:
            _pass_on(topic, exchange.reply if "subject" in topic else exchange.reply[:1], verdicts)


def _exchanges(reader: Reader) -> Iterator[Exchange]:
    turns = [list(passages) for _, passages in groupby(reader.passages, attrgetter("role"))]
    for number, turn in enumerate(turns):
        reply = turns[number + 1][:LONGEST_REPLY] if number + 1 < len(turns) else []
        waiting = []
        for place, passage in enumerate(turn):
            question = _question(passage, reader)
            following = turn[place + 1 : place + 2]
            if question and _answers_itself(passage, following, reader):
                yield Exchange([(passage, question)], following)
            elif question and passage.tokens[-1].form != ":":
                waiting.append((passage, question))
        if waiting:
            yield Exchange(waiting, reply)


def _question(passage: Passage, reader: Reader) -> Question | None:
    """A form's label whose value is on the next line is a question too."""
    if passage.tokens[-1].form == ":":
        return Question(passage.mentions, is_follow_up=False) if passage.mentions else None
    return question_in(passage, reader)


def _answers_itself(passage: Passage, following: Sequence[Passage], reader: Reader) -> bool:
    """Return whether the answer is in the same voice, as in a questionnaire: "Any fever? No."."""
    if not following or (passage.role is not None and len(following[0].tokens) > 2):
        return False
    answers = _answers(following, reader)
    if not answers or (answers[0].kind == "agree" and passage.role is not None):
        return False
    is_label = passage.tokens[-1].form == ":"
    return not is_label or (len(following[0].tokens) <= 3 and not following[0].mentions)


def _answers(reply: Sequence[Passage], reader: Reader) -> list[Answer]:
    """Return the yes or no that opens each of a reply's passages, up to the first that has none."""
    answers = []
    for passage in reply:
        words = reader.words(passage)
        start, kinds = 0, {"hesitation"}
        while "hesitation" in kinds:
            end, kinds = phrase_at(reader.rules.tables["answers"], passage, words, start, reader.rules)
            start = end if "hesitation" in kinds else start
        if kinds:
            answers.append(Answer(min(kinds), passage.text(start, end), passage))
        elif start < len(words) and words[-1] != "?":
            break
    return answers


def _answer_to(number: int, questions: int, answers: Sequence[Answer]) -> Answer | None:
    """Answers pair off with as many questions. Otherwise a no is for all, and a yes for the last."""
    if len(answers) == questions:
        return answers[number]
    if answers and (number == questions - 1 or answers[0].kind == "no"):
        return answers[0]
    return None


def _settle(
    passage: Passage,
    asked: Sequence[Mention],
    answer: Answer | None,
    reply: Sequence[Passage],
    reader: Reader,
    verdicts: dict[int, Verdicts],
) -> None:
    if passage.speaker in ("patient", "parent", "companion") or (passage.role is None and not answer):
        # A patient who asks about a symptom has it, unless they doubt it: "Could it be asthma?"
        asked = [mention for mention in asked if _is_doubted(mention, passage, verdicts[mention.number])]
        for mention in asked:
            verdicts[mention.number].setdefault("status", Verdict("uncertain", "?"))
        if not (answer and answer.kind in ("yes", "no")):
            return
    echoes = _echoes(passage, asked, reply, reader)
    names_some = bool(echoes) or bool(answer and answer.passage.mentions)
    for mention in asked:
        found = verdicts[mention.number]
        if _value(found, "time") == "hypothetical":
            continue
        if mention.number in echoes:
            found.pop("status", None)
            found |= echoes[mention.number]
        elif answer and _covers(answer, len(asked) > 1 or _lists(passage, reader), names_some, reader):
            _accept(answer, found, reader)
        else:
            found["status"] = UNANSWERED


def _is_doubted(mention: Mention, passage: Passage, found: Verdicts) -> bool:
    """Return whether a cue doubts a mention, or the question mark follows it alone: "Dx: asthma?"."""
    stands_alone = mention.start == 0 or passage.tokens[mention.start - 1].form in (":", ",")
    return _value(found, "status") == "uncertain" or (
        stands_alone and mention.end + 1 >= len(passage.tokens) - 1
    )


def _lists(passage: Passage, reader: Reader) -> bool:
    return any(mark.rule.role in ("or", "series") for mark in reader.marks(passage)[:LONGEST_ECHO])


def _covers(answer: Answer, is_list: bool, names_some: bool, reader: Reader) -> bool:
    """Return whether an answer holds for the items that it does not name."""
    if answer.kind == "only":
        return names_some
    if not (is_list and names_some):
        return True
    return answer.kind == "no" and _is_whole_clause(answer, reader)


def _is_whole_clause(answer: Answer, reader: Reader) -> bool:
    """ "No, but I cough" denies the other items of a list. "No fever" leaves them open."""
    first = answer.passage.mentions[0].start if answer.passage.mentions else len(answer.passage.tokens)
    marks = reader.marks(answer.passage)[:LONGEST_ECHO]
    return not answer.passage.mentions or any(
        mark.rule.role in ("comma", "stop") and 0 < mark.start < first for mark in marks
    )


def _accept(answer: Answer, found: Verdicts, reader: Reader) -> None:
    keeps_denial = answer.kind == "agree" and _value(found, "status") == "absent"  # "No fever?" "Right."
    if not keeps_denial:
        found["status"] = Verdict(STATUSES[answer.kind], answer.text)
    if STATUSES[answer.kind] == "present" and not answer.passage.mentions:  # "Yes, as a child."
        found |= _topic(answer.passage, reader, first_clauses=True)


def _echoes(
    passage: Passage, asked: Sequence[Mention], reply: Sequence[Passage], reader: Reader
) -> dict[int, Verdicts]:
    """Return what the reply says of each asked mention whose words it repeats."""
    wanted = {_stems(reader.words(passage)[mention.start : mention.end]): mention.number for mention in asked}
    lengths = {len(stems) for stems in wanted}
    echoes: dict[int, Verdicts] = {}
    for said in reply if asked else ():
        stems = _stems(reader.words(said)[:LONGEST_ECHO])
        repeats = [
            Mention(start, start + length, ((start, start + length),), wanted[stems[start : start + length]])
            for length in lengths
            for start in range(len(stems) - length + 1)
            if stems[start : start + length] in wanted
        ]
        if repeats and said.tokens[-1].form != "?":
            verdicts = reader.verdicts(said, repeats)
            echoes = {mention.number: verdicts[mention.number] for mention in repeats} | echoes
    return echoes


def _stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.removesuffix("ing").removesuffix("ed").rstrip("es") or word for word in words)


def _topic(passage: Passage, reader: Reader, first_clauses: bool = False) -> Verdicts:
    """Return whose history a passage is about and when, if it is not the patient's present."""
    topic: Verdicts = {}
    for start, end, rule in reader.marks(passage):
        if first_clauses and rule.role == "stop":
            break
        for field, value in rule.sets if rule.role == CUE else ():
            if value in ("family", "other", "past"):
                topic[field] = Verdict(value, passage.text(start, end))
    return topic


def _pass_on(topic: Verdicts, passages: Sequence[Passage], verdicts: dict[int, Verdicts]) -> None:
    for passage in passages if topic else ():
        for mention in passage.mentions:
            verdicts[mention.number] = topic | verdicts[mention.number]


def _value(verdicts: Verdicts, field: str) -> str | None:
    return verdicts[field].value if field in verdicts else None
