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
# The parts that may import an extra's libraries.
OPTIONAL = {
    "dataset_scripts/": "datasets",
    "medmatch/evaluation/report.py": "report",
    "medmatch/files/excel": "excel",
    "medmatch/files/parquet.py": "parquet",
    "medmatch/integrations/columns.py": "parquet",
    "medmatch/integrations/datasets.py": "datasets",
    "medmatch/integrations/pandas.py": "pandas",
    "medmatch/integrations/spacy.py": "spacy",
    "medmatch/integrations/spark.py": "spark",
    "medmatch/jobs/shapes/shape.py": "parquet",
    "medmatch/metrics/slot_filling.py": "datasets",
    "medmatch/models/runtime.py": "onnx",
    "medmatch/models/tracing.py": "onnx",
    "medmatch/page/": "demo",
    "medmatch/retrieval/neighbours.py": "faiss",
    "medmatch/schemas.py": "parquet",
    "medmatch/service/": "serve",
    "medmatch/training/vectors/sources.py": "datasets",
}


def declared(*lists):
    """An extra may include others, as `medmatch[excel]`."""
    names = set()
    for one in map(Requirement, "\n".join(lists).split()):
        is_ours = one.name == "medmatch"
        names |= declared(*map(EXTRAS.get, one.extras)) if is_ours else {canonicalize_name(one.name)}
    return names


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
    if needed := [EXTRAS[extra] for part, extra in OPTIONAL.items() if path.startswith(part)]:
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


def test_the_extra_that_an_error_names_has_the_missing_libraries(distributions):
    calls = [
        [argument.value for argument in node.args]
        for path in (ROOT / "medmatch").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "require"
    ]
    assert calls
    for extra, *modules in calls:
        for module in modules:
            assert declared(EXTRAS[extra]) & set(map(canonicalize_name, distributions.get(module, [module])))


def test_all_is_every_extra_for_users():
    assert Requirement(EXTRAS["all"].strip()).extras == set(EXTRAS) - {"all", "benchmarks", "dev"}
