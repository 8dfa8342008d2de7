PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint servers constraints

install: .venv/.runtime

demo: .venv/.runtime
	$(BIN)/curbwise demo

# Three workers keep two cores busy, as many tests wait on a server.
test: lint servers
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: .venv/.test
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry controller estimators simulators

servers:
	@sh tests/support/install-servers.sh

# Pins whatever is newest today.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet '.[test]'
	build/pins/bin/pip list --format freeze --exclude curbwise --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	@touch $@ .venv/.runtime
