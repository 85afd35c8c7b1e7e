"""Puts together the finder that a detector's arguments ask for."""

from __future__ import annotations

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
from medmatch.detection.finders.alignment import AlignmentFinder
from medmatch.detection.finders.billable import BillableFinder
from medmatch.detection.finders.embeddings import EmbeddingFinder
from medmatch.detection.mentions import Finder, ResolvedFinder
from medmatch.errors import InputError
from medmatch.languages import is_chinese
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.linker_folder import LinkerFiles
from medmatch.retrieval.retriever import Retriever
from medmatch.terminology import Term, Terminology, TerminologyFile, load_terminology, terminology_source
from medmatch.verifier import shipped_verifier

LARGEST_READ_WHOLE = 500  # terms, by a TSPMN
LARGEST_SHORT_LIST = 1000  # terms: a larger terminology has enough names to do without the encoder
SHORTLIST = 32

Model = str | Path | None


@dataclass(frozen=True)
class Choice:
    """`digest` is the one that the terminology's indexes are cached under."""

    finder: Finder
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
    default_encoder: Model = None


def choose_finder(request: Request) -> Choice:
    bundle = Bundle.of(request.model)
    request = replace(
        request,
        model=bundle.model_for("tspmn", "linker", "encoder"),
        terms=bundle.terminology if request.terms is None else request.terms,
        retriever=request.retriever or bundle.retriever,
        default_encoder=bundle.encoder,
    )
    if request.model is not None and Checkpoint.open(request.model).kind in ("tspmn", "dabimpm"):
        return _with_tspmn(Checkpoint.open(request.model, "tspmn"), request)
    encoder = request.model or request.retriever
    files = _linker_files(encoder)
    source = _source(files.terminology or "hpo", request, files)
    lexicon, verifier = open_lexicon(source), shipped_verifier()
    aligner, terminology = Aligner(lexicon, request.abbreviations), lexicon.terminology
    words = AlignmentFinder(aligner, verifier)
    finder: Finder = words
    if encoder or (len(terminology) <= LARGEST_SHORT_LIST and not is_chinese(terminology)):
        finder = EmbeddingFinder(
            words, retriever_of(source, lexicon, encoder or request.default_encoder, request.device)
        )
    finder = ResolvedFinder(finder, verifier.calibrations["detection"].threshold)
    if is_classification(terminology):
        finder = BillableFinder(finder, Coder(terminology), aligner.dictionary)
    return Choice(finder, lexicon, verifier.calibrations["detection"], source.digest)


def _with_tspmn(checkpoint: Checkpoint, request: Request) -> Choice:
    from medmatch.detection.finders.tspmn import TSPMNFinder  # the other finders need no PyTorch
    from medmatch.models.pipelines import slot_filling

    if request.terms is None and not checkpoint.config.get("terms"):
        raise InputError(f"{checkpoint.name} has no vocabulary of its own. Pass --terms.")
    vocabulary = Terminology.of_distinct(map(Term.from_dict, checkpoint.config.get("terms") or ()))
    source = _source(vocabulary, request, _linker_files(request.retriever))
    lexicon, verifier = open_lexicon(source), shipped_verifier()
    words = AlignmentFinder(Aligner(lexicon, request.abbreviations), verifier)
    pipeline = slot_filling(checkpoint.name, request.device)
    calibration = Calibration.from_dict(pipeline.model.config.calibration)
    finder = TSPMNFinder(pipeline, lexicon.terminology, words, verifier.calibrations["detection"].threshold)
    if not calibration.precisions:
        finder = replace(finder, defers_from=calibration.threshold)
    if request.shortlist != 0 and len(lexicon.terminology) > (request.shortlist or LARGEST_READ_WHOLE):
        encoder = request.retriever or request.default_encoder
        proposer = EmbeddingFinder(words, retriever_of(source, lexicon, encoder, request.device))
        finder = replace(finder, words=proposer, shortlist=request.shortlist or SHORTLIST)
    return Choice(finder, lexicon, calibration, source.digest)


def _linker_files(encoder: Model) -> LinkerFiles:
    return LinkerFiles() if encoder is None else LinkerFiles.read(Checkpoint.open(encoder).folder)


def _source(default: Any, request: Request, files: LinkerFiles) -> Terminology | TerminologyFile:
    """Return the terminology, unread if it is a file, with a trained linker's mentions as further names."""
    terms = terminology_source(
        default if request.terms is None else request.terms, request.synonyms, request.under
    )
    if not files.mentions:
        return terms
    terminology = load_terminology(terms)
    mentions = [Term(terminology[term].id, phrase) for phrase, term in files.mentions_of(terminology)]
    return Terminology([*terminology, *mentions], terminology.system, terminology.version)


def retriever_of(
    source: Terminology | TerminologyFile, lexicon: Lexicon, encoder: Model = None, device: str | None = None
) -> Retriever:
    """Return a retriever, which for a short list also knows the built-in wordings in the list's language."""
    wordings = {}
    if len(lexicon.terminology) <= LARGEST_SHORT_LIST:
        language = is_chinese(lexicon.terminology)
        for text, term, origin in zip(lexicon.texts, lexicon.terms.tolist(), lexicon.origins, strict=True):
            if Origin.SYNONYM < origin < Origin.UNLISTED and is_chinese([text]) == language:
                wordings[text, term] = 1
    return Retriever(source, encoder, wordings, device)
