"""`medmatch demo`, `medmatch serve` and `medmatch bundle`, which each do all three jobs."""

from __future__ import annotations

import argparse
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medmatch.cli.flags import add_ranges_flag, add_reading_flags, add_terms_flags, reading_of, terms_of
from medmatch.errors import require
from medmatch.jobs.kinds import JOBS, DetectJob, LinkJob, MatchJob
from medmatch.service.limits import Limits

if TYPE_CHECKING:
    from medmatch.jobs.toolbox import Toolbox

logger = logging.getLogger(__name__)

LIMITS = {"bytes": "in a request", "texts": "in a request", "waiting": "requests that are not answered yet"}


def add_commands(commands: Any) -> None:
    demo = commands.add_parser("demo", help="try it and correct it in a browser, on this computer only")
    _add_toolbox_flags(demo)
    demo.add_argument("--port", type=int, default=7860, help="default: 7860")
    help = "where the page keeps its corrections (default: in your user data folder)"
    demo.add_argument("--corrections-folder", metavar="DIR", type=Path, help=help)
    demo.set_defaults(run=_demo)

    serve = commands.add_parser("serve", help="answer JSON over HTTP")
    _add_toolbox_flags(serve)
    serve.add_argument("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS), help="default: all")
    serve.add_argument("--host", default="127.0.0.1", help="any but loopback needs a token in MEDMATCH_TOKEN")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000, as in uvicorn")
    for name, help in LIMITS.items():
        default = getattr(Limits, name)
        serve.add_argument(
            f"--max-{name}", type=int, default=default, metavar="N", help=f"{help} (default: {default})"
        )
    serve.set_defaults(run=_serve)

    bundle = commands.add_parser("bundle", help="put everything in one folder, for a machine with no network")
    bundle.add_argument(
        "--model", metavar="DIR|REPO", help="a trained model or a sentence encoder to include"
    )
    add_terms_flags(bundle, "the model's, else hpo")
    bundle.add_argument("--output", metavar="DIR", type=Path, required=True, help="a new folder")
    bundle.set_defaults(run=_bundle)


def _add_toolbox_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="DIR|REPO", help="a bundle, or a model for the jobs that it can do"
    )
    parser.add_argument("--matcher", metavar="DIR|REPO", help="a DA-BiMPM (default: ready)")
    parser.add_argument("--linker", metavar="DIR|REPO", help="a trained linker or a sentence encoder")
    add_terms_flags(parser, "the model's, else hpo")
    add_reading_flags(parser)
    add_ranges_flag(parser)


def _toolbox(flags: argparse.Namespace) -> Toolbox:
    from medmatch.jobs.toolbox import Toolbox

    return Toolbox(flags.model, flags.linker, flags.matcher, terms_of(flags), reading_of(flags), flags.ranges)


def _demo(flags: argparse.Namespace) -> None:
    require("demo", "fastapi", "uvicorn", "openpyxl", "xlsxwriter", to="serve the page")
    from medmatch.page.server import serve

    serve(_toolbox(flags), flags.port, flags.corrections_folder)


def _serve(flags: argparse.Namespace) -> None:
    require("serve", "fastapi_offline", "uvicorn", to="answer over HTTP")
    from medmatch.service.server import TOKEN, serve

    toolbox = _toolbox(flags)

    def load() -> dict[str, Any]:
        detector = toolbox.new_detector()
        makers = {
            "detect": lambda: DetectJob(detector),
            "link": lambda: LinkJob(toolbox.new_linker(detector)),
            "match": lambda: MatchJob(toolbox.new_matcher()),
        }
        return {name: makers[name]() for name in flags.jobs}

    limits = Limits(flags.max_bytes, flags.max_texts, flags.max_waiting)
    serve(load, flags.host, flags.port, limits, os.environ.get(TOKEN))


def _bundle(flags: argparse.Namespace) -> None:
    from medmatch.export.bundles import check_folder, write_bundle
    from medmatch.jobs.toolbox import Toolbox

    check_folder(flags.output)
    toolbox = Toolbox(flags.model, terms=terms_of(flags))
    detector = toolbox.new_detector()
    write_bundle(flags.output, [detector, toolbox.new_linker(detector), toolbox.new_matcher()], flags.model)
    logger.info("Wrote %s. Pass it as --model.", flags.output)
