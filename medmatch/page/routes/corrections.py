"""Giving, listing, removing and undoing corrections, and taking them out and in as a sheet."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Response

from medmatch.errors import InputError
from medmatch.files.records import Record
from medmatch.files.writing import write_records
from medmatch.jobs.shapes.findings import Findings
from medmatch.page.bodies import AtDesk, Removal, Undoing, Verdict
from medmatch.page.judging import judge
from medmatch.page.ledger import Change, key_of
from medmatch.page.routes.plumbing import Bench, Upload, answered

COLUMNS = ("sentence", "evidence", "term", "id", "verdict", "correct_id", "correct_term", "correct_status")
SELDOM = ("terminology", "evidence_number")  # columns that a sheet has only if it needs them

router = APIRouter(prefix="/corrections")


def _made(change: Change) -> Record:
    """A change of nothing has no id, as there is nothing to undo."""
    return {"change": change.id if change.added or change.removed else None, "label": change.label}


@router.post("/judge")
@answered
def give(bench: Bench, body: Verdict) -> Record:
    return _made(judge(bench.desk_for(body.terminology), body))


@router.post("/list")
@answered
def listed(bench: Bench, body: AtDesk) -> Record:
    desk = bench.desk_for(body.terminology)
    ledger, reasons = desk.ledger, desk.ineffective()
    rows = [
        desk.record_of(row)
        | {"key": key_of(row), "ineffective": reasons.get(row), "is_given": row in ledger.given}
        for row in ledger.rows
    ]
    last = [{"change": change.id, "label": change.label} for change in ledger.history[-1:]]
    return {"rows": rows, "last": last[0] if last else None}


@router.post("/remove")
@answered
def remove(bench: Bench, body: Removal) -> Record:
    """Even "all" names its rows, so that it spares what another tab has added meanwhile."""
    desk, keys = bench.desk_for(body.terminology), set(body.keys)
    named = [row for row in desk.ledger.rows if key_of(row) in keys]
    if not named:
        raise InputError("That correction was changed or removed already.")
    what = f"the correction of “{named[0].evidence}”" if len(named) == 1 else f"{len(named):,} corrections"
    change = desk.change(f"Removed {what}", lambda rows: [row for row in rows if key_of(row) not in keys])
    return _made(change)


@router.post("/undo")
@answered
def undo(bench: Bench, body: Undoing) -> Record:
    return {"label": bench.desk_for(body.terminology).undo(body.change).label}


@router.post("/upload")
@answered
def upload(bench: Bench, path: Upload, terminology: Annotated[str, Header()]) -> Record:
    desk = bench.desk_for(unquote(terminology))
    try:
        change = desk.take_sheet(path)
    finally:
        path.unlink()
    return _made(change) | {"ineffective": len(desk.ineffective().keys() & change.added)}


@router.post("/download")
@answered
def download(bench: Bench, body: AtDesk) -> Response:
    desk, path = bench.desk_for(body.terminology), bench.new_file("corrections.xlsx")
    records = list(map(desk.record_of, desk.ledger.rows))
    columns = [*COLUMNS, *(name for name in SELDOM if any(record[name] for record in records))]
    ordered = [{name: record[name] for name in columns} for record in records]
    write_records(path, lambda: ordered, columns, look=Findings.look)
    content = path.read_bytes()
    path.unlink()
    return Response(content, media_type="application/octet-stream")
