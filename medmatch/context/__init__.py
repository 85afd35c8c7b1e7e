"""Says of each mention whether it is really there, whose it is, and when."""

from medmatch.context.grouping import representative
from medmatch.context.model import Context
from medmatch.context.qualifier import Qualifier, is_a_cue

__all__ = ["Context", "Qualifier", "is_a_cue", "representative"]
