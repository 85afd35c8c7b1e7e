"""Searching the terminology, and changing it."""

from fastapi import APIRouter

from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.page.bodies import Chosen, Pasted, Query
from medmatch.page.choices import Choice
from medmatch.page.pasted import pasted_terms
from medmatch.page.routes.plumbing import Bench, Upload, answered
from medmatch.text.inputs import LONGEST_PHRASE

router = APIRouter(prefix="/terms")


@router.post("/search")
@answered
def search(bench: Bench, body: Query) -> Record:
    """Names come at once. Meanings are asked for apart, since they may have to wait for an index."""
    desk, query = bench.desk_for(body.terminology), body.query[:LONGEST_PHRASE]
    if not body.by_meaning:
        return {"terms": desk.search(body.task).by_name(query, body.limit)}
    found = desk.search("link").by_meaning(query, desk.plain("link"))
    return {"terms": [one for one in found if desk.terms_for(body.task).find_id(one["id"]) is not None]}


@router.post("/choose")
@answered
def choose(bench: Bench, body: Chosen) -> Record:
    if body.key not in bench.choices:
        raise InputError("That terminology is no longer on offer. Choose another.")
    bench.use(bench.choices[body.key])
    return {}


@router.post("/paste")
@answered
def paste(bench: Bench, body: Pasted) -> Record:
    bench.use(Choice.of_list(pasted_terms(body.text, bench.new_file("The pasted list.tsv"))))
    return {}


@router.post("/upload")
@answered
def upload(bench: Bench, path: Upload) -> Record:
    bench.use(Choice.of_upload(path))
    return {}
