import os
import signal
from collections import Counter

import pytest

from downwind.sdk import config
from tests.support.brokers import RabbitMQ, Redis
from tests.support.engine import Engine, clean_environment
from tests.support.needs import need
from tests.support.postgres import Postgres, find_programs

# A shell starts a background job with SIGINT ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Your shell may name a real home, database or Connection, and tests empty the ones that they find.
for name in os.environ.keys() - clean_environment():
    del os.environ[name]


def pytest_terminal_summary(terminalreporter):
    """One line for each reason. pytest's own summary has one for each test."""
    for reason, count in Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ())).items():
        terminalreporter.line(f"{count:4} {reason}")


@pytest.fixture(scope="session")
def postgres_programs():
    programs = find_programs()
    need(programs, "PostgreSQL's server programs")
    return programs


@pytest.fixture(scope="session")
def postgres(postgres_programs):
    with Postgres(postgres_programs) as server:
        yield server


@pytest.fixture
def own_postgres(postgres_programs):
    """For a test that stops it."""
    with Postgres(postgres_programs) as server:
        yield server


@pytest.fixture
def sdk_home(tmp_path, monkeypatch):
    """The home that user code in this process reads its settings from."""
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path))
    config.reset()
    yield tmp_path
    config.reset()


@pytest.fixture
def postgres_url(postgres):
    """The address of a new, empty database."""
    return postgres.new_database()


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def rabbitmq():
    with RabbitMQ() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Runs a test on both databases. None stands for the default, SQLite in the home."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def new_engine(tmp_path):
    """Makes an engine that is not yet started, and kills it after the test."""
    made = []

    def make(database_url=None):
        made.append(Engine(tmp_path / f"home{len(made)}", database_url))
        return made[-1]

    yield make
    for engine in made:
        engine.kill()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def engine(request, tmp_path_factory):
    """A running engine on each database, shared by a module's tests, so each test needs DAG ids of its own."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    shared = Engine(tmp_path_factory.mktemp("home"), url)
    try:
        yield shared.start()
        assert "Traceback" not in shared.output, shared.output
    finally:
        shared.kill()
