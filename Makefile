PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip install --no-deps --requirement benchmarks/requirements.txt
	touch $@

demo: install
	$(BIN)/deskround demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
