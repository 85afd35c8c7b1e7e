"""Ontologies in OBO Graphs JSON."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from dataset_scripts.terminologies import Entry, current_terms
from medmatch.terminology.model import Terminology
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
    entries = [_entry(node, parents) for node in nodes]
    if unnamed := sum(not _names(node) and not node.get("meta", {}).get("deprecated") for node in nodes):
        logger.info("%s: classes without a name are passed over: %d.", name, unnamed)
    first: Json = next(iter(document["graphs"]), {})
    return ontology_of(current_terms(entries), first.get("id"), first.get("meta", {}).get("version"))


def _entry(node: Json, parents: Mapping[str, list[str]]) -> Entry:
    label, *synonyms = _names(node) or [""]
    return {
        "id": _short(node["id"]),
        "term": None if node.get("meta", {}).get("deprecated") else label,
        "slot": next(iter(_values(node, "hasOBONamespace")), None),
        "synonyms": synonyms,
        "parents": parents[_short(node["id"])],
        "alt_ids": list(map(_short, _values(node, "hasAlternativeId"))),
        "replaced_by": list(map(_short, _values(node, REPLACED_BY))),
    }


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
