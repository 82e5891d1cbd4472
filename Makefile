PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

demo: .venv/.local
	$(BIN)/biastui --demo $(ARGS)

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

install: .venv/.local .venv/.dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra in pyproject.toml.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
