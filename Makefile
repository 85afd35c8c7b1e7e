PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# On Linux, PyPI's torch brings gigabytes of CUDA. With no NVIDIA driver, the CPU build is installed
# first, unless PIP_FIND_LINKS offers one already. `make TORCH_INDEX=` keeps to PyPI.
CPU_WHEELS := $(wildcard $(addsuffix /torch-*+cpu-*.whl,$(PIP_FIND_LINKS)))
ifeq ($(shell uname -s)$(shell command -v nvidia-smi; true)$(CPU_WHEELS),Linux)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
endif
INSTALL_TORCH := $(if $(TORCH_INDEX),$(PIP) --no-deps --index-url $(TORCH_INDEX) torch)

.PHONY: demo test integration lint

demo: .venv/.package
	$(BIN)/python -m examples.tour

test: .venv/.development .venv/datasets-3.6
	$(PYTEST) -m "not integration"

# The tests that start a browser, Spark, an installation or several processes.
integration: .venv/.development .venv/datasets-3.6
	$(PYTEST) -m integration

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
	$(INSTALL_TORCH)
	$(PIP) --editable ".[datasets]"
	touch $@

.venv/.development: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL_TORCH)
	$(PIP) --editable ".[all,dev,benchmarks]"
	touch $@ .venv/.package
