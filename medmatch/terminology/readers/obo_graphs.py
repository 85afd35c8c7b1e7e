"""Ontologies in OBO Graphs JSON."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from dataset_scripts.terminologies import former_ids
from medmatch.terminology.model import Term, Terminology
from medmatch.terminology.readers.obo import OBO_LIBRARY, ontology_of

logger = logging.getLogger(__name__)

Json = Mapping[str, Any]
REPLACED_BY = "IAO_0100001"


def recognises(document: Json) -> bool:
    graphs = document.get("graphs")
    return isinstance(graphs, list) and all(
        isinstance(graph, dict) and "term" not in graph for graph in graphs
    )


def read(document: Json, name: str) -> Terminology:
    nodes = []
    parents = defaultdict(list)
    for graph in document["graphs"]:
        nodes += [node for node in graph.get("nodes", ()) if node.get("type", "CLASS") == "CLASS"]
        for edge in graph.get("edges", ()):
            if edge["pred"] == "is_a":
                parents[_short(edge["sub"])].append(_short(edge["obj"]))
    current = [node for node in nodes if not node.get("meta", {}).get("deprecated")]
    named = {_short(node["id"]): node for node in current if _names(node)}
    if unnamed := {_short(node["id"]) for node in current} - set(named):
        logger.info("%s: classes without a name are passed over: %d.", name, len(unnamed))
    former = former_ids(_successors(nodes), named)
    terms = []
    for id, node in named.items():
        label, *synonyms = _names(node)
        slot = next(iter(_values(node, "hasOBONamespace")), None)
        above = tuple(parent for parent in parents[id] if parent in named)
        terms.append(Term(id, label, slot, tuple(synonyms), above, tuple(former.get(id, ()))))
    first: Json = next(iter(document["graphs"]), {})
    return ontology_of(terms, first.get("id"), first.get("meta", {}).get("version"))


def _short(iri: str) -> str:
    """
    >>> _short("http://purl.obolibrary.org/obo/HP_0002013")
    'HP:0002013'
    """
    return re.sub(rf"^{re.escape(OBO_LIBRARY)}(\w+)_([^\W_]+)$", r"\1:\2", iri)


def _names(node: Json) -> list[str]:
    """Broad synonyms name something wider than the term, and are left out."""
    names = [node.get("lbl")]
    for synonym in node.get("meta", {}).get("synonyms", ()):
        is_obsolete = synonym.get("synonymType", "").endswith("obsolete_synonym")
        if synonym.get("pred") != "hasBroadSynonym" and not is_obsolete:
            names.append(synonym.get("val"))
    return [name for name in names if name]


def _values(node: Json, predicate: str) -> list[str]:
    properties = node.get("meta", {}).get("basicPropertyValues", ())
    return [entry["val"] for entry in properties if entry["pred"].endswith(predicate)]


def _successors(nodes: list[Json]) -> dict[str, str]:
    successors = {}
    for node in nodes:
        for retired in _values(node, "hasAlternativeId"):
            successors[_short(retired)] = _short(node["id"])
        for current in _values(node, REPLACED_BY):
            successors.setdefault(_short(node["id"]), _short(current))
    return successors
