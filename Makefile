PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint benchmark

example: .venv/.product
	$(BIN)/tao-compile build
	@echo "Compiled output: out/qwen3-grpo/base/ (Kustomize) and out/qwen3-grpo/helm/ (Helm)"

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmark: .venv/.product
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@$(BIN)/python -m compileall -q compiler
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@$(BIN)/python -m compileall -q compiler
	@touch $@ .venv/.product
