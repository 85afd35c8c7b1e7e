"""Every package that is imported is declared in setup.cfg, and not merely brought along by another."""

import ast
import configparser
import sys
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT

SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg", encoding="utf-8")
EXTRAS = SETUP["options.extras_require"]
SHIPPED = ("medmatch", "modeling_tspmn", "modeling_dabimpm", "dataset_scripts", "model_cards")
OURS = {*SHIPPED, "benchmarks", "examples", "tests"}
# This runs in an environment of its own, with an older NumPy.
ELSEWHERE = {"benchmarks/medspacy_peer.py"}


def declared(*lists):
    lines = "\n".join(lists).splitlines()
    return {canonicalize_name(Requirement(line).name) for line in lines if line}


def imported(path):
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names} - OURS - sys.stdlib_module_names


def extras_for(path):
    """A user's installation has no extra, but for the part that it serves."""
    parts = {"page/": "demo", "service/": "serve"} | {
        f"integrations/{name}": name for name in ("pandas", "spacy", "spark")
    }
    if needed := [EXTRAS[extra] for part, extra in parts.items() if path.startswith(f"medmatch/{part}")]:
        return needed
    return [] if path.startswith((*SHIPPED, "examples")) else EXTRAS.values()


@pytest.fixture(scope="module")
def distributions():
    return packages_distributions()


@pytest.mark.parametrize("package", sorted(OURS))
def test_every_import_is_declared(package, distributions):
    paths = {path.relative_to(ROOT).as_posix() for path in (ROOT / package).rglob("*.py")} - ELSEWHERE
    missing = {}
    for path in paths:
        available = declared(SETUP["options"]["install_requires"], *extras_for(path))
        for module in imported(ROOT / path):
            if available.isdisjoint(map(canonicalize_name, distributions.get(module, [module]))):
                missing[module] = path
    assert paths
    assert missing == {}
