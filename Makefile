PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: setup demo test lint docs

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/irls --check samples/errors.ll; test $$? = 1
	@echo
	$(BIN)/irls --list --all samples/fold-phi.ll samples/specialize.ll
	@echo
	$(BIN)/irls --apply fold-phi --diff samples/fold-phi.ll

test: setup
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m tools.reference
