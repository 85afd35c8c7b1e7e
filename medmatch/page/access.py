"""Who may use the page: a browser that has opened the printed address, which holds a token."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from http import HTTPStatus

from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

# Gradio asks itself for this once as it starts, before the address is printed. The answer is `true`.
STARTUP_PATH = "/gradio_api/startup-events"


def guards(token: str, port: int) -> list[Middleware]:
    """Return the middleware for every route. A browser shares cookies among ports, so each has its own."""
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
        Middleware(TokenGate, token=token, cookie=f"medmatch-{port}"),
    ]


@dataclass
class TokenGate:
    """ASGI middleware that trades the address's token for a cookie, and asks every request for that."""

    app: ASGIApp
    token: str
    cookie: str
    has_started: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await (answer or self.app)(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """Return a refusal or a redirect, or None for a request that may pass."""
        if not self.has_started and request.scope["path"] == STARTUP_PATH:
            self.has_started = True
            return None
        # To SameSite, a page on another port of this computer is the same site.
        if request.headers.get("origin") not in (None, f"http://{request.headers['host']}"):
            return PlainTextResponse("Other pages may not call this one.", HTTPStatus.FORBIDDEN)
        if self._is_token(request.query_params.get("token", "")):
            redirect = RedirectResponse("/", HTTPStatus.SEE_OTHER)
            redirect.set_cookie(self.cookie, self.token, httponly=True, samesite="lax")
            return redirect
        if self._is_token(request.cookies.get(self.cookie, "")):
            return None
        advice = "Open the whole address that `medmatch demo` printed, with its token."
        return PlainTextResponse(advice, HTTPStatus.UNAUTHORIZED)

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())
