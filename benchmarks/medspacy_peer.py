"""medspaCy's verdict on each NegEx row, from JSON to JSON. It runs apart, as it needs an older NumPy."""

from __future__ import annotations

import json
import sys
from typing import Any

import medspacy
from spacy.tokens import Span


def context_of(nlp: Any, row: dict[str, Any]) -> dict[str, str]:
    doc, mention = nlp.make_doc(row["text"]), row["mentions"][0]
    for token in doc:
        token.is_sent_start = token.i == 0
    span = doc.char_span(mention["start"], mention["end"], alignment_mode="expand")
    doc.ents = [Span(doc, span.start, span.end, "concept")]
    found = nlp(doc).ents[0]._
    time = "hypothetical" if found.is_hypothetical else "past" if found.is_historical else "current"
    return {"status": "absent" if found.is_negated else "present", "time": time}


if __name__ == "__main__":
    pipeline = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_context"])
    json.dump([context_of(pipeline, row) for row in json.load(sys.stdin)], sys.stdout)
