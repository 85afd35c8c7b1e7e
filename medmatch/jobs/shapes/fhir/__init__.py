"""`--shape fhir`: FHIR R4. `shape.py` chooses the resources, and each has a file that writes it."""

from medmatch.jobs.shapes.fhir.shape import Fhir

__all__ = ["Fhir"]
