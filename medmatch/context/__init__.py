"""The stage that qualifies: whether each mention is really there, whose it is, and when."""

from medmatch.context.grouping import representative
from medmatch.context.model import Context
from medmatch.context.qualifying import qualify

__all__ = ["Context", "qualify", "representative"]
