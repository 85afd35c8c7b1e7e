"""The page's application: its files, and its API behind the token and the service's limits."""

from __future__ import annotations

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.staticfiles import StaticFiles

from medmatch.page.access import guards
from medmatch.page.routes import corrections, spreadsheets, terms, texts
from medmatch.page.routes.plumbing import LARGEST_UPLOAD
from medmatch.page.workbench import Workbench
from medmatch.service.gate import Gate
from medmatch.service.limits import Limits
from medmatch.service.refusals import refuse_bad_input

STATIC = Path(__file__).with_name("static")
# A variable in the environment could have FastAPI export the token's address and errors' messages.
NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def make_app(bench: Workbench, token: str, port: int) -> FastAPI:
    """Every route of the API is a POST, which no browser caches and the service's gate guards."""
    gate = Middleware(Gate, limits=Limits(bytes=LARGEST_UPLOAD), token=None)
    app = FastAPI(openapi_url=None, middleware=[*guards(token, port), gate], telemetry=NO_TELEMETRY)
    app.state.bench = bench
    refuse_bad_input(app)
    for module in (texts, corrections, terms, spreadsheets):
        app.include_router(module.router, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say that it is plain text
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
