"""Serves the page. It listens on loopback behind a token, reports nothing, and keeps no upload."""

from __future__ import annotations

import logging
import secrets
import signal
import tempfile
from pathlib import Path

import platformdirs

from medmatch.corrections import checks
from medmatch.jobs.toolbox import Toolbox
from medmatch.page.app import make_app
from medmatch.page.workbench import Workbench
from medmatch.service.listening import bound, quiet_server

logger = logging.getLogger(__name__)

PATIENCE = 3  # seconds: enough to save a correction, and Ctrl-C need not wait for an index to be built


def serve(toolbox: Toolbox, port: int, kept_in: Path | None = None) -> None:
    """Serve the page until the process is stopped, then remove what was uploaded."""
    kept_in = kept_in or platformdirs.user_data_path("medmatch", appauthor=False) / "corrections"
    with (
        bound("127.0.0.1", port, "--port") as listener,
        tempfile.TemporaryDirectory(prefix="medmatch-", ignore_cleanup_errors=True) as uploads,
    ):
        bench = Workbench(toolbox, Path(uploads), kept_in.expanduser().absolute())
        logging.getLogger(checks.__name__).setLevel(logging.ERROR)  # from now on, the page lists those rows
        token, port = secrets.token_urlsafe(32), listener.getsockname()[1]
        app = make_app(bench, token, port)
        listener.listen()
        logger.info("Corrections are kept in %s.", bench.desk.ledger.path)
        logger.info("Open http://127.0.0.1:%d/?token=%s in a browser. Ctrl-C stops it.", port, token)
        server = quiet_server(app, PATIENCE)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, server.handle_exit)  # a closed terminal, which uvicorn does not heed
        server.run([listener])
