PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint

example: .venv/.product
	$(BIN)/tao-compile build
	@echo "Compiled output: out/qwen3-grpo/base/ (Kustomize) and out/qwen3-grpo/helm/ (Helm)"

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.product
