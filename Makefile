PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint constraints

demo: .venv/installed
	$(BIN)/turbotrend demo

# The workers fill the cores, so BLAS gets no threads. Each takes a run of neighbouring tests, which share fixtures.
test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins today's newest versions, from a scratch environment.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install -q -e '.[dev]'
	build/pins/bin/pip list --format=freeze --exclude turbotrend --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/installed
