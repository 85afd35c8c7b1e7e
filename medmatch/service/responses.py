"""The service's answers, as its OpenAPI schema describes them."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, create_model

from medmatch.results import ATTRIBUTES, Finding, Link, Match


class Turn(BaseModel):
    role: str
    content: str


class Detected(BaseModel):
    text: str | list[Turn]
    terms: list[Finding]


@dataclass(frozen=True, kw_only=True)
class Linked(Link):
    """A phrase with its link."""

    text: str
    context: str | None = None


@dataclass(frozen=True, kw_only=True)
class Matched(Match):
    """Two phrases, and whether they mean the same."""

    text: str
    text_pair: str


def _results(record: Any) -> type[BaseModel]:
    results = Field(description="A record for each text or pair, in order")
    return create_model(f"{record.__name__}Results", results=(list[record], results))


RESPONSES = {"detect": _results(Detected), "link": _results(Linked), "match": _results(Matched)}


def name_attributes(document: dict[str, Any]) -> None:
    """List a mention's attributes by name in an OpenAPI document, so that generated clients have them."""
    if mention := document["components"]["schemas"].get("Mention"):
        attributes = mention["properties"]["attributes"]
        one = attributes["additionalProperties"]
        attributes["properties"] = {name: one | {"description": about} for name, about in ATTRIBUTES.items()}
