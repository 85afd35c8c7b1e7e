"""A spaCy component: `nlp.add_pipe("medmatch")`. Every pipeline imports this file, so it is light."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

if TYPE_CHECKING:
    from medmatch.detection.detector import Detector

NAME = "medmatch"
OF_FINDING = ("id", "term", "slot", "system", "terminology")


def _key(span: Span) -> Any:
    """spaCy's own key would be the same for two terms in one place, as in "N/V"."""
    return NAME, span.start_char, span.end_char, span.kb_id_, *filter(None, [span.id_])


Span.set_extension(NAME, getter=lambda span: span.doc.user_data.get(_key(span)), force=True)


@Language.factory(NAME, default_config={"terms": None, "model": None, "spans_key": NAME, "options": {}})
def make_component(
    nlp: Language, name: str, terms: Any, model: Any, spans_key: str, options: dict
) -> Component:
    """`options` are any other arguments of `Detector`."""
    from medmatch.detection.detector import Detector

    return Component(Detector(model, terms, **options), spans_key)


class Component:
    """Puts each mention in `doc.spans`, with its term as the label and its code as `kb_id_`.

    `span._.medmatch` has the mention's fields, such as `status`, `subject`, `time`, `score` and
    `attributes`, and its `system`. Among several terminologies, `span.id_` names its own.
    """

    def __init__(self, detector: Detector, spans_key: str = NAME) -> None:
        self.detector = detector
        self.spans_key = spans_key

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated([doc])[0]

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:  # as spaCy's own
        for batch in minibatch(docs, batch_size):
            yield from self._annotated(batch)

    def _annotated(self, docs: Sequence[Doc]) -> Sequence[Doc]:
        for doc, findings in zip(docs, self.detector.detect([doc.text for doc in docs]), strict=True):
            spans = []
            for finding in findings:
                for mention in finding.mentions:
                    span = doc.char_span(
                        mention.start, mention.end, finding.term, finding.id, alignment_mode="expand"
                    )
                    if span is None:  # a model's evidence in an empty text
                        continue
                    span.id_ = finding.terminology or ""
                    fields = {name: getattr(finding, name) for name in OF_FINDING} | mention.to_dict()
                    doc.user_data[_key(span)] = fields
                    spans.append(span)
            doc.spans[self.spans_key] = sorted(spans)
        return docs
