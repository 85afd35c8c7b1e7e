"""What a request has to pass before it is read: the token, the limits on size and on waiting."""

from __future__ import annotations

import asyncio
import hmac
import logging
import traceback
from dataclasses import dataclass
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from medmatch.service.limits import Limits

logger = logging.getLogger(__name__)

SECONDS_TO_SEND = 30


class RefusalError(Exception):
    def __init__(self, status: HTTPStatus, detail: str, headers: dict[str, str] | None = None) -> None:
        self.response = JSONResponse({"detail": detail}, status, headers)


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
            await self.app(scope, await self._replayed(receive), send)
        except RefusalError as refusal:
            await refusal.response(scope, receive, send)
        except Exception as error:  # its message may quote a text, so only its kind and its lines are logged
            logger.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)
            await JSONResponse({"detail": "medmatch failed. Its log says where."}, 500)(scope, receive, send)
        finally:
            self.waiting -= 1

    def _check(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and hmac.compare_digest(
            given.encode("latin-1"), (self.token or "").encode()
        )
        if self.token and not is_right:
            detail = "Send the token in the header Authorization, as Bearer TOKEN."
            raise RefusalError(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(headers.get("content-length", 0)))
        if self.waiting > self.limits.waiting:
            detail = f"{self.limits.waiting} requests are waiting already. Try again."
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})

    def _check_size(self, size: int) -> None:
        if size > self.limits.bytes:
            detail = f"A request may have {self.limits.bytes:,} bytes. Send fewer texts at a time."
            raise RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)

    async def _replayed(self, receive: Receive) -> Receive:
        """Read the body, which may come with no stated length, and return a way to receive it again."""
        body = bytearray()
        message: Message = {"more_body": True}
        try:
            async with asyncio.timeout(SECONDS_TO_SEND):
                while message.get("more_body"):
                    message = await receive()
                    body += message.get("body", b"")
                    self._check_size(len(body))
        except TimeoutError:
            raise RefusalError(
                HTTPStatus.REQUEST_TIMEOUT, f"Send the body within {SECONDS_TO_SEND} seconds."
            ) from None
        unread = [{**message, "body": bytes(body)}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return again
