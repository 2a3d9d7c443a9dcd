PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed

# Cached bytecode makes the many processes that the tests start several times quicker.
export PYTHONDONTWRITEBYTECODE :=

.PHONY: bench bench-celery bench-page catch-up chaos format-fixture kills run soak soak-tasks test lint

run: $(RUNNABLE)
	DOWNWIND_HOME=$(CURDIR)/examples $(BIN)/downwind standalone

# Many tests wait on other processes, so one more runs than there are cores.
test: $(INSTALLED)
	$(BIN)/pytest --numprocesses=$$((1 + $$(getconf _NPROCESSORS_ONLN))) --maxprocesses=12 \
		--dist=loadfile --no-loadscope-reorder

# Simulated histories, by their seeds: `make soak SEEDS=10000:20000`.
SEEDS ?= 0:10000
soak: $(INSTALLED)
	$(BIN)/python -m tests.simulation $(SEEDS)

# Real processes, on SQLite and then on PostgreSQL: `make kills ARGS="--kills 50 --seed 2"`.
kills: $(INSTALLED)
	$(BIN)/python -m tests.endurance.kills $(ARGS)
	$(BIN)/python -m tests.endurance.kills --database postgres $(ARGS)

# 200,000 real tasks: `make soak-tasks ARGS="--tasks 20000 --database postgres"`.
soak-tasks: $(INSTALLED)
	$(BIN)/python -m tests.endurance.soak $(ARGS)

# 10,000 real runs that are overdue: `make catch-up ARGS="--runs 2000 --database postgres"`.
catch-up: $(INSTALLED)
	$(BIN)/python -m tests.endurance.catch_up $(ARGS)

# A Celery cluster whose every part fails in turn, with the default timeout.
chaos: $(INSTALLED)
	CHAOS_HEARTBEAT_TIMEOUT=28 $(BIN)/pytest --capture=no tests/executors/test_chaos.py

# Each rival is named by its program: `make bench AIRFLOW=/path/to/env/bin/airflow`. See docs/performance.md.
rival = $(if $($(1)),--$(2) $($(1)))
bench: $(INSTALLED) .venv-providers/quick/.installed
	$(ISOLATE) $(BIN)/python -m benchmarks.compare \
		--with-providers .venv-providers/quick/bin/downwind \
		$(call rival,AIRFLOW,airflow) $(call rival,AIRFLOW_WITH_PROVIDERS,airflow-with-providers) \
		$(call rival,PREFECT,prefect) $(call rival,DAGSTER,dagster)

bench-celery: $(INSTALLED)
	$(ISOLATE) $(BIN)/python -m benchmarks.on_celery $(call rival,AIRFLOW,airflow)

bench-page: $(INSTALLED)
	$(BIN)/python -m benchmarks.page

# Once for each new format of the database, before it is released.
format-fixture: $(INSTALLED)
	$(BIN)/python -m tests.operations.make_format

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(RUNNABLE): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(RUNNABLE)

# The programs that the tests of a cluster run. Those on PATH do as well.
.cluster:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge \
		kubernetes-server=1.34 kubernetes-client=1.34 etcd docker-compose

include tests/providers/targets.mk
