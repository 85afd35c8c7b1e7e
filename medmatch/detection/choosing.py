"""Puts together the scorer that a detector's arguments ask for."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medmatch import ready_slots
from medmatch.calibration import Calibration
from medmatch.details.kinds import Kinds
from medmatch.details.model import Kind
from medmatch.errors import InputError
from medmatch.languages import prevailing
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.names import Origin
from medmatch.lexicon.store import open_lexicon
from medmatch.models.bundle import Bundle
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BLEND, EMBEDDERS, TEACHER, TEACHER_DECIDES, TEACHER_KEEPS_SURE
from medmatch.models.linker_folder import LinkerFiles
from medmatch.models.ready import is_ready
from medmatch.proposing.homonyms import cue
from medmatch.proposing.proposal import Proposal, Scorer
from medmatch.proposing.verbatim import VerbatimFinder
from medmatch.proposing.words import Aligner
from medmatch.resolving import without_overlaps
from medmatch.retrieval.retriever import Retriever
from medmatch.scoring.encoder import EncoderScorer
from medmatch.scoring.texts import TextScorer
from medmatch.scoring.verbatim import as_diagnosed, is_a_prescription, outside, unclaimed
from medmatch.scoring.verifier import shipped_verifier
from medmatch.terminology import Term, Terminology, TerminologyFile, terminology_source
from medmatch.terminology.clinical import MEDICINE
from medmatch.text.document import Document
from medmatch.vectors.table import TermVectors, shipped_vectors

logger = logging.getLogger(__name__)

LARGEST_READ_WHOLE = 500  # terms, by a TSPMN, whose time grows with their number
LARGEST_SHORT_LIST = 1000  # terms: a larger terminology has enough names for an encoder
SHORTLIST = 32

Model = str | Path | None


class Scoring:
    """The stages from proposing to resolving, for some of `Detector`'s arguments.

    Attributes:
        source: The terminology as it was given. Its digest is the one that its indexes are cached under.
        default: The scorer that needs no labels.
        scorer: That, with any encoder or TSPMN.
        tspmn: The TSPMN that decides alone, if any. One that is blended with the verifier does not.
    """

    def __init__(
        self,
        model: Model,
        terms: Any,
        shortlist: int | None,
        retriever: Model,
        device: str | None,
        **adapted: Any,
    ) -> None:
        bundle = Bundle.of(model)
        model, retriever = bundle.model_for("tspmn", *EMBEDDERS), retriever or bundle.retriever
        terms = bundle.terminology if terms is None else terms
        self.calibration = shipped_verifier().calibrations["detection"]
        self.tspmn = _tspmn(model)
        if self.tspmn and terms is None:
            terms = _vocabulary_of(self.tspmn)
        encoder = self._open_default(retriever if self.tspmn else model or retriever, terms, adapted)
        if self.tspmn and self.tspmn.config.get(TEACHER) == TEACHER_DECIDES:
            logger.warning(
                "%s did worse than its teacher, so the teacher answers in its place. If it was taught with "
                "--corrections, pass them here too.",
                self.tspmn.name,
            )
            self.tspmn = None
        blended = None
        if self.tspmn and self.tspmn.config.get(BLEND) and shortlist is None:
            blended, self.tspmn = self.tspmn, None
        is_short = shortlist == 0 or len(self.terminology) <= (shortlist or LARGEST_READ_WHOLE)
        self.scorer: Scorer = self.default
        if encoder and not (self.tspmn and is_short):
            found = retriever_of(self.source, self.default.lexicon, encoder, device)
            self.scorer = EncoderScorer(self.default, found.with_mentions(self._mentions))
        if self.tspmn:
            self._open_tspmn(self.tspmn, 0 if is_short else shortlist or SHORTLIST, device)
        elif blended:
            self._open_blended(blended, device)

    def __call__(
        self, documents: Sequence[Document], threshold: float, scorer: Scorer | None = None
    ) -> list[list[Proposal]]:
        """Return each document's mentions. Which of two that overlap stays is the same at any threshold.

        Args:
            scorer: One to use in place of its own.
        """
        least = threshold if self.tspmn else min(threshold, self.calibration.threshold)
        kept = map(self._resolved, documents, (scorer or self.scorer)(documents, least))
        return [[one for one in proposals if self.tspmn or one.score >= threshold] for proposals in kept]

    def _resolved(self, document: Document, proposals: list[Proposal]) -> list[Proposal]:
        """A verbatim term is found by its names alone, whatever the scorer makes of it."""
        usual, named = self.calibration.threshold, self.verbatim(document)
        if self.verbatim.terms:
            proposals = [one for one in proposals if one.term not in self.verbatim.terms]
            proposals = outside(named, proposals, document, self.terminology)
        if not self.tspmn:
            proposals = [
                as_diagnosed(one, self.terminology)
                for one in proposals
                if not (is_a_prescription(one, document) and self.kinds(one.term) is Kind.CONDITION)
            ]
            kept = without_overlaps(proposals, usual)
            medicines = without_overlaps(self._medicines_within(kept, proposals, document), usual)
            proposals = list(dict.fromkeys(kept + medicines))
        sure = [one for one in proposals if one.score >= usual]
        return proposals + unclaimed(named, sure, document, self.terminology)

    def _medicines_within(
        self, kept: list[Proposal], every: list[Proposal], document: Document
    ) -> list[Proposal]:
        """Return those that a finding displaced, as "drug allergy" does in "allergic to penicillin"."""
        beside = cue(document.language, MEDICINE, "beside")
        holders = [one for one in kept if beside.search(one.name) and self.kinds(one.term) is Kind.CONDITION]
        held = {(one.span.turn, piece) for one in holders for piece in one.span.pieces}
        within = (one for one in every if (one.span.turn, one.span.pieces[0]) in held)
        named = (one for one in within if document.words_at(one.span).lower() == one.name.lower())
        return [one for one in named if self.kinds(one.term) is Kind.MEDICINE]

    def _open_default(self, model: Model, terms: Any, adapted: dict[str, Any]) -> Model:
        """Return the model if it is a sentence encoder or a trained linker, which reads beside the default.

        A trained linker's mentions count as further names. They are patients' words, so none is cached.
        """
        checkpoint = None if model is None else Checkpoint.open(model)
        files = LinkerFiles.read(checkpoint.folder) if checkpoint else LinkerFiles()
        self.source = terminology_source((files.terminology or "hpo") if terms is None else terms, **adapted)
        lexicon = open_lexicon(self.source)
        self.terminology = terminology = lexicon.terminology
        self.verbatim, self.kinds = VerbatimFinder(lexicon), Kinds(terminology)
        self._mentions = files.mentions_of(terminology) if files.mentions else {}
        if self._mentions:
            names = (Term(terminology[term].id, phrase) for phrase, term in self._mentions)
            lexicon = Lexicon.build(Terminology([*terminology, *names], terminology.system))
        is_table = checkpoint is not None and checkpoint.kind == "vectors"
        vectors = TermVectors.read(model) if model and is_table else shipped_vectors()
        digest = None if self._mentions else self.source.digest
        self.default = TextScorer(Aligner(lexicon), vectors, shipped_verifier(), digest)
        return None if is_table else model

    def _open_tspmn(self, checkpoint: Checkpoint, shortlist: int, device: str | None) -> None:
        from medmatch.models.pipelines import slot_filling  # the other scorers need no PyTorch
        from medmatch.scoring.tspmn import TSPMNScorer

        pipeline = slot_filling(checkpoint.name, device, has_context_head=False)
        default = self.default.aligner, self.scorer, self.calibration.threshold
        self.calibration = Calibration.from_dict(pipeline.model.config.calibration)
        defers_from = None if self.calibration.precisions else self.calibration.threshold
        keeps_sure = checkpoint.config.get(TEACHER) == TEACHER_KEEPS_SURE
        self.scorer = TSPMNScorer(pipeline, self.terminology, *default, shortlist, defers_from, keeps_sure)

    def _open_blended(self, checkpoint: Checkpoint, device: str | None) -> None:
        from medmatch.scoring.blended import BlendedScorer, kind_of, reading_pipeline  # which need PyTorch

        blend = checkpoint.config[BLEND]
        if not any(
            kind_of(term, self.terminology) in blend["weights"] for term in range(len(self.terminology))
        ):
            logger.warning(
                "The ready TSPMN adds nothing to a list of names alone, so it is not asked. Give the terms a "
                "`description` column, or pass --shortlist 0 to have it decide alone."
            )
            return
        self.calibration = Calibration.from_dict(blend["calibration"])
        pipeline = reading_pipeline(checkpoint, device)
        self.scorer = BlendedScorer(pipeline, self.terminology, self.scorer, blend["weights"])


def _vocabulary_of(tspmn: Checkpoint) -> Terminology | None:
    """The ready model has none, and serves the default terminology."""
    if tspmn.config.get("terms"):
        return Terminology.of_distinct(map(Term.from_dict, tspmn.config["terms"]))
    if not tspmn.config.get(BLEND):
        raise InputError(f"{tspmn.name} has no vocabulary of its own. Pass --terms.")
    return None


def _tspmn(model: Model) -> Checkpoint | None:
    """A DA-BiMPM is refused by name here."""
    if is_ready(model):
        return ready_slots.cached_checkpoint()
    is_trained = model is not None and Checkpoint.open(model).kind in ("tspmn", "dabimpm")
    return Checkpoint.open(model, "tspmn") if model and is_trained else None


def retriever_of(
    source: Terminology | TerminologyFile, lexicon: Lexicon, encoder: Model, device: str | None = None
) -> Retriever:
    """Return a retriever, which for a short list also knows the built-in wordings in the list's language."""
    wordings = {}
    if len(lexicon.terminology) <= LARGEST_SHORT_LIST:
        language = prevailing(lexicon.terminology)
        for text, term, origin in zip(lexicon.texts, lexicon.terms.tolist(), lexicon.origins, strict=True):
            if Origin.SYNONYM < origin < Origin.UNLISTED and prevailing([text]) is language:
                wordings[text, term] = 1
    return Retriever(source, encoder, wordings, device)
