"""Gives a question's mentions their answer, and an answer's mentions the question's topic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from medmatch.context.marker import Marker
from medmatch.context.model import Target, Verdict, Verdicts
from medmatch.context.questions import Question, question_in
from medmatch.context.replies import Answer, answers_in, asked_back, echoes
from medmatch.text.document import Sentence

LONGEST_REPLY = 6  # sentences. After them, a speaker has gone on to something else
LONGEST_VALUE = 3  # tokens on the line under a form's label
TOPIC_MARKS = 40  # at the start of a sentence, which are searched for its topic
UNANSWERED = Verdict("uncertain", "")
STATUSES = {"yes": "present", "agree": "present", "no": "absent", "only": "absent", "unsure": "uncertain"}


class Exchange(NamedTuple):
    """One speaker's questions, the sentences that reply to them, and the start of the next turn."""

    questions: list[Question]
    reply: Sequence[Sentence]
    following: Sequence[Sentence] = ()


def settle_questions(marker: Marker, verdicts: dict[int, Verdicts]) -> None:
    """Change the verdicts of the mentions in questions and in replies."""
    topic: Verdicts = {}
    repeated: list[int] = []
    for questions, reply, following in _exchanges(marker):
        answers = answers_in(reply, marker)
        for number, question in enumerate(questions):
            if question.is_follow_up and "subject" in topic:
                _pass_on(topic, [question.sentence], marker, verdicts)
            else:
                topic = _topic(question.sentence, marker)
            _settle(question, _answer_to(number, len(questions), answers), reply, marker, verdicts)
            if question.asked and answers:
                repeated += asked_back(question.sentence, following, marker)
        if reply and reply[0].role != questions[0].sentence.role:
            _pass_on(topic, reply if "subject" in topic else reply[:1], marker, verdicts)
    for number in repeated:
        verdicts[number]["status"] = UNANSWERED


def _exchanges(marker: Marker) -> Iterator[Exchange]:
    turns = [list(sentences) for _, sentences in groupby(marker.sentences, attrgetter("role"))]
    for number, turn in enumerate(turns):
        waiting = []
        for place, sentence in enumerate(turn):
            if question := question_in(sentence, marker):
                following = turn[place + 1 : place + 2]
                if following and _answers_itself(question, following[0], marker):
                    yield Exchange([question], following)
                elif not question.is_label:
                    waiting.append(question)
        if waiting:
            explanation, reply = _reply(turns[number + 1 : number + 4], marker)
            yield Exchange(waiting, reply, turns[number + 1][:2] if reply else ())
            for sentence in explanation:  # It puts the question again.
                if marker.mentions[sentence] and answers_in(reply, marker):
                    yield Exchange([Question(sentence, marker.mentions[sentence])], reply)


def _reply(
    turns: Sequence[Sequence[Sentence]], marker: Marker
) -> tuple[Sequence[Sentence], Sequence[Sentence]]:
    """Return any explanation, and the reply. There is one if the next turn only asks back: "Sorry?"."""
    if len(turns) == 3:
        asks_back = (
            len(turns[0]) <= 2
            and turns[0][-1].tokens[-1].form == "?"
            and not answers_in(turns[0][:-1], marker)
        )
        if asks_back and not any(sentence.tokens[-1].form == "?" for sentence in turns[1]):
            return turns[1][:LONGEST_REPLY], turns[2][:LONGEST_REPLY]
    return (), turns[0][:LONGEST_REPLY] if turns else []


def _answers_itself(question: Question, following: Sentence, marker: Marker) -> bool:
    """Return whether the answer is in the same voice, as in a questionnaire: "Any fever? No."."""
    answers = answers_in([following], marker)
    if not answers:
        return False
    is_bare = len(following.tokens) <= LONGEST_VALUE and not marker.mentions[following]
    if question.sentence.role is not None:
        return is_bare and answers[0].kind in ("yes", "no")
    return is_bare or not question.is_label


