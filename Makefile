PYTHON ?= python3
BIN := .venv/bin

# On Linux, plain `torch` is a CUDA build of several gigabytes, so the CPU build is asked for by name.
TORCH ?= torch==2.13.0$(if $(filter Linux,$(shell uname -s)),+cpu)

.PHONY: demo test test-asr lint

demo: .venv/installed
	$(BIN)/calibrate --reference fixtures/example/coded.csv --transcripts fixtures/example/transcripts --out demo --force

test: lint
	$(BIN)/pytest -n auto

test-asr: .venv-asr/installed
	.venv-asr/bin/pytest -m asr tests/instrument/speech

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

.venv-asr/installed: pyproject.toml
	$(PYTHON) -m venv .venv-asr
	.venv-asr/bin/python -m pip install --quiet '$(TORCH)' || { \
		echo "No CPU build of PyTorch was found. Set PIP_EXTRA_INDEX_URL to the CPU index that PyTorch's install guide gives, or TORCH to a wheel."; exit 1; }
	.venv-asr/bin/python -m pip install --quiet --editable '.[asr]' hypothesis pytest
	touch $@
