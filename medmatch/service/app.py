"""The routes. Their records are those that the command line prints."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, Field
from starlette.middleware.trustedhost import TrustedHostMiddleware

from medmatch import __version__
from medmatch.errors import InputError
from medmatch.files.records import to_json
from medmatch.files.rows import Row
from medmatch.jobs.protocol import Job, record_of
from medmatch.service.batching import Batcher
from medmatch.service.gate import Gate
from medmatch.service.limits import Limits
from medmatch.service.refusals import refuse_bad_input
from medmatch.service.responses import RESPONSES, Turn, name_attributes


class Texts(BaseModel):
    texts: list[str | list[Turn]] = Field(examples=[["No fever, but I keep throwing up"]], fail_fast=True)


class PhrasesToLink(BaseModel):
    texts: list[str] = Field(examples=[["ringing in my ears"]], fail_fast=True)
    contexts: list[str] | None = Field(
        None, description="The text around each, which may define short forms", examples=[None]
    )


class Pairs(BaseModel):
    pairs: list[tuple[str, str]] = Field(
        examples=[[["heart attack", "myocardial infarction"]]], fail_fast=True
    )


def make_app(
    jobs: Mapping[str, Job[Any]], limits: Limits, token: str | None = None, hosts: Sequence[str] = ("*",)
) -> FastAPI:
    """
    Args:
        jobs: Any of `detect`, `link` and `match`.
        hosts: The names under which it may be called.
    """
    # This subclass serves the OpenAPI page's scripts itself, where FastAPI's would come from a CDN.
    app = FastAPIOffline(title="medmatch", version=__version__, redoc_url=None)
    app.add_middleware(Gate, limits=limits, token=token)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    refuse_bad_input(app)
    thread = ThreadPoolExecutor(1)
    batchers = {name: Batcher(job, thread) for name, job in jobs.items()}

    async def answer(name: str, field: str, rows: Sequence[dict[str, Any]]) -> Response:
        if len(rows) > limits.texts:
            raise HTTPException(413, f"A request may have {limits.texts:,} {field}. Send fewer at a time.")
        job = type(jobs[name])
        checked = [Row(f"{field}[{n}]", row, {role: role for role in row}) for n, row in enumerate(rows)]
        results = await batchers[name]([job.read(row) for row in checked])
        records = [record_of(job, *pair) for pair in zip(checked, results, strict=True)]
        return Response(to_json({"results": records}), media_type="application/json")

    async def detect(body: Texts) -> Response:
        """Find the terms that texts or dialogues express."""
        return await answer("detect", "texts", [{"text": text} for text in body.model_dump()["texts"]])

    async def link(body: PhrasesToLink) -> Response:
        """Link phrases to codes."""
        rows = [{"text": text} for text in body.texts]
        if body.contexts is not None:
            if len(body.contexts) != len(rows):
                raise InputError(
                    f"Expected a context for each of {len(rows)} texts, got {len(body.contexts)}."
                )
            rows = [row | {"context": context} for row, context in zip(rows, body.contexts, strict=True)]
        return await answer("link", "texts", rows)

    async def match(body: Pairs) -> Response:
        """Say whether the two phrases of each pair mean the same."""
        return await answer("match", "pairs", [{"text": a, "text_pair": b} for a, b in body.pairs])

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the models are loaded, also while they are busy."""
        return {"status": "ok", "version": __version__, "jobs": list(jobs)}

    shown_token = [Depends(HTTPBearer(auto_error=False))] if token else []  # the gate checks it
    for route in (detect, link, match):
        if route.__name__ in jobs:
            model = RESPONSES[route.__name__]
            app.post(f"/{route.__name__}", response_model=model, dependencies=shown_token)(route)
    name_attributes(app.openapi())
    return app
