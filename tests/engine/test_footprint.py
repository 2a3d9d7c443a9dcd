"""What each process of an installation holds."""

import psutil
import pytest

from tests.support.waiting import until


def libraries(process):
    return " ".join(each.path for each in process.memory_maps())


def test_the_parent_holds_no_database_library(new_engine, database_url):
    engine = new_engine(database_url).start()
    assert "sqlalchemy" in libraries(engine.component("scheduler"))
    assert "sqlalchemy" not in libraries(psutil.Process(engine.process.pid))


@pytest.mark.parametrize("issuer", ["", "http://127.0.0.1:1"])
def test_the_api_loads_cryptography_for_logins_only_if_it_has_an_identity_provider(new_engine, issuer):
    engine = new_engine()
    engine.env["DOWNWIND_OIDC_ISSUER"] = issuer
    assert ("cryptography" in libraries(engine.start().component("api"))) == bool(issuer)


def test_a_database_that_cannot_be_used_stops_the_start_and_leaves_no_process(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__CORE__FERNET_KEY"] = "short"
    refused = engine.cli("standalone")
    assert (refused.returncode, "FERNET_KEY must hold keys" in refused.stderr) == (1, True)
    until(lambda: not engine.processes())
