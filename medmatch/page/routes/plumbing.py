"""What the routes share: the workbench, uploads, and answers that carry their warnings."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends, Header, Request, Response

from medmatch.files.records import to_json
from medmatch.page.messages import explained
from medmatch.page.workbench import Workbench

LARGEST_UPLOAD = 200_000_000  # bytes. A spreadsheet's rows and results are held in memory
LONGEST_FILE_NAME = 60  # characters, which fit in a file system's 255 bytes with any ending of ours


async def _bench(request: Request) -> Workbench:
    return request.app.state.bench


Bench = Annotated[Workbench, Depends(_bench)]


async def _upload(request: Request, bench: Bench, file_name: Annotated[str, Header()]) -> Path:
    """The body is the file. Its name comes in a header, since it may be a patient's."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", unquote(file_name))[-LONGEST_FILE_NAME:].strip(". ")
    path = bench.new_file(name or "upload")
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return path


Upload = Annotated[Path, Depends(_upload)]


def answered(route: Callable[..., Any]) -> Callable[..., Response]:
    """Send a route's record with the warnings that it logged, and its refusals in the page's words."""

    @functools.wraps(route)
    def answer(bench: Workbench, **given: Any) -> Response:
        with explained(bench.uploads) as warnings:
            result = route(bench, **given)
        if isinstance(result, Response):
            return result
        return Response(to_json(result | {"warnings": warnings}), media_type="application/json")

    return answer
