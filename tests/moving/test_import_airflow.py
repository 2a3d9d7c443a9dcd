"""Imports of what real Airflow left in its database. Each expected run is the one that it made when started again."""

import json
import os
import pickle
import pty
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest

from downwind.core.asks import FindRuns, PullXComs
from downwind.core.records import PoolRecord, VariableRecord
from downwind.importer import history, pickles
from downwind.store import assets, connections, dags, instances, pools, runs, variables, xcoms
from tests.support.engine import DOWNWIND, Run
from tests.support.waiting import until

DUMPS = Path(__file__).with_name("airflow")
KEY = "b25seS1mb3ItdGVzdHMtMDEyMzQ1Njc4OWFiY2RlZiE="
EVERY = ["2-sqlite", "2-postgres", "3-sqlite", "3-postgres"]
CONF = {"city": "Zürich", "sizes": [1, 2.5, None, True], "deep": {"a": {}}}


class Airflow:
    """The home of an Airflow that stopped long ago."""

    def __init__(self, home, dump, postgres_url):
        self.home, self.generation, self._url = home, int(dump[0]), postgres_url
        home.mkdir()
        address = postgres_url.replace("://", "+psycopg2://") if postgres_url else f"sqlite:///{home}/airflow.db"
        (home / "airflow.cfg").write_text(f"[core]\nfernet_key = {KEY}\n[database]\nsql_alchemy_conn = {address}\n")
        self.execute((DUMPS / f"{dump}.sql").read_text("utf-8"))
        self.beat(datetime(2020, 1, 1, tzinfo=UTC))

    def _connect(self):
        return closing(psycopg.connect(self._url, autocommit=True) if self._url else sqlite3.connect(self.file))

    @property
    def file(self):
        return self.home / "airflow.db"

    def execute(self, script):
        with self._connect() as connection:
            (connection.execute if self._url else connection.executescript)(script)

    def moments(self, query):
        with self._connect() as connection:
            row = connection.execute(query).fetchone()
        return [datetime.fromisoformat(f"{value}Z") if isinstance(value, str) else value for value in row]

    def beat(self, when):
        self.execute(f"UPDATE job SET latest_heartbeat = '{when}'")
        if self.generation == 3:
            self.execute(f"UPDATE task_instance SET last_heartbeat_at = '{when}'")


@pytest.fixture
def airflow(request, tmp_path):
    dump = getattr(request, "param", "2-sqlite")
    return Airflow(
        tmp_path / "their home", dump, request.getfixturevalue("postgres_url") if "postgres" in dump else None
    )


def fates(output):
    """The summary's rows, each as new, updated, unchanged and kept."""
    rows = (line.split("|") for line in output.splitlines()[2:] if "|" in line)
    return {kind.strip(): tuple(map(int, counts)) for kind, *counts in rows}


def tasks_of(tx, dag_id, run_id):
    found = instances.of_run(tx, runs.named(tx, dag_id, run_id).id)
    return {one.task_id + (f"[{one.map_index}]" if one.map_index >= 0 else ""): one for one in found}


def paused(downwind):
    with downwind.reading() as tx:
        return {dag.dag_id for dag in dags.every(tx) if dag.is_paused}


