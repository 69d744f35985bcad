PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.txt

.PHONY: demo test test-integration test-warehouses test-airflow-versions lint docs airflow check-airflow benchmark requirements

demo: .venv/.core  ## Build the example in psi-demo/ and run it
	$(BIN)/psi demo

test: .venv/.test  ## The tests that need no server
	$(BIN)/pytest -n auto

test-integration: .venv/.airflow  ## PostgreSQL, Airflow, a browser and packaging
	$(BIN)/pytest -n 2 --dist loadfile -m "integration and not heavy"

test-warehouses: .venv/.test  ## The contract suite on all seven engines
	tests/sources/warehouses/run.sh

test-airflow-versions:  ## The DAGs on Airflow 2.11, 3.2, 3.3 and the newest; needs uv
	tests/airflow/versions.sh

lint: .venv/.airflow
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.core  ## Regenerate the config reference and the JSON Schemas
	$(BIN)/python scripts/config_reference.py

airflow: .venv/.airflow  ## A local Airflow on loopback, with the demo loaded
	$(BIN)/python scripts/local_airflow.py

check-airflow: .venv/.airflow  ## Scheduling, backfill and paging under a real scheduler
	$(BIN)/python scripts/check_airflow.py

benchmark: .venv/.airflow  ## Every figure in the manual
	$(BIN)/python -m benchmarks

requirements:  ## Pin afresh; needs uv
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header \
		--no-annotate --extra postgres --extra airflow --extra celery --extra snowflake \
		--extra test --extra lint -o requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml requirements.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a minute or two."
	$(INSTALL) -e ".[postgres]"
	@touch $@

.venv/.test: .venv/.core
	$(INSTALL) -e ".[postgres,test]"
	@touch $@

.venv/.airflow: .venv/.test
	$(INSTALL) -e ".[postgres,test,lint,airflow]"
	@touch $@
