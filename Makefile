PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTENSION := editors/vscode

.PHONY: setup demo test test-all test-lowest windows-python lint docs vsix lint-vscode screenshot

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
pytest-in = PATH="$(abspath $(1)):$$PATH" PYTHONDONTWRITEBYTECODE= \
	$(1)/pytest --numprocesses auto --dist worksteal
PYTEST = $(call pytest-in,$(BIN))

test: setup
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: setup
	$(PYTEST) $(ARGS)

LOWEST := build/lowest
# Between them, these use each dependency in pyproject.toml.
LOWEST_TESTS := tests/execute tests/semantics tests/prover tests/syntax tests/settings tests/lit \
	tests/explore tests/ide/hover tests/server/test_core.py tests/server/test_capabilities.py \
	tests/cli/test_robustness.py::test_a_terminal_gets_colour_and_a_progress_bar

test-lowest: setup
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --python $(LOWEST) --resolution lowest-direct --no-header --no-annotate \
		pyproject.toml >$(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/versions.txt \
		--editable '.[dev]'
	$(call pytest-in,$(LOWEST)/bin) -m 'not slow' $(LOWEST_TESTS) $(ARGS)

# Windows' own Python and wheels, which tests/test_windows.py runs under Wine.
WINDOWS := build/windows

windows-python: $(WINDOWS)/installed

$(WINDOWS)/installed: $(VENV)/installed
	rm -rf $(WINDOWS)
	micromamba create --yes --quiet --platform win-64 --prefix $(abspath $(WINDOWS)) \
		--channel conda-forge python=3.11
	$(BIN)/uv pip install --quiet --target $(WINDOWS)/Lib/site-packages --python-platform windows \
		--python-version 3.11 --only-binary :all: --requirements pyproject.toml
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 irls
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