@pytest.mark.parametrize("airflow", EVERY, indirect=True)
def test_everything_arrives_once(downwind, airflow, database_url, postgres, monkeypatch):
    monkeypatch.setenv("DOWNWIND_DATABASE_URL", postgres.new_database() if database_url else "")
    monkeypatch.setattr(history, "_RUNS_AT_ONCE", 2)
    first = downwind("import-airflow", airflow.home)
    assert (fates(first)["runs"], fates(first)["task instances"]) == ((13, 0, 0, 0), (28, 0, 0, 0))
    assert "in_flight first slow" in first
    assert ("values first pickled object" in first) == (airflow.generation == 2)
    assert all(
        new == updated == kept == 0
        for new, updated, _, kept in fates(downwind("import-airflow", airflow.home)).values()
    )
    assert paused(downwind) == {"left_paused"}
    assert f"airflow_generation = {airflow.generation}" in (downwind.home / "downwind.cfg").read_text()

    with downwind.reading() as tx:
        warehouse = connections.get(tx, "warehouse")
        assert (warehouse.password, warehouse.extra, warehouse.port) == ("p@ss wörd", '{"sslmode": "require"}', 5432)
        assert variables.get(tx, "region") == VariableRecord("region", "Zürich", "Where we sell")
        assert variables.get(tx, "empty").value == ""
        assert pools.every(tx) == [
            PoolRecord("default_pool", 64, "Default pool"),
            PoolRecord("reports", 2, "For reports", include_deferred=True),
        ]
        run = runs.named(tx, "values", "first")
        assert (run.state, run.conf, run.note) == ("success", CONF, "Checked by Zoë")
        tasks = tasks_of(tx, "values", "first")
        assert (tasks["flaky"].try_number, tasks["flaky"].pool, tasks["not_taken"].state) == (2, "reports", "skipped")
        assert (tasks["produce"].length, tasks["double[1]"].length, tasks["choose"].skips) == (2, 1, ("not_taken",))
        pushed = {
            (x.task_id, x.map_index, x.key): x.value.text
            for x in xcoms.pull(tx, PullXComs("values", "first", None, None))
        }
        assert json.loads(pushed["pickled", -1, "plain"]) == {"rows": [1, 2.5, None]}
        assert (pushed["double", 1, "return_value"], pushed["produce", -1, "number_as_text"]) == ("4", '"42"')
        [consumer] = runs.find(tx, FindRuns(dag_ids=("on_orders",)))
        assert [event.source_dag_id for event in assets.consumed(tx, "on_orders", consumer.run_id)] == ["orders"]
        assert (assets.owed(tx, "on_orders"), len(assets.owed(tx, "on_both"))) == ([], 1)


NEXT_RUNS = {
    2: {
        "cron_catchup": [("2024-01-03T06", "2024-01-04T06"), ("2024-01-04T06", "2024-01-05T06")],
        "delta_catchup": [("2024-01-03T12", "2024-01-04T18"), ("2024-01-04T18", "2024-01-06T00")],
    },
    3: {
        "cron_catchup": [("2024-01-03T06", "2024-01-03T06"), ("2024-01-04T06", "2024-01-04T06")],
        "delta_catchup": [("2024-01-03T12", "2024-01-03T12"), ("2024-01-04T18", "2024-01-04T18")],
    },
}


@pytest.mark.parametrize(
    ("airflow", "is_running"),
    [("2-sqlite", False), ("2-postgres", True), ("3-sqlite", True), ("3-postgres", False)],
    indirect=["airflow"],
)
def test_downwind_carries_on_as_airflow_would_have(new_engine, airflow, is_running):
    engine = new_engine()
    del engine.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"]
    shutil.copy(DUMPS / "dags" / "team.py", engine.dags)
    if is_running:
        engine.env["DOWNWIND_AIRFLOW_GENERATION"] = str(airflow.generation)
        engine.start().wait_for_dag("values")
    imported = engine.cli("import-airflow", airflow.home)
    assert imported.returncode == 0, imported.stderr
    if not is_running:
        engine.start()

    for dag_id, intervals in NEXT_RUNS[airflow.generation].items():
        until(lambda dag_id=dag_id: len([run for run in engine.runs(dag_id) if run.run_id != "by_hand"]) >= 4, dag_id)
        made = [run.wait().record for run in engine.runs(dag_id) if run.run_id != "by_hand"][2:]
        assert [(run["data_interval_start"][:13], run["data_interval_end"][:13]) for run in made] == intervals
        assert [run["dag_run_id"] for run in made] == [f"scheduled__{start}:00:00+00:00" for start, _ in intervals]

    assert engine.runs("on_both") == []
    engine.trigger("refunds").wait()
    [both] = engine.wait_for_runs("on_both", 1)
    events = engine.get(f"{both.path}/upstreamAssetEvents")["asset_events"]
    assert sorted(event["source_dag_id"] for event in events) == ["orders", "refunds"]
    assert [len(engine.runs(dag_id)) for dag_id in ("once", "on_orders", "left_paused")] == [1, 1, 0]

    first = Run(engine, "in_flight", "first").wait()
    assert {name: (task["state"], task["try_number"]) for name, task in first.tasks.items()} == {
        "work": ("success", 1),
        "slow": ("failed", 1),
        "after": ("upstream_failed", 0),
        "retrying": ("success", 2),
        "sensor": ("success", 1),
    }
    assert Run(engine, "in_flight", "second").wait().state == "success"
    assert first.clear("slow", "after").wait().state == "success"

    values = Run(engine, "values", "first")
    gathered = values.xcom("gather")
    assert values.tasks["flaky"]["note"] == "Known to be flaky"
    assert [one["state"] for one in engine.get(f"{values.path}/taskInstances/flaky/tries")["task_instances"]] == [
        "failed",
        "success",
    ]
    values.clear("double", "gather", "not_taken").wait()
    assert (values.state, values.tasks["gather"]["try_number"], values.states["not_taken"]) == ("success", 2, "skipped")
    assert values.xcom("gather") == gathered
    assert "Traceback" not in engine.output


