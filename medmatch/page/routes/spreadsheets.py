"""Uploading a file of texts, coding it, and downloading the result."""

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from medmatch.files.records import Record
from medmatch.page.bodies import Coding, Download, OfSpreadsheet
from medmatch.page.columns import layout_of
from medmatch.page.routes.plumbing import Bench, Upload, answered
from medmatch.page.spreadsheet import Spreadsheet

router = APIRouter(prefix="/spreadsheet")


def _layout(spreadsheet: Spreadsheet, sheet: str | None) -> Record:
    return {"key": spreadsheet.key, "name": spreadsheet.path.name} | layout_of(spreadsheet.path, sheet)


def _runs(spreadsheet: Spreadsheet) -> Record:
    return {goal: run.shown() for goal, run in spreadsheet.runs.items()}


@router.post("/upload")
@answered
def upload(bench: Bench, path: Upload) -> Record:
    spreadsheet = Spreadsheet(path)
    shown = _layout(spreadsheet, None)
    bench.add(spreadsheet)
    return shown


@router.post("/layout")
@answered
def layout(bench: Bench, body: OfSpreadsheet) -> Record:
    return _layout(bench.spreadsheet(body.key), body.sheet)


@router.post("/start")
@answered
def start(bench: Bench, body: Coding) -> Record:
    spreadsheet = bench.spreadsheet(body.key)
    output = bench.new_file(f"{spreadsheet.path.stem}-coded.xlsx")
    spreadsheet.start(bench.desk_for(body.terminology), body, output)
    return _runs(spreadsheet)


@router.post("/progress")
@answered
def progress(bench: Bench, body: OfSpreadsheet) -> Record:
    return _runs(bench.spreadsheet(body.key))


@router.post("/stop")
@answered
def stop(bench: Bench, body: OfSpreadsheet) -> Record:
    bench.spreadsheet(body.key).stop()
    return {}


@router.post("/download")
@answered
def download(bench: Bench, body: Download) -> Response:
    return FileResponse(bench.spreadsheet(body.key).output(bench.desk, body.output))
