"""What a request has to pass before it is read: the token, the limits on size and on waiting."""

from __future__ import annotations

import asyncio
import hmac
import logging
import traceback
from dataclasses import dataclass
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from medmatch.service.limits import Limits

logger = logging.getLogger(__name__)

SECONDS_TO_SEND = 30  # a slow client holds one of the places of those that wait
FAILED = "medmatch failed. Its log says where."


def log_failure(error: Exception) -> None:
    """An error's message may quote a text, so only its kind and its lines are logged."""
    logger.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)


@dataclass
class Gate:
    """ASGI middleware for the requests that bring text. `/health` and the OpenAPI page are open to all."""

    app: ASGIApp
    limits: Limits
    token: str | None
    waiting: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        self.waiting += 1
        try:
            self._check(Headers(scope=scope))
            await self.app(scope, self._limited(receive), send)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, send)
        except Exception as error:
            log_failure(error)
            await JSONResponse({"detail": FAILED}, 500)(scope, receive, send)
        finally:
            self.waiting -= 1

    def _check(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and hmac.compare_digest(
            given.encode("latin-1"), (self.token or "").encode()
        )
        if self.token and not is_right:
            detail = "Send the token in the header Authorization, as Bearer TOKEN."
            raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(headers.get("content-length", 0)))
        if self.waiting > self.limits.waiting:
            detail = f"{self.limits.waiting} requests are waiting already. Try again."
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})

    def _check_size(self, size: int) -> None:
        if size > self.limits.bytes:
            detail = f"A request may have {self.limits.bytes:,} bytes. Send fewer texts at a time."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)

    def _limited(self, receive: Receive) -> Receive:
        """Limit the time and the size of the body as it comes, since it may have no stated length."""
        deadline, size = asyncio.get_running_loop().time() + SECONDS_TO_SEND, 0

        async def limited() -> Message:
            nonlocal size
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                detail = f"Send the body within {SECONDS_TO_SEND} seconds."
                raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, detail) from None
            size += len(message.get("body", b""))
            self._check_size(size)
            return message

        return limited