@pytest.mark.parametrize("airflow", EVERY, indirect=True)
def test_without_catchup_the_next_run_is_the_one_that_airflow_had_planned(downwind, airflow):
    shutil.copytree(DUMPS / "dags", downwind.home / "dags")
    downwind("import-airflow", airflow.home)
    assert downwind.apart("dags", "reserialize").status == 0
    for dag_id in ("cron_latest", "delta_latest"):
        columns = (
            "last_parsed_time, next_dagrun_data_interval_start, next_dagrun_data_interval_end, next_dagrun_create_after"
        )
        then, *planned = airflow.moments(f"SELECT {columns} FROM dag WHERE dag_id = '{dag_id}'")
        with downwind.reading() as tx:
            dag = dags.get(tx, dag_id)
            graph = dags.graph(tx, dag.version_id)
        plan = graph.spec.schedule.next(dag.last_interval, graph.bounds, then)
        assert [plan.interval.start, plan.interval.end, plan.run_after] == planned
        assert dag.last_meaning == {2: "intervals", 3: "ticks"}[airflow.generation]


def test_the_other_generations_meaning_holds_the_schedule(downwind, airflow, monkeypatch):
    shutil.copytree(DUMPS / "dags", downwind.home / "dags")
    monkeypatch.setenv("DOWNWIND_AIRFLOW_GENERATION", "3")
    assert "Set it to 2" in downwind("import-airflow", airflow.home)
    assert "dags confirm cron_catchup" in downwind.apart("why", "cron_catchup").out


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_dry_run_tells_the_same_and_neither_touches_airflow(downwind, airflow, journal):
    airflow.execute(f"PRAGMA journal_mode = {journal}")
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in airflow.home.iterdir()}
    dry = downwind("import-airflow", airflow.file, "--dry-run")
    assert not downwind.home.exists()
    assert fates(dry) == fates(downwind("import-airflow", airflow.file))
    assert fates(downwind("import-airflow", airflow.file, "--dry-run"))["runs"] == (0, 0, 13, 0)
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in airflow.home.iterdir()} == before


@pytest.mark.parametrize("airflow", ["2-sqlite", "3-postgres"], indirect=True)
def test_while_airflow_lives_only_a_paused_import_is_made(downwind, airflow):
    airflow.beat(datetime(2100, 1, 1, tzinfo=UTC))
    assert "--paused" in downwind.refused("import-airflow", airflow.home)
    assert not downwind.home.exists()
    early = downwind("import-airflow", airflow.home, "--paused")
    assert (
        len(paused(downwind)) == 12
        and fates(early)["runs"] == (11, 0, 0, 0)
        and "queued asset events" not in fates(early)
    )

    airflow.execute("UPDATE dag_run SET state = 'failed', end_date = queued_at WHERE dag_id IN ('in_flight', 'once')")
    airflow.execute("UPDATE task_instance SET task_id = 'renamed' WHERE dag_id = 'once'")
    airflow.execute("UPDATE variable SET val = 'theirs', is_encrypted = false")
    airflow.beat(datetime(2020, 1, 1, tzinfo=UTC))
    downwind("variables", "set", "region", "ours")
    downwind("variables", "delete", "empty")
    final = fates(downwind("import-airflow", airflow.home))
    assert (final["runs"], final["Variables"], final["queued asset events"]) == (
        (2, 1, 10, 0),
        (0, 1, 0, 2),
        (1, 0, 0, 0),
    )
    assert json.loads(downwind("variables", "export", "-")) == {"limits": "theirs", "region": "ours"}
    assert paused(downwind) == {"left_paused"}
    with downwind.reading() as tx:
        [once] = runs.find(tx, FindRuns(dag_ids=("once",)))
        assert (once.state, list(dags.graph(tx, once.version_id).tasks)) == ("failed", ["renamed"])


