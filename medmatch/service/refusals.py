"""Answers bad input with its cause. FastAPI's own answer would quote the input."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from medmatch.errors import InputError

MOST_FAULTS_NAMED = 3  # a body of a thousand bad texts gets a short answer


def refuse_bad_input(app: FastAPI) -> None:
    for error in (RequestValidationError, InputError, 400):
        app.add_exception_handler(error, _unprocessable)


async def _unprocessable(request: Request, error: Exception) -> Response:
    detail = str(error) if isinstance(error, InputError) else "The body is not JSON in UTF-8."
    if isinstance(error, RequestValidationError):
        faults = error.errors()[:MOST_FAULTS_NAMED]
        detail = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
    return JSONResponse({"detail": detail}, 422)
