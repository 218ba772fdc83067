# Each target sets up what it needs in .venv.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := true
export MLFLOW_DISABLE_TELEMETRY := true
unexport PYTHONDONTWRITEBYTECODE  # every stage is a new process, and would compile the package again

.PHONY: study try ui test test-long lint

study: .venv/.study .git  # the whole study
	sasfid repro

try: .venv/.study  # a small study, in small-study/
	sasfid init --small small-study
	cd small-study && sasfid repro

ui: .venv/.study  # the runs, in MLflow's pages
	sasfid ui

test: .venv/.test
	pytest --numprocesses 2 --dist loadfile -m "not long"

test-long: .venv/.test  # the rest: kills, a cluster, remotes, installs and the manual's commands
	pytest --numprocesses 2 --dist loadfile -m long

lint: .venv/.test
	ruff check .
	ruff format --check .
	mypy src
	lint-imports

INSTALL := $(PYTHON) -m venv .venv && .venv/bin/python -m pip install --quiet --constraint constraints.txt

.venv/.study: pyproject.toml constraints.txt
	$(INSTALL) --editable .
	touch $@

.venv/.test: pyproject.toml constraints.txt  # compiling only what is imported saves a minute
	$(INSTALL) --no-compile --editable ".[test]"
	touch $@

.git:  # DVC needs a repository, and a zip download has none
	git init --quiet