def test_what_was_done_in_downwind_outlasts_another_import(downwind, airflow):
    from downwind.actions import reruns
    from downwind.actions.dags import set_paused
    from downwind.cli import home

    downwind("import-airflow", airflow.home)
    with home.changing("test") as tx:
        set_paused(tx, "once", True)
        reruns.clear(tx, reruns.Selection(dag_id="orders", run_id="first"), "a test")
    airflow.execute("UPDATE dag_run SET state = 'failed' WHERE dag_id = 'orders'")
    said = downwind("import-airflow", airflow.home)
    assert "the run orders first" in said and "whether once is paused" in said
    assert paused(downwind) == {"left_paused", "once"}
    with downwind.reading() as tx:
        assert runs.named(tx, "orders", "first").state == "queued"


def test_a_new_key_does_not_keep_a_secret_that_airflow_has_changed_from_coming_over(downwind, airflow):
    airflow.execute("INSERT INTO variable (key, val, is_encrypted) VALUES ('theirs', 'old', 0), ('ours', 'old', 0)")
    downwind("import-airflow", airflow.home)
    downwind("variables", "set", "ours", "mine")
    downwind("rotate-fernet-key")
    airflow.execute("UPDATE variable SET val = 'new' WHERE key IN ('theirs', 'ours')")
    downwind("import-airflow", airflow.home)
    assert [downwind("variables", "get", key) for key in ("theirs", "ours")] == ["new\n", "mine\n"]


def test_an_import_that_was_stopped_starts_no_dag_and_is_finished_by_the_next(downwind, airflow, monkeypatch):
    def fail(tx, rows):
        if any(row["key"] == "when" for row in rows):
            raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(history.imports, "add_xcoms", fail)
        assert downwind.attempt("import-airflow", airflow.home).status == 130
    assert len(paused(downwind)) == 12
    assert fates(downwind("import-airflow", airflow.home))["runs"] == (1, 0, 12, 0)
    assert paused(downwind) == {"left_paused"}


def test_the_fate_of_each_kind_of_unfinished_work(downwind, airflow):
    states = {
        "work": "queued",
        "slow": "deferred",
        "after": "scheduled",
        "retrying": "restarting",
        "sensor": "scheduled",
    }
    for task_id, state in states.items():
        which = f"task_id = '{task_id}' AND run_id = 'second'"
        airflow.execute(f"UPDATE task_instance SET state = '{state}', try_number = 1 WHERE {which}")
    airflow.execute("UPDATE task_instance SET next_method = 'resume' WHERE task_id = 'sensor'")
    airflow.execute("UPDATE dag_run SET state = 'running', run_type = 'backfill' WHERE dag_id = 'once'")
    conf = pickle.dumps({"price": Decimal(1)}).hex()
    airflow.execute(f"UPDATE dag_run SET state = 'queued', conf = x'{conf}' WHERE dag_id = 'orders'")
    said = downwind("import-airflow", airflow.home)
    with downwind.reading() as tx:
        found = {name: (task.state, task.try_number) for name, task in tasks_of(tx, "in_flight", "second").items()}
        assert found == dict.fromkeys(states, ("failed", 1)) | {"after": ("none", 0)}
        assert [run.state for run in runs.find(tx, FindRuns(dag_ids=("once", "orders")))] == ["failed", "failed"]
    assert all(f"in_flight second {name}\n" in said for name in states.keys() - {"after"})
    assert "once scheduled__2024" in said and "orders first" in said


