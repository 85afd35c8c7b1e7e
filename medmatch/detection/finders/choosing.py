"""Puts together the finder that a detector's arguments ask for."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from medmatch.alignment.aligner import Aligner
from medmatch.alignment.classifications import is_classification
from medmatch.alignment.coding import Coder
from medmatch.alignment.lexicon import Lexicon
from medmatch.alignment.store import open_lexicon
from medmatch.alignment.wordings import Origin
from medmatch.calibration import Calibration
from medmatch.detection.finders.billable import BillableFinder
from medmatch.detection.finders.embeddings import EmbeddingFinder
from medmatch.detection.finders.meaning import MeaningFinder
from medmatch.detection.mentions import Finder, ResolvedFinder
from medmatch.errors import InputError
from medmatch.languages import is_chinese
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import EMBEDDERS, TEACHER, TEACHER_DECIDES, TEACHER_KEEPS_SURE
from medmatch.models.linker_folder import LinkerFiles
from medmatch.retrieval.index import Mentions
from medmatch.retrieval.retriever import Retriever
from medmatch.terminology import Term, Terminology, TerminologyFile, terminology_source
from medmatch.vectors.table import TermVectors, shipped_vectors
from medmatch.verifier import shipped_verifier

logger = logging.getLogger(__name__)

LARGEST_READ_WHOLE = 500  # terms, by a TSPMN
LARGEST_SHORT_LIST = 1000  # terms: a larger terminology has enough names for an encoder
SHORTLIST = 32

Model = str | Path | None


@dataclass(frozen=True)
class Choice:
    """`digest` is the one that the terminology's indexes are cached under."""

    finder: Finder
    terminology: Terminology
    lexicon: Lexicon
    calibration: Calibration
    digest: str


@dataclass(frozen=True)
class Request:
    """The arguments of `Detector` that decide its finder."""

    model: Model
    terms: Any
    shortlist: int | None
    retriever: Model
    device: str | None
    abbreviations: Mapping[str, str] | None
    synonyms: Any
    under: Any


def choose_finder(request: Request) -> Choice:
    bundle = Bundle.of(request.model)
    request = replace(
        request,
        model=bundle.model_for("tspmn", *EMBEDDERS),
        terms=bundle.terminology if request.terms is None else request.terms,
        retriever=request.retriever or bundle.retriever,
    )
    if request.model is not None and Checkpoint.open(request.model).kind in ("tspmn", "dabimpm"):
        return _with_tspmn(Checkpoint.open(request.model, "tspmn"), request)
    default = Default.of("hpo", request.model or request.retriever, request)
    calibration = shipped_verifier().calibrations["detection"]
    finder: Finder = ResolvedFinder(default.with_encoder(request.device), calibration.threshold)
    if is_classification(default.terminology):
        finder = BillableFinder(finder, Coder(default.terminology), default.finder.aligner.dictionary)
    return default.choice(finder, calibration)


def _with_tspmn(checkpoint: Checkpoint, request: Request) -> Choice:
    from medmatch.detection.finders.tspmn import TSPMNFinder  # the other finders need no PyTorch
    from medmatch.models.pipelines import slot_filling

    if request.terms is None and not checkpoint.config.get("terms"):
        raise InputError(f"{checkpoint.name} has no vocabulary of its own. Pass --terms.")
    vocabulary = Terminology.of_distinct(map(Term.from_dict, checkpoint.config.get("terms") or ()))
    request = replace(request, terms=vocabulary if request.terms is None else request.terms)
    teacher = checkpoint.config.get(TEACHER)
    if teacher == TEACHER_DECIDES:
        logger.warning(
            "%s did worse than its teacher, so the teacher answers in its place. If it was taught with "
            "--corrections, pass them here too.",
            checkpoint.name,
        )
        return choose_finder(replace(request, model=None))
    default = Default.of(vocabulary, request.retriever, request)
    pipeline = slot_filling(checkpoint.name, request.device)
    calibration = Calibration.from_dict(pipeline.model.config.calibration)
    usual = shipped_verifier().calibrations["detection"].threshold
    finder = TSPMNFinder(
        pipeline, default.terminology, default.finder, usual, keeps_sure=teacher == TEACHER_KEEPS_SURE
    )
    if not calibration.precisions:
        finder = replace(finder, defers_from=calibration.threshold)
    if request.shortlist != 0 and len(default.terminology) > (request.shortlist or LARGEST_READ_WHOLE):
        proposer = default.with_encoder(request.device)
        finder = replace(finder, words=proposer, shortlist=request.shortlist or SHORTLIST)
    return default.choice(finder, calibration)


@dataclass(frozen=True)
class Default:
    """The finder that needs no labels, with any sentence encoder or trained linker that reads beside it."""

    source: Terminology | TerminologyFile
    terminology: Terminology
    finder: MeaningFinder
    encoder: Model
    mentions: Mentions

    @classmethod
    def of(cls, usual_terms: Any, model: Model, request: Request) -> Default:
        """A trained linker's mentions count as further names. They are patients' words, so none is cached."""
        checkpoint = None if model is None else Checkpoint.open(model)
        files = LinkerFiles.read(checkpoint.folder) if checkpoint else LinkerFiles()
        terms = (files.terminology or usual_terms) if request.terms is None else request.terms
        source = terminology_source(terms, request.synonyms, request.under)
        lexicon = open_lexicon(source)
        terminology = lexicon.terminology
        if mentions := files.mentions_of(terminology) if files.mentions else {}:
            names = (Term(terminology[term].id, phrase) for phrase, term in mentions)
            lexicon = Lexicon.build(Terminology([*terminology, *names], terminology.system))
        is_table = checkpoint is not None and checkpoint.kind == "vectors"
        vectors = TermVectors.read(model) if model and is_table else shipped_vectors()
        aligner = Aligner(lexicon, request.abbreviations)
        finder = MeaningFinder(aligner, vectors, shipped_verifier(), None if mentions else source.digest)
        return cls(source, terminology, finder, None if is_table else model, mentions)

    def with_encoder(self, device: str | None) -> Finder:
        if self.encoder is None:
            return self.finder
        retriever = retriever_of(self.source, self.finder.aligner.lexicon, self.encoder, device)
        return EmbeddingFinder(self.finder, retriever.with_mentions(self.mentions))

    def choice(self, finder: Finder, calibration: Calibration) -> Choice:
        return Choice(finder, self.terminology, self.finder.aligner.lexicon, calibration, self.source.digest)


def retriever_of(
    source: Terminology | TerminologyFile, lexicon: Lexicon, encoder: Model, device: str | None = None
) -> Retriever:
    """Return a retriever, which for a short list also knows the built-in wordings in the list's language."""
    wordings = {}
    if len(lexicon.terminology) <= LARGEST_SHORT_LIST:
        language = is_chinese(lexicon.terminology)
        for text, term, origin in zip(lexicon.texts, lexicon.terms.tolist(), lexicon.origins, strict=True):
            if Origin.SYNONYM < origin < Origin.UNLISTED and is_chinese([text]) == language:
                wordings[text, term] = 1
    return Retriever(source, encoder, wordings, device)
