# Official providers, tested in environments of their own so that .venv keeps showing what works without them.
ENVS := .venv-providers
UV := $(BIN)/uv --quiet
TEST_NEEDS := aiosmtpd flask flask-cors 'moto[s3]' pandas psutil pytest pytest-timeout

QUICK_PROVIDERS := 'amazon[s3fs]' slack common.sql postgres sqlite http smtp
MORE_PROVIDERS := google apache.spark apache.kafka common.messaging ssh sftp astronomer-cosmos cncf.kubernetes
OPERATOR_TESTS := $(patsubst %,tests/operators/test_%.py,sql sql_hooks http email)
QUICK_TESTS := $(patsubst %,tests/providers/test_%.py,environment s3 secrets_manager slack transfers) $(OPERATOR_TESTS)

# A network of loopback alone, so that no client can reach a real service. `make ISOLATE=` does without.
ISOLATE ?= unshare --net $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps) \
	sh -c 'ip link set lo up && exec "$$@"' --
pytest-in = PYTHONDONTWRITEBYTECODE= $(ISOLATE) $(ENVS)/$(1)/bin/pytest --disable-warnings

.PHONY: test-providers test-providers-quick test-providers-beside-airflow

test-providers: $(ENVS)/all/.installed $(ENVS)/tools/.installed test-providers-beside-airflow
	$(call pytest-in,all) tests/providers $(OPERATOR_TESTS)

test-providers-quick test-providers-beside-airflow: test-providers-%: $(ENVS)/%/.installed
	$(call pytest-in,$*) $(QUICK_TESTS)

$(ENVS)/all/.installed: PROVIDERS := $(MORE_PROVIDERS)
$(ENVS)/beside-airflow/.installed: CORE := apache-airflow==3.3.2

$(ENVS)/%/.installed: tests/providers/targets.mk $(INSTALLED)
	$(UV) venv --clear --python $(BIN)/python $(@D)
	$(UV) pip install --python $(@D) --editable . $(TEST_NEEDS) $(CORE)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(@D)/bin/downwind providers add $(QUICK_PROVIDERS) $(PROVIDERS)
	touch $@

# dbt 1.12 downloads a program from outside the package index as it installs.
$(ENVS)/tools/.installed: tests/providers/targets.mk | $(INSTALLED)
	$(UV) venv --clear --python $(BIN)/python $(@D)
	$(UV) pip install --python $(@D) --compile-bytecode 'dbt-core<1.12' dbt-postgres gcp-storage-emulator pyspark
	touch $@
