"""Serves the page. It listens on loopback behind a token, reports nothing, and keeps no upload."""

from __future__ import annotations

import logging
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

from medmatch.errors import InputError
from medmatch.jobs.toolbox import Toolbox
from medmatch.page.workbench import Workbench

logger = logging.getLogger(__name__)


def serve(toolbox: Toolbox, port: int) -> None:
    """Serve the page until the process is stopped, then remove what was uploaded."""
    with tempfile.TemporaryDirectory(prefix="medmatch-") as folder:
        os.environ |= {
            "GRADIO_ANALYTICS_ENABLED": "False",
            "GRADIO_RUN_HISTORY": "False",  # it would keep each typed text in the browser's storage
            "GRADIO_TEMP_DIR": folder,
        }
        from medmatch.page.layout import build  # Gradio reads those when it is imported

        page = build(Workbench(toolbox, Path(folder)))
        try:
            token = secrets.token_urlsafe(32)
            _launch(page, port, token)
            logger.info("Open http://127.0.0.1:%d/?token=%s in a browser. Ctrl-C stops it.", port, token)
            page.block_thread()
        finally:
            page.close(verbose=False)


def _launch(page: Any, port: int, token: str) -> None:
    import gradio

    from medmatch.page.access import guards
    from medmatch.page.views import STYLE

    # The default theme would fetch its fonts from Google.
    theme = gradio.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    try:
        page.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            quiet=True,
            theme=theme,
            css=STYLE,
            footer_links=[],
            ssr_mode=False,  # that would open a second port, with no token
            prevent_thread_lock=True,
            app_kwargs={"middleware": guards(token, port)},
        )
    except OSError as error:
        raise InputError(f"Port {port} is not free. Choose another with --port.") from error
