"""Opens the port, and serves until it is told to stop."""

from __future__ import annotations

import ipaddress
import logging
import signal
from collections.abc import Callable, Mapping
from typing import Any

from medmatch.errors import InputError
from medmatch.jobs.protocol import Job
from medmatch.service.app import make_app
from medmatch.service.limits import Limits
from medmatch.service.listening import bound, quiet_server

logger = logging.getLogger(__name__)

TOKEN = "MEDMATCH_TOKEN"


def is_loopback(host: str) -> bool:
    """
    >>> [is_loopback(host) for host in ("localhost", "::1", "0.0.0.0", "")]
    [True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def serve(
    load: Callable[[], Mapping[str, Job[Any]]], host: str, port: int, limits: Limits, token: str | None
) -> None:
    """The port is taken before the models are loaded, so that a mistake in it is found at once."""
    if not token and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host or 'that address'}, so it needs a token. Set {TOKEN}."
        )
    in_a_url = f"[{host}]" if ":" in host else host
    with bound(host, port, "--host or --port") as listener:
        # With no token, a web page could reach the service by pointing a name of its own at loopback.
        app = make_app(load(), limits, token, hosts=["*"] if token else ["localhost", "127.0.0.1", in_a_url])
        listener.listen()
        logger.info(
            "Serving on http://%s:%d. The OpenAPI page is /docs.", in_a_url, listener.getsockname()[1]
        )
        server = quiet_server(app)
        # uvicorn raises the signal again once its requests are done
        signal.signal(signal.SIGTERM, server.handle_exit)
        server.run([listener])
