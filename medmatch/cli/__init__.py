"""The `medmatch` command. Its modules import heavy libraries only once a command runs."""

from __future__ import annotations

import argparse
import logging
import os
import re
import sys
from collections.abc import Sequence

from medmatch import __version__
from medmatch.cli import evaluate, predict, share, train
from medmatch.errors import InputError

QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}
# safetensors, PyTorch and XlsxWriter report a full disk with errors of their own.
FAILED_WRITE = re.compile("No space left|File too large|Disk quota|file write failed|unexpected pos")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="medmatch", description="Turn what patients and clinicians write into terms and codes."
    )
    root.add_argument("--version", action="version", version=f"medmatch {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for module in (predict, train, evaluate, share):
        module.add_commands(commands)
    return root


def set_up_messages() -> None:
    """Our own progress and warnings go to standard error, and the libraries' chatter nowhere."""
    for name, value in QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    logger = logging.getLogger("medmatch")
    if not logger.handlers:
        logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    logger.propagate = False


def main(argv: Sequence[str] | None = None) -> int:
    root = parser()
    flags, others = root.parse_known_args(argv)
    if others and "training_flags" not in flags:
        root.error(f"unrecognized arguments: {' '.join(others)}")
    flags.training_flags = others
    set_up_messages()
    try:
        flags.run(flags)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except KeyboardInterrupt:
        return _fail("interrupted. Run the same command to go on.", 130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if not (isinstance(error, OSError) or FAILED_WRITE.search(str(error))):
            raise
        return _fail(f"{error}. Earlier results are intact; mend that and run the same command.", 1)
    return 0


def _fail(message: object, status: int) -> int:
    print(f"medmatch: {message}", file=sys.stderr)
    return status
