PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-install

run: .venv/.product
	$(BIN)/sr serve

test: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

test-install: .venv/.tools
	$(BIN)/pytest -m install

.venv/.product: pyproject.toml requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.tools: .venv/.product
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
