"""The port and the server, for the service and the page."""

from __future__ import annotations

import socket

import uvicorn
from starlette.types import ASGIApp

from medmatch.errors import InputError


def bound(host: str, port: int, flags: str) -> socket.socket:
    """Return a socket that has the port, and does not listen yet. A refusal names `flags` as the fix."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Change {flags}.") from error
    return listener


def quiet_server(app: ASGIApp, patience: int | None = None) -> uvicorn.Server:
    """Return a server that logs no request. Told to stop, it waits `patience` seconds for those under way."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, timeout_graceful_shutdown=patience
    )
    return uvicorn.Server(config)