def test_the_tables_of_airflow_2_0(downwind, airflow):
    """The dump is cut back to them: no map indexes, intervals, notes or datasets, and runs known by their dates."""
    script = "DELETE FROM task_instance WHERE map_index > 0; DELETE FROM xcom WHERE map_index > 0;"
    for table in ("task_instance", "xcom"):
        script += f"""
            ALTER TABLE {table} ADD execution_date;
            UPDATE {table} SET execution_date = r.execution_date FROM dag_run r
                WHERE r.dag_id = {table}.dag_id AND r.run_id = {table}.run_id;
            ALTER TABLE {table} DROP run_id; ALTER TABLE {table} DROP map_index;"""
    script += "ALTER TABLE xcom DROP dag_run_id; ALTER TABLE task_instance DROP updated_at;"
    script += "".join(
        f"ALTER TABLE dag_run DROP {name};" for name in ("data_interval_start", "data_interval_end", "queued_at")
    )
    gone = ("dataset", "dataset_event", "task_map", "task_instance_history", "task_instance_note", "dag_run_note")
    airflow.execute(script + "".join(f"DROP TABLE {name};" for name in gone))
    found = fates(downwind("import-airflow", airflow.home))
    assert (found["runs"][0], found["task instances"][0], found["XComs"][0]) == (13, 27, 22)
    with downwind.reading() as tx:
        assert dags.get(tx, "cron_catchup").last_interval.start == datetime(2024, 1, 2, 6, tzinfo=UTC)


def test_a_wrong_or_missing_key_imports_nothing(downwind, airflow):
    (airflow.home / "airflow.cfg").unlink()
    assert "no Fernet key was found" in downwind.refused("import-airflow", airflow.home)
    assert "'warehouse' is encrypted" in downwind.refused(
        "import-airflow", airflow.home, "--fernet-key", "A" * 43 + "="
    )
    assert not downwind.home.exists()
    assert "Variables" not in fates(downwind("import-airflow", airflow.home, "--without-secrets"))
    assert fates(downwind("import-airflow", airflow.home, "--fernet-key", KEY))["Variables"] == (3, 0, 0, 0)


def test_what_is_no_airflow_database_is_refused_by_name(downwind, postgres_url):
    Path("notes.db").write_text("not a database, though long enough to be looked at" * 9)
    for source, complaint in {
        "nowhere": "There is no file or folder nowhere",
        ".": "No Airflow was found",
        "notes.db": "not a database",
        "mysql://u:hunter2@127.0.0.1/airflow": "only SQLite and PostgreSQL",
        "postgresql://u:p@hunter2@127.0.0.1/airflow": "%40 for each @",
        postgres_url: "lacks Airflow's tables",
        postgres_url.replace("tester@", "nobody:hunter2@"): "cannot be read",
    }.items():
        said = downwind.refused("import-airflow", source)
        assert complaint in said and "hunter2" not in said


def test_a_terminal_gets_a_progress_bar(downwind, airflow):
    ours, theirs = pty.openpty()
    command = [DOWNWIND, "import-airflow", airflow.home]
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", 0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"14/14" in shown


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_plain_data_is_read_out_of_a_pickle(protocol):
    shared = ["twice"]
    value = CONF | {"big": [-(2**70), 300, 70000], "tuples": [(), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4)], 5: shared}
    value |= {"again": shared, "long": [str(number) for number in range(1500)]}
    assert pickles.as_json(pickle.dumps(value, protocol)) == json.dumps(value)


def test_no_other_pickle_is_read_or_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    loop, doubling = [], []
    loop.append(loop)
    for _ in range(60):
        doubling = [doubling, doubling]
    for data in (*map(pickle.dumps, ({"a": Marker()}, b"bytes", {(1, 2): 3}, loop, doubling)), pickle.dumps(CONF)[:-9]):
        with pytest.raises(ValueError):
            pickles.as_json(data)
    assert not (tmp_path / "ran").exists()
