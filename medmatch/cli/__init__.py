"""The `medmatch` command. Its modules import heavy libraries only once a command runs."""

from __future__ import annotations

import argparse
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from medmatch import __version__
from medmatch.cli import deploy, evaluate, predict, share, train
from medmatch.errors import InputError
from medmatch.files.atomic import FULL_DISK

QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}
SIGNALLED = 128  # a shell reports death by a signal as this plus its number
FLAG = re.compile(r"--?[A-Za-z][\w-]*(?==|$)")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes what it refuses, and words in the wrong place may be a patient's text."""
        quoted_phrase = r"""(?<=: )('[^']*[^!-~][^']*'|".*")"""
        super().error(re.sub(quoted_phrase, "(a text)", message))


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="medmatch", description="Turn what patients and clinicians write into terms and codes."
    )
    root.add_argument("--version", action="version", version=f"medmatch {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for module in (predict, train, evaluate, deploy, share):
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


@contextmanager
def _tidying_up_when_stopped() -> Iterator[None]:
    """Make SIGTERM and SIGHUP exit in the ordinary way, which removes temporary copies of the input."""

    def stop(number: int, frame: object) -> None:
        raise SystemExit(SIGNALLED + number)

    is_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    numbers = [number for number in signal.Signals if is_main and number.name in ("SIGTERM", "SIGHUP")]
    fatal = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]  # not under nohup
    for number in fatal:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _unrecognised(arguments: Sequence[str]) -> str:
    """Return a message that names unknown flags, and no other words: those may be a patient's text."""
    if flags := [found[0] for found in map(FLAG.match, arguments) if found]:
        return f"unrecognized arguments: {' '.join(flags)}"
    return "unrecognized arguments. Put all texts together, before or after the flags."


def main(argv: Sequence[str] | None = None) -> int:
    root = parser()
    flags, others = root.parse_known_args(argv)
    if others and "training_flags" not in flags:
        root.error(_unrecognised(others))
    flags.training_flags = others
    set_up_messages()
    try:
        with _tidying_up_when_stopped():
            flags.run(flags)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except KeyboardInterrupt:
        return _fail("interrupted. Run the same command to go on.", SIGNALLED + signal.SIGINT)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # as after SIGPIPE, which Windows does not define
    except Exception as error:
        if not (isinstance(error, OSError) or FULL_DISK.search(str(error))):
            raise
        return _fail(f"{error}. Earlier results are intact; mend that and run the same command.", 1)
    return 0


def _fail(message: object, status: int) -> int:
    print(f"medmatch: {message}", file=sys.stderr)
    return status
