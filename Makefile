PYTHON ?= python3
BIN := .venv/bin

# Tests and the demo start the command many times; each start would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve demo test lint install

serve: install
	@$(BIN)/memory-es serve $(ARGS)

demo: install
	@$(BIN)/memory-es demo $(ARGS)

test: install
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: install
	$(BIN)/pip install -q -e '.[lint,local]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[test]'
	@touch $@
