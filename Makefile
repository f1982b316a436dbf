PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTENSION := editors/vscode

.PHONY: setup demo test test-all lint docs vsix lint-vscode screenshot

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

# Without bytecode, each of the hundreds of irls processes that the tests start would compile it anew.
PYTEST = PATH="$(abspath $(BIN)):$$PATH" PYTHONDONTWRITEBYTECODE= \
	$(BIN)/pytest --numprocesses auto --dist worksteal

test: setup
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: setup
	$(PYTEST) $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m tools.reference

# Only the targets below need Node.js.

$(EXTENSION)/node_modules: $(EXTENSION)/package-lock.json
	cd $(EXTENSION) && npm ci
	touch $@

vsix: $(EXTENSION)/node_modules
	cd $(EXTENSION) && npm run --silent package

lint-vscode: $(EXTENSION)/node_modules
	cd $(EXTENSION) && npm run --silent lint

screenshot: setup $(EXTENSION)/node_modules
	cd $(EXTENSION) && PATH="$(abspath $(BIN)):$$PATH" npm run --silent screenshot
