"""Who may use the page: a browser that has opened the printed address, which holds a token."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The page may load and call only its own address, and no string may become HTML or a script.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (answer or self.app)(scope, receive, with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """Return a refusal or a redirect, or None for a request that may pass."""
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
