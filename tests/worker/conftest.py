import pytest

from tests.worker.stand_in import StandIn


def _stand_in(folder):
    home = folder / "a home, café"
    home.mkdir()
    stand_in = StandIn(home)
    yield stand_in
    stand_in.stop()
    assert "downwind/worker" not in stand_in.output, "the supervisor printed a traceback"


@pytest.fixture
def worker(tmp_path):
    """Not started yet."""
    yield from _stand_in(tmp_path)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One running worker for the tests of a module that do it no harm."""
    for stand_in in _stand_in(tmp_path_factory.mktemp("shared")):
        libraries = stand_in.libraries = stand_in.home / "site-packages"
        libraries.mkdir()
        yield stand_in.start(
            PYTHONPATH=str(libraries), DOWNWIND_AIRFLOW_GENERATION="3", AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME="0.3"
        )


@pytest.fixture
def add(shared, request):
    """Put a DAG file in the shared worker's folder, wait for its parse, and take it out afterwards."""
    name = "".join(letter if letter.isalnum() else "_" for letter in request.node.name)[:100] + ".py"

    def add(text):
        shared.write(name, text.encode())
        parsed = shared.parsed(name, lambda parsed: parsed.source == text)
        assert parsed.error is None
        return name

    yield add
    (shared.dags / name).unlink(missing_ok=True)
