import pytest

from tests.support.engine import Engine


@pytest.fixture(scope="module", params=["resident", "remote"])
def site(request, tmp_path_factory):
    """An engine that is not yet started. Its tasks run beside the parser on SQLite, or on a worker that has none."""
    home = tmp_path_factory.mktemp("home")
    if request.param == "remote":
        from tests.support.celery import CeleryEngine

        database, broker = request.getfixturevalue("postgres").new_database(), request.getfixturevalue("redis").url
        engine = CeleryEngine(home, database, broker, workers=1)
    else:
        engine = Engine(home)
    engine.env["DOWNWIND_AIRFLOW_GENERATION"] = "3"
    engine.runner_home = home / "worker0" if request.param == "remote" else home
    try:
        yield engine
        assert "Traceback" not in engine.output, engine.output
    finally:
        engine.kill()
