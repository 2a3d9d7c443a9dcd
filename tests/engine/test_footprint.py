"""What each process of an installation holds."""

import psutil


def libraries(process):
    return " ".join(each.path for each in process.memory_maps())


def test_the_parent_holds_no_database_library(new_engine, database_url):
    engine = new_engine(database_url).start()
    assert "sqlalchemy" in libraries(engine.component("scheduler"))
    assert "sqlalchemy" not in libraries(psutil.Process(engine.process.pid))


def test_a_database_that_cannot_be_used_stops_the_start_and_leaves_no_process(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__CORE__FERNET_KEY"] = "short"
    refused = engine.cli("standalone")
    assert (refused.returncode, "FERNET_KEY must hold keys" in refused.stderr) == (1, True)
    assert engine.processes() == []
