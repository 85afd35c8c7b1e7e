"""The examples that the teacher makes of unlabelled texts and of a reviewer's rows."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from medmatch.corrections import Correction
from medmatch.detection.detector import Detector
from medmatch.jobs.kinds import DetectJob
from medmatch.jobs.processes import ProcessGroup
from medmatch.jobs.runner import Runner
from medmatch.lexicon.names import name_words
from medmatch.results import STATUSES, Finding
from medmatch.terminology import Terminology
from medmatch.text.blocks import blocks
from medmatch.text.sentences import sentence_spans
from medmatch.training.corpus import wording
from modeling_tspmn.collators import SlotExample
from modeling_tspmn.texts_tspmn import Text

LONGEST_PASSAGE = 200  # characters, after which a passage ends with its sentence or turn
MOST_PASSAGES_READ = 500_000  # bounds memory
LEAST_SCORE = 0.1  # of a near miss that the student is told of


def passages_of(texts: Iterable[Text], held_out: Container[str], count: int, seed: int) -> list[Text]:
    """Return up to `count` distinct passages, in a random order, of the texts that are not held out."""
    usable = (text for text in texts if wording(text) not in held_out)
    passages = islice((passage for text in usable for passage in _cut(text)), MOST_PASSAGES_READ)
    distinct = [passage for key, passage in {wording(one): one for one in passages}.items() if key]
    return random.Random(seed).sample(distinct, min(count, len(distinct)))


def _cut(text: Text) -> Iterator[Text]:
    if isinstance(text, str):
        sentences = (text[start:end] for start, end in sentence_spans(text))
        yield from map("".join, blocks(sentences, len, LONGEST_PASSAGE))
    else:
        yield from blocks(text, lambda turn: len(turn["content"]), LONGEST_PASSAGE)


def lessons_of(teacher: Detector, texts: Sequence[Text]) -> list[SlotExample]:
    """Return each text with the teacher's scores, statuses and evidence, also for its near misses."""
    runner = Runner(DetectJob(teacher.with_threshold(LEAST_SCORE)), ProcessGroup.of_launch())
    found = runner.answers([{"text": text} for text in texts])
    return [_lesson(text, findings, teacher) for text, findings in zip(texts, found, strict=True)]


def _lesson(text: Text, findings: list[Finding], teacher: Detector) -> SlotExample:
    labels, statuses, evidence = {}, {}, []
    believed = [finding for finding in findings if finding.score >= teacher.thresholds.answer]
    for finding in findings:
        term = teacher.terminology.find_id(finding.id)
        assert term is not None
        if any(_is_narrower(other, finding, teacher.terminology) for other in believed):
            continue
        labels[term] = finding.score
        if finding in believed:
            statuses[term] = STATUSES.index(finding.status)
            evidence += [(mention.turn or 0, mention.start, mention.end) for mention in finding.mentions]
    return SlotExample(text, labels, statuses, evidence)


def _is_narrower(a: Finding, b: Finding, terminology: Terminology) -> bool:
    """Return whether `a` is a kind of `b`. After "my back hurts", "the pain" is no further finding."""
    first, second = ({word.unit for word in name_words(finding.term)} for finding in (a, b))
    if second and second < first:
        return True
    position = terminology.find_id(a.id)
    return position is not None and terminology.find_id(b.id) in terminology.ancestors(position)


def reviewed_examples(teacher: Detector, rows: Sequence[Correction]) -> list[SlotExample]:
    """Return each reviewed sentence with its verdicts. For its other terms the teacher has to speak."""
    by_sentence = defaultdict(list)
    for row in rows:
        by_sentence[row.sentence or row.evidence].append(row)
    examples = []
    for lesson, judged in zip(lessons_of(teacher, list(by_sentence)), by_sentence.values(), strict=True):
        labels = {term: 1.0 for term, score in lesson.labels.items() if score >= teacher.thresholds.answer}
        for right, wrong in (row.terms(teacher.terminology) for row in judged):
            if wrong is not None:
                labels.pop(wrong, None)
            if right is not None:
                labels[right] = 1.0
        examples.append(replace(lesson, labels=labels))
    return examples
