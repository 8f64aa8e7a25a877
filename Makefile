PYTHON ?= python3
BIN := .venv/bin
export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: setup demo quick test lint bench lock schema

setup: .venv/ready
	@# As pip does for a plain install. Python may have been told not to.
	@$(BIN)/python -m compileall -q pipeline_assets

.venv/ready: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@# An older DuckDB, with which a test opens the warehouse.
	$(BIN)/pip install --quiet --upgrade --target .venv/duckdb1 'duckdb<2'
	touch $@

demo: setup
	@$(BIN)/pipeline demo

# One worker more than two cores, since many tests wait for a server.
PARALLEL := --numprocesses 3 --dist worksteal
QUICK := extract frontier sources test_docs.py defs/test_compat.py defs/test_definitions.py
quick: setup
	$(BIN)/pytest $(PARALLEL) $(QUICK:%=pipeline_assets_tests/%)

test: setup
	$(BIN)/pytest $(PARALLEL)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv-peers/ready: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

bench: setup .venv-peers/ready
	$(BIN)/python benchmarks/compare.py $(ROWS)

lock: setup
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

schema: setup
	$(BIN)/python -m pipeline_assets.sources.json_schema > pipeline_assets/sources/source.schema.json