def _answer_to(number: int, questions: int, answers: Sequence[Answer]) -> Answer | None:
    """Answers pair off with as many questions. Otherwise a no is for all, and a yes for the last."""
    if len(answers) == questions:
        return answers[number]
    if len(answers) > 1 and answers[-1].is_correction:  # "No. Well, actually, yes."
        return answers[-1]
    if answers and (number == questions - 1 or answers[0].kind == "no"):
        return answers[0]
    return None


def _settle(
    question: Question,
    answer: Answer | None,
    reply: Sequence[Sentence],
    marker: Marker,
    verdicts: dict[int, Verdicts],
) -> None:
    sentence, asked = question.sentence, question.asked
    if sentence.speaker in ("patient", "parent", "companion") or (sentence.role is None and not answer):
        # Whoever asks about their own symptom has it, unless they doubt it: "Could it be asthma?"
        asked = [mention for mention in asked if _is_doubted(mention, sentence, verdicts[mention.number])]
        for mention in asked:
            verdicts[mention.number].setdefault("status", Verdict("uncertain", "?"))
        if not (answer and answer.kind in ("yes", "no")):
            return
    if not (answer and answer.kind == "no"):  # What a question takes for granted is no passing mention.
        for mention in set(marker.mentions[sentence]) - set(asked):
            verdicts[mention.number].setdefault("subject", Verdict("patient", ""))
    repeated = echoes(sentence, asked, reply, marker)
    if answer and not _covers(
        answer, question, names_some=bool(repeated or marker.mentions[answer.sentence])
    ):
        answer = None
    for mention in asked:
        found = verdicts[mention.number]
        if _value(found, "time") == "hypothetical":
            continue
        if mention.number in repeated:
            found.pop("status", None)
            found |= repeated[mention.number]
        elif answer:
            _accept(answer, found, marker)
        else:
            found["status"] = UNANSWERED


def _is_doubted(mention: Target, sentence: Sentence, found: Verdicts) -> bool:
    """Return whether a cue doubts a mention, or it stands alone before the question mark: "Dx: asthma?"."""
    is_first = mention.start == 0 or sentence.tokens[mention.start - 1].form in (":", ",")
    is_last = mention.end == len(sentence.tokens) - 1
    return _value(found, "status") == "uncertain" or (is_first and is_last)


def _covers(answer: Answer, question: Question, names_some: bool) -> bool:
    """Return whether an answer holds for the items that it does not name.

    "Just a cough" and "No, but I cough" deny the rest of a list. "Yes, a cough" and "No fever" leave it open.
    """
    if answer.kind == "only":
        return names_some
    if question.is_list and names_some:
        return answer.kind == "no" and answer.is_clause
    return True


def _accept(answer: Answer, found: Verdicts, marker: Marker) -> None:
    # "No fever?" is confirmed by "Right." or a bare "Yes.": whoever objects says more.
    agrees = answer.kind == "agree" or (answer.kind == "yes" and len(answer.sentence.tokens) <= 2)
    if not (agrees and _value(found, "status") == "absent"):
        found["status"] = Verdict(STATUSES[answer.kind], answer.text)
    if answer.kind == "yes" and not marker.mentions[answer.sentence]:  # "Yes, as a child."
        found |= _topic(answer.sentence, marker)


def _topic(sentence: Sentence, marker: Marker) -> Verdicts:
    """Return whose history a sentence starts on, and when, if it is not the patient's present."""
    topic: Verdicts = {}
    for start, end, rule in marker.marks(sentence)[:TOPIC_MARKS]:
        if rule.role == "stop" and start > 1 and sentence.tokens[-1].form != "?":
            break
        for field, value in rule.sets:
            if value in ("family", "other", "past"):
                topic[field] = Verdict(value, sentence.text(start, end))
    return topic


def _pass_on(
    topic: Verdicts, sentences: Sequence[Sentence], marker: Marker, verdicts: dict[int, Verdicts]
) -> None:
    for sentence in sentences if topic else ():
        for mention in marker.mentions[sentence]:
            verdicts[mention.number] = topic | verdicts[mention.number]


def _value(verdicts: Verdicts, field: str) -> str | None:
    return verdicts[field].value if field in verdicts else None
