"""Gives a test's mention its `result` and `flag`, and the finding that it gave its cue."""

from __future__ import annotations

from dataclasses import dataclass, replace

from medmatch.details.model import Kind, Qualified
from medmatch.details.values.acceptance import scale_of
from medmatch.details.values.model import TITER, Flag, Measurement, Value, covering
from medmatch.details.values.scales import DEGREES
from medmatch.text.document import Document, Quote, Span


@dataclass
class Outcome:
    """What became of a measurement.

    Args:
        flag: The one to report.
        tests, findings: The places of the mentions of its test, and of its finding.
        added: The place of the finding's mention, if no scorer had found one.
    """

    measurement: Measurement
    flag: Flag | None
    tests: list[Span]
    findings: list[Span]
    added: Span | None = None


def give_results(outcomes: list[Outcome], document: Document, mentions: list[Qualified]) -> None:
    """What may happen, as in "if your temperature is 39", is no result and gives no finding."""
    places = {span: one for one in outcomes for span in (*one.tests, *one.findings)}
    unfounded = set()
    for mention in mentions if outcomes else ():
        if (outcome := places.get(mention.span)) is None:
            continue
        if mention.context.time == "hypothetical":
            is_a_number = outcome.measurement.flag is None and mention.span == outcome.added
            if is_a_number and mention.proposal.score < 1:  # unless a reviewer asked for it
                unfounded.add(mention)
            continue
        _affirm(mention, outcome.measurement)
        if mention.span in outcome.tests:
            _give_result(mention, outcome)
        if mention.span in outcome.findings and mention.context.cue is None:
            stated, centile = outcome.measurement.stated or mention.span, outcome.measurement.centile
            shown = covering(stated, centile.span if centile else stated)
            cue = Quote.of(document.contents[shown.turn], shown.turn, shown.start, shown.end)
            mention.context = replace(mention.context, cue=cue)
    if unfounded:
        mentions[:] = [one for one in mentions if one not in unfounded]


def _affirm(mention: Qualified, measurement: Measurement) -> None:
    """A test that has a result was done, though "no pain, HR 130" and "troponin negative" have a denial."""
    analyte = measurement.analyte
    may_be_denied = analyte.is_finding or measurement.follows_denial or mention.proposal.status
    sentence = mention.document.sentence_at(mention.span)
    is_asked = mention.context.status == "uncertain" and sentence and sentence.tokens[-1].form == "?"
    is_the_test = mention.kind is Kind.TEST or (mention.kind is None and analyte.examination is not None)
    is_the_test &= mention.span.end <= measurement.span.end and measurement.span.start <= mention.span.start
    if (measurement.value or measurement.centile or is_the_test) and not (may_be_denied or is_asked):
        mention.context = mention.context.with_status("present")


def _give_result(mention: Qualified, outcome: Outcome) -> None:
    measurement, flag = outcome.measurement, outcome.flag
    if measurement.follows_denial and mention.context.status == "absent":
        return
    if value := measurement.value or measurement.centile:
        span, value = value.span, _plain(value, measurement)
        unit = None if value.unit == TITER else value.unit
        mention.give("result", span.start, span.end, value.reported, unit, span.turn)
    elif word := measurement.outcome:
        mention.give("result", word.span.start, word.span.end, word.word, turn=word.span.turn)
    if flag and not measurement.is_denied:
        mention.give("flag", flag.span.start, flag.span.end, flag.word, turn=flag.span.turn)


def _plain(value: Value, measurement: Measurement) -> Value:
    """Return 14 for a score of "14/15", °C or °F for "degrees", and a rate for "beats"."""
    scale = scale_of(measurement)
    if value.unit in ("time", "beat", "breath"):
        return value._replace(unit=f"{value.unit}/minute")
    if scale and value.unit in (DEGREES, "K"):
        return value._replace(unit=scale.units_of(value)[0])
    return value._replace(over=None) if scale and scale.out_of else value
