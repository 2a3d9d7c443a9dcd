"""Keep a populated database of today's format, which every later release must open: `make format-fixture`.

A real engine runs `formats/sample.py` and is killed in the middle of its work. What it leaves goes into
`formats/REVISION/`, and is never changed again once that format has been released.
"""

import contextlib
import os
import re
import shutil
import socket
import sqlite3
import sys
import tempfile
from pathlib import Path

from downwind.cli.home import user
from downwind.store import schema
from tests.moving.test_import_airflow import KEY, Airflow
from tests.support.engine import PASSWORD, Engine
from tests.support.waiting import until

FORMATS = Path(__file__).with_name("formats")
HOME = "<home>"
"""Stands in a fixture for the folder in which it was made."""


def set_up(engine):
    engine.api("POST", "/pools", {"name": "narrow", "slots": 1, "description": "One at a time"})
    engine.api("POST", "/variables", {"key": "région", "value": "nord", "description": "Two\nlines"})
    warehouse = {"conn_type": "postgres", "host": "db.example.com", "port": 5432, "login": "etl", "password": "s3cret"}
    engine.api("POST", "/connections", {"connection_id": "warehouse", "extra": '{"sslmode": "require"}'} | warehouse)
    engine.api("POST", "/connections", {"connection_id": "fs_default", "conn_type": "fs"})
    engine.api("POST", "/connections/enqueue-test", {"connection_id": "fs_default", "conn_type": "fs"})
    reader = {"username": "reader", "password": PASSWORD}
    engine.http.post(f"{engine.url}/auth/users", json=reader | {"roles": ["Viewer"]}).raise_for_status()
    engine.http.post(f"{engine.url}/auth/users/reader/tokens", json={"name": "dashboard"}).raise_for_status()
    login = engine.http.post(f"{engine.url}/auth/token", json=reader).json()["access_token"]
    engine.http.get(f"{engine.url}/api/v2/auth/logout", headers={"Authorization": f"Bearer {login}"}).raise_for_status()
    engine.write("broken.py", "from airflow.sdk import DAG\nraise ValueError('unfinished')\n")
    engine.write("sample.py", (FORMATS / "sample.py").read_text("utf-8"))


def make_history(engine):
    engine.wait_for_dag("unfinished")
    engine.wait_for_runs("daily", 2)
    engine.api("POST", "/dags/daily/favorite")
    engine.write("sample.py", (FORMATS / "sample.py").read_text("utf-8").replace('"café"', '"café", "edited"'))
    until(lambda: engine.get("/dags/daily/dagVersions")["total_entries"] == 2)
    dates = dict.fromkeys(("from_date", "to_date"), "2023-12-31T00:00:00Z")
    engine.api("POST", "/backfills", {"dag_id": "daily", "reprocess_behavior": "failed"} | dates)
    engine.wait_for_runs("daily", 3)

    troubled = engine.trigger("troubled", conf={"why": "ünïcode"}, note="A note").wait_for("approved", "awaiting_input")
    approve(troubled, "approved")
    troubled.wait().mark("never", "success", note="Done by hand")

    engine.wait_for_runs("north", 2)
    post_event(engine, "south", partition_key="2024-01-01")
    engine.wait_for_runs("regions", 1)


def leave_unfinished(engine):
    engine.trigger("calling_back").wait()
    engine.trigger("away", dag_run_id="offered").wait_for("t", "queued")
    run = engine.trigger("unfinished", dag_run_id="begun")
    engine.trigger("unfinished", dag_run_id="queued")
    states = {"large": "success", "running": "running", "deferred": "deferred", "asking": "awaiting_input"}
    for name, state in (states | {"rescheduled": "up_for_reschedule"}).items():
        run.wait_for(name, state)


def approve(run, task_id):
    run.engine.api("PATCH", f"{run.path}/taskInstances/{task_id}/-1/hitlDetails", {"chosen_options": ["Approve"]})


def post_event(engine, asset, **fields):
    (found,) = [one for one in engine.get("/assets", name_pattern=asset)["assets"] if one["name"] == asset]
    engine.api("POST", "/assets/events", {"asset_id": found["id"]} | fields)


def without_this_machine(text, home):
    root = Path(__file__).parents[2]
    for folder, name in ((home, HOME), (sys.prefix, "<venv>"), (root, "<checkout>"), (sys.base_prefix, "<python>")):
        text = text.replace(f"{folder}/", f"{name}/")
    text = text.replace(f"'cli_import_airflow','{user()}'", "'cli_import_airflow','operator'")
    host = re.escape(os.uname().nodename)
    text = re.sub(rf"\b{host}(?=-[0-9a-f]{{12}})", "host", text)  # In a worker's id.
    return re.sub(f'(host_?name": ?"){host}', r"\1host", text)


def keep(home, folder):
    with contextlib.closing(sqlite3.connect(home / ".downwind" / "downwind.db")) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        empty = [name for name in names if not database.execute(f'SELECT 1 FROM "{name}"').fetchone()]
        assert not empty, f"Nothing was stored in {empty}. Make the sample or this script do so."
        dump = "\n".join(database.iterdump())
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(home / ".downwind" / "xcom", folder / "xcom")
    (folder / "database.sql").write_text(without_this_machine(dump, home) + "\n", "utf-8")


def main():
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # It never listens, so that alerts and launches stay undelivered.
        engine = Engine(Path(scratch) / "home")
        engine.env |= {
            "AIRFLOW__CORE__FERNET_KEY": KEY,
            "AIRFLOW__CORE__TEST_CONNECTION": "Enabled",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor,CeleryExecutor",
            "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1:{deaf.getsockname()[1]}/0",
            "DOWNWIND_SPILL_XCOMS": "True",
            "FAR_EXECUTOR": "CeleryExecutor",
            "DOWNWIND_ALERTS": f"http://127.0.0.1:{deaf.getsockname()[1]}/",
            "DOWNWIND_ALERT_INTERVAL": "1",
        }
        try:
            engine.start()
            for step in (set_up, make_history, leave_unfinished):
                step(engine)
        finally:
            engine.kill()
        # With no scheduler to take them, the changes that an import posts stay in their table.
        airflow = Airflow(engine.home / "airflow", "3-sqlite", None)
        engine.cli("import-airflow", airflow.home, "--paused", check=True)
        keep(engine.home, FORMATS / schema.REVISION)


if __name__ == "__main__":
    main()
