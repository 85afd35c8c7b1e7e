"""Has a TSPMN read the paraphrases that the verifier is in doubt about, and weighs the two opinions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from medmatch.calibration import sigmoid
from medmatch.languages import ENGLISH, prevailing
from medmatch.languages.tokens import tokenize
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.int8 import quantise
from medmatch.models.pipelines import slot_filling
from medmatch.proposing.clauses import NEGATION, kinds_of
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.scoring.tspmn import is_short_form
from medmatch.terminology import Terminology
from medmatch.text.document import Document, Sentence

# Outside these scores the model changes next to no decision, so it is spared the reading.
DOUBTFUL = 0.2, 0.7
WIDEST_MARGIN = 8.0  # logits, beyond which the model is no surer


class Opinions(NamedTuple):
    """A doubtful mention's features, all in logits."""

    verifier: float
    model: float
    deficit: float  # below the model's best other term for the same words


class Doubt(NamedTuple):
    """The proposal at this place in the list of this document."""

    document: int
    place: int
    kind: str
    opinions: Opinions


def kind_of(term: int, terminology: Terminology) -> str:
    """The model is worth more or less beside the verifier by how a term is given."""
    return "coded" if terminology.system else "described" if terminology[term].description else "named"


def for_a_student(blend: Mapping[str, Any]) -> dict[str, Any]:
    """A model that was trained on a list of names knows them as well as if they had descriptions."""
    return {**blend, "weights": {"named": blend["weights"]["described"], **blend["weights"]}}


def rescored(
    proposed: list[list[Proposal]], doubts: Sequence[Doubt], weights: Mapping[str, Sequence[float]]
) -> list[list[Proposal]]:
    found = list(map(list, proposed))
    for document, place, kind, opinions in doubts:
        proposal = found[document][place]
        score = sigmoid(np.dot(weights[kind], [*opinions, 1.0]))
        found[document][place] = replace(proposal, score=round(float(score), 4))
    return found


def reading_pipeline(checkpoint: Checkpoint, device: str | None) -> Any:
    """Open a TSPMN without its heads for statuses, which the rules give, and in int8 on a CPU."""
    pipeline = slot_filling(checkpoint.folder, device, predicts_status=False, has_context_head=False)
    quantise(pipeline.model.tspmn.encoder)
    return pipeline


@dataclass(frozen=True)
class BlendedScorer:
    """Returns the mentions of `default`, the doubtful English ones with new scores. They may overlap.

    Its time depends on the text alone, however large the terminology is.

    Args:
        pipeline: A `SlotFillingPipeline`.
        weights: For each `kind_of` term, that of each of `Opinions`, and then a bias. The model is
            not asked about other kinds.
        doubtful: The least and the greatest score that the model is asked about.
    """

    pipeline: Any
    terminology: Terminology
    default: Scorer
    weights: Mapping[str, Sequence[float]]
    doubtful: tuple[float, float] = DOUBTFUL

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[Proposal]]:
        proposed = self.default(documents, min(threshold, self.doubtful[0]))
        found = rescored(proposed, self.doubts(documents, proposed), self.weights)
        return [[one for one in proposals if one.score >= threshold] for proposals in found]

    def doubts(self, documents: Sequence[Document], proposed: list[list[Proposal]]) -> list[Doubt]:
        """The model reads each sentence that has a doubtful mention, against all the terms proposed there."""
        sentences = [
            (number, sentence, places)
            for number, document in enumerate(documents)
            for sentence, places in self._by_sentence(document, proposed[number])
        ]
        asked = [[proposed[number][place] for place in places] for number, _, places in sentences]
        texts = [one.content[one.tokens[0].start : one.tokens[-1].end] for _, one, _ in sentences]
        doubts = []
        for (number, _, places), own, margins in zip(
            sentences, asked, self._margins(texts, asked), strict=True
        ):
            for place, proposal in zip(places, own, strict=True):
                if self._is_doubtful(documents[number], proposal):
                    margin = margins[proposal.term]
                    best = max(margins[other.term] for other in own if other.span.overlaps(proposal.span))
                    opinions = Opinions(logit(proposal.score), margin, best - margin)
                    doubts.append(Doubt(number, place, kind_of(proposal.term, self.terminology), opinions))
        return doubts

    def _is_doubtful(self, document: Document, proposal: Proposal) -> bool:
        """Where a text has a name's own words, the model knows no better than the verifier.

        Nor is it asked about "no temperature": it finds denied terms too, and a span hides its cues.
        """
        is_weighed = kind_of(proposal.term, self.terminology) in self.weights
        if not (is_weighed and proposal.is_paraphrase) or proposal.score >= self.doubtful[1]:
            return False
        return not any(kinds_of(word.form) & NEGATION for word in tokenize(document.words_at(proposal.span)))

    def _by_sentence(
        self, document: Document, proposals: list[Proposal]
    ) -> Iterator[tuple[Sentence, list[int]]]:
        places = defaultdict(list)
        for place, proposal in enumerate(proposals if document.language is ENGLISH else ()):
            is_readable = prevailing([self.terminology[proposal.term].term]) is ENGLISH
            if proposal.score >= self.doubtful[0] and is_readable and not is_short_form(document, proposal):
                places[document.sentence_at(proposal.span)].append(place)
        for sentence, own in places.items():
            if sentence and any(self._is_doubtful(document, proposals[place]) for place in own):
                yield sentence, own

    def _margins(self, texts: list[str], asked: list[list[Proposal]]) -> list[dict[int, float]]:
        """A term goes by its name and description, and by those of its synonyms that the text spells."""
        vocabularies: list[dict[int, dict[str, Any]]] = []
        for proposals in asked:
            vocabularies.append({})
            for proposal in proposals:
                term = self.terminology[proposal.term]
                fields: dict[str, Any] = {"term": term.term, "description": term.description, "synonyms": []}
                entry = vocabularies[-1].setdefault(proposal.term, fields)
                if proposal.name in term.synonyms and proposal.name not in entry["synonyms"]:
                    entry["synonyms"].append(proposal.name)
        scorer = self.pipeline.scorer
        scores = scorer(texts, [scorer.processor.encode_names(list(own.values())) for own in vocabularies])
        return [
            dict(zip(terms, own.margins.clip(-WIDEST_MARGIN, WIDEST_MARGIN).tolist(), strict=True))
            for terms, own in zip(vocabularies, scores, strict=True)
        ]
