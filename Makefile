PYTHON ?= python3
BIN := .venv/bin
RESEARCH := .venv-research/bin

.PHONY: run test test-research test-install

run: .venv/.product
	$(BIN)/sr serve

test: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m benchmarks.driving
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-research: .venv-research/.tools
	$(RESEARCH)/pytest -m research tests/research

test-install: .venv/.tools
	$(BIN)/pytest -m install

.venv/.product: pyproject.toml requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.tools: .venv/.product
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

# The extra brings torchvision, which works only with the very build of torch that it was made for.
.venv-research/.tools: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv-research
	$(RESEARCH)/pip install --editable '.[research]' torch==2.14.1 torchvision==0.29.1 hypothesis pytest
	touch $@
