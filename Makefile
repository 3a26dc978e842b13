ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
MICROMAMBA ?= micromamba
DETECTRON2 ?= $(CURDIR)/.venv-detectron2

.PHONY: install demo test test-slow test-stack lint screenshots install-detectron2 test-detectron2

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip install --no-deps --requirement benchmarks/requirements.txt
	touch $@

demo: install
	$(BIN)/deskround demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/detectron --ignore tests/stack -m "not slow"

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/detectron --ignore tests/stack -m slow

# The servers are installed for the one run, in a folder that PostgreSQL's unprivileged user can reach.
test-stack: install
	servers=$$(mktemp -d) && trap 'rm -rf "$$servers"' EXIT && chmod 755 "$$servers" && \
	$(MICROMAMBA) create --yes --quiet --prefix "$$servers/env" --file tests/stack/environment.yml && \
	export PATH="$(CURDIR)/$(BIN):$$servers/env/bin:$$PATH" && \
	python -m tests.stack.servers pytest --numprocesses 2 --dist worksteal tests/site tests/live \
	  -m "not (slow and models)" && \
	pytest tests/stack

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: install
	$(BIN)/python docs/screenshots.py

install-detectron2: $(DETECTRON2)/installed

# Detectron2 is compiled against the environment's PyTorch, so pip is held to that one.
$(DETECTRON2)/installed: detectron2-environment.yml requirements.txt pyproject.toml
	test -d "$(@D)/conda-meta" || $(MICROMAMBA) create --yes --quiet --prefix "$(@D)" --file $<
	$(MICROMAMBA) install --yes --quiet --prefix "$(@D)" --file $<
	"$(@D)/bin/pip" list --format freeze | grep -E '^(torch|torchvision)==' > "$(@D)/requirements.txt"
	grep -vE '^(torch|torchvision)\b' requirements.txt >> "$(@D)/requirements.txt"
	"$(@D)/bin/pip" install --quiet --requirement "$(@D)/requirements.txt"
	"$(@D)/bin/pip" install --quiet --no-deps --editable .
	touch "$@"

# The site runs in .venv, and its video worker in the other environment.
test-detectron2: install install-detectron2
	"$(DETECTRON2)/bin/pip" install --quiet httpx hypothesis pytest pytest-django
	DESKROUND_TEST_SITE_PYTHON="$(CURDIR)/$(BIN)/python" "$(DETECTRON2)/bin/pytest" -rP --show-capture stdout tests/detectron
