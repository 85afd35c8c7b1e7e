PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: .venv/.package
	$(BIN)/python -m examples.tour

test: .venv/.development .venv/datasets-3.6
	$(BIN)/python -m pytest

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The last release that runs loading scripts, for testing them as scripts.
.venv/datasets-3.6: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps --target $@ datasets==3.6.0

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.package: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.development: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev,demo,benchmarks]"
	touch $@ .venv/.package
