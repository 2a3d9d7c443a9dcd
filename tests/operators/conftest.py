import json
from datetime import UTC, datetime

import pytest

from downwind.cli.rehearsal import rehearse
from downwind.compat import finder
from downwind.sdk import config

finder.install()


class Rehearsal:
    """What `dag.test()` leaves behind. A mapped task is named `id[index]`."""

    def __init__(self, dag, logical_date=None, **options):
        result = rehearse(dag, logical_date=logical_date or datetime.now(UTC), **options)
        self.states = {name: str(state) for name, state in result.states.items()}
        self.instances = dict(zip(self.states, result.instances, strict=True))
        self.errors = {name: str(each.error) for name, each in self.instances.items() if each.error}
        self.xcoms = result.xcoms
        self.values = {name: xcoms["return_value"] for name, xcoms in self.xcoms.items() if "return_value" in xcoms}

    def having(self, state):
        return {name for name, found in self.states.items() if found == state}


@pytest.fixture
def run():
    return Rehearsal


@pytest.fixture(autouse=True)
def configure(tmp_path, monkeypatch):
    """Gives each test a home of its own, and sets more variables of the environment."""

    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        config.reset()

    configure(DOWNWIND_HOME=tmp_path, no_proxy="*")
    yield configure
    config.reset()


@pytest.fixture
def connect(configure):
    def connect(conn_id, **fields):
        configure(**{f"AIRFLOW_CONN_{conn_id.upper()}": json.dumps(fields)})

    return connect


@pytest.fixture(params=[2, 3], ids=["airflow2", "airflow3"])
def generation(request, configure):
    configure(DOWNWIND_AIRFLOW_GENERATION=request.param)
    return request.param
