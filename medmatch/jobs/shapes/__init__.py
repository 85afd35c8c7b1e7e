"""The shapes of output besides a record for each text: rows of mentions or counts, OMOP and FHIR."""

from medmatch.jobs.shapes.counts import Counts
from medmatch.jobs.shapes.fhir import Fhir
from medmatch.jobs.shapes.findings import Findings
from medmatch.jobs.shapes.note_nlp import NoteNlp
from medmatch.jobs.shapes.shape import Shape

SHAPES: dict[str, type[Shape]] = {"findings": Findings, "counts": Counts, "note-nlp": NoteNlp, "fhir": Fhir}
