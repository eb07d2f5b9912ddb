PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/demo-ready
	$(BIN)/ace demo

test: .venv/dev-ready .venv/python-constraint-1.4
	$(BIN)/pytest -q -n 2
	PYTHONPATH=.venv/python-constraint-1.4 $(BIN)/pytest -q tests/exporters/test_python_constraint.py

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[python-constraint]"
	touch $@

.venv/dev-ready: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

# Both versions are imported as `constraint`, so the older one has a folder of its own.
.venv/python-constraint-1.4: | $(BIN)/python
	$(BIN)/pip install -q --no-deps --target $@ python-constraint==1.4.0
