"""The state that the tabs share, and the three jobs on what is typed."""

from fastapi import APIRouter

from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.page.bodies import Pair, Reading
from medmatch.page.cards import Cards
from medmatch.page.routes.plumbing import LARGEST_UPLOAD, Bench, answered
from medmatch.text.inputs import check_phrase

router = APIRouter()


@router.post("/state")
@answered
def state(bench: Bench) -> Record:
    return bench.state() | {"largest_upload": LARGEST_UPLOAD}


@router.post("/read")
@answered
def read(bench: Bench, body: Reading) -> Record:
    if body.task == "link":
        check_phrase(str(body.checked), "Link")
    return Cards(bench.desk_for(body.terminology), body).shown()


@router.post("/match")
@answered
def match(bench: Bench, body: Pair) -> Record:
    if not (body.text.strip() and body.text_pair.strip()):
        raise InputError("Fill in both phrases.")
    return bench.matcher.match([(body.text, body.text_pair)])[0].to_dict()
