import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from cryptography.fernet import Fernet
from msgspec.structs import asdict
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from downwind.actions import dag_files, edits
from downwind.actions.runs import Trigger, trigger
from downwind.core import wire
from downwind.core.asks import FindRuns, PushXCom, SetVariable, TriggerRun
from downwind.core.assets import AssetSpec, TriggerSpec
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.messages import Ended, Errand, ErrandDone, Hello, Launch, Parsed, Reply, Request, TriggerEnded
from downwind.core.outcomes import Deferred, Fired, Succeeded
from downwind.core.records import ConnectionRecord, Deferral, PoolRecord, Stored, VariableRecord
from downwind.core.schedules import Custom
from downwind.core.spec import Fixed, OutputOf
from downwind.scheduler import chores
from downwind.scheduler.turns import Deposed, Scheduler
from downwind.settings import Settings, disks
from downwind.store import assets, connections, instances, leadership, pools, receipts, runs, tables, variables
from downwind.store.backends import Sqlite, StoreError
from downwind.store.backends.base import driver_of
from downwind.store.cipher import WrongKey
from downwind.store.database import Database
from tests.support.table import BOOM, dag, task


@pytest.fixture
def open_database(tmp_path, database_url):
    opened = []

    def open_(**environment):
        base = {"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": database_url or ""}
        opened.append(Database(Settings(base | environment)))
        return opened[-1]

    yield open_
    for database in opened:
        database.close()


@pytest.fixture
def database(open_database):
    return open_database(AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION="False")


def start(database, spec):
    with database.write() as tx:
        dag_files.record_parse(tx, Parsed("file.py", "source", (spec,)))
        record = trigger(
            tx, Trigger(dag_id=spec.dag_id, triggered_by="cli", run_id="one", conf={"n": 2**70, "s": "\0"})
        )
    scheduler = Scheduler(database, fence=0)
    return scheduler, record, launches(scheduler.turn([Hello("worker")]))


def launches(orders):
    return [order for order in orders if isinstance(order, Launch)]


def ask(scheduler, body, launch_id=None, number=1):
    orders = scheduler.turn([Request(number, body, launch_id)])
    return next(order for order in orders if isinstance(order, Reply))


def test_what_is_stored_is_what_the_scheduler_holds(database):
    spec = dag(task("list"), task("each", "list", expansion=OutputOf("list"), retries=1), task("last", "each"))
    scheduler, record, pending = start(database, spec)
    deferred = Deferred(Deferral(TriggerSpec("a.B", "{}"), "resume"), datetime.now(UTC) + timedelta(hours=1))
    for outcome in (Succeeded(length=3), BOOM, deferred, Succeeded(skips=("last",))):
        pending += launches(scheduler.turn([Request(1, Ended(outcome, datetime.now(UTC)), pending.pop().id)]))
        live = scheduler.board.runs[record.id]
        with database.read() as tx:
            assert runs.get(tx, record.id) == live.record
            stored = instances.of_run(tx, record.id)
        assert list(map(asdict, stored)) == sorted(
            map(asdict, live), key=lambda one: (one["task_id"], one["map_index"])
        )


def test_a_request_that_is_sent_twice_triggers_one_run(database):
    scheduler, _, (launch,) = start(database, dag(task("a")))
    first, again = (ask(scheduler, TriggerRun("dag", "child"), launch.id) for _ in range(2))
    assert wire.decode(first.unwrap(), dict)["id"] == wire.decode(again.unwrap(), dict)["id"]
    with pytest.raises(Conflict):
        ask(scheduler, TriggerRun("dag", "child"), launch.id, number=2).unwrap()
    with database.read() as tx:
        assert len(runs.find(tx, FindRuns())) == 2


def test_a_write_that_is_sent_again_after_a_crash_undoes_nothing(database):
    scheduler, _, (launch,) = start(database, dag(task("a")))
    asks = [SetVariable("key", "old"), *[TriggerRun("dag", "child", reset=True)] * 3]
    requests = [Request(number, body, launch.id) for number, body in enumerate(asks)]
    scheduler.turn(requests)
    with database.write() as tx:
        variables.put(tx, VariableRecord("key", "new"))
    Scheduler(database, fence=0).turn([Hello("worker", (launch.id,)), *requests])
    with database.read() as tx:
        assert variables.get(tx, "key").value == "new"
        assert runs.named(tx, "dag", "child").clear_number == 2


def test_a_watchers_event_counts_though_its_file_broke_while_it_was_on_its_way(database):
    asset = AssetSpec("queue", "queue", watchers=(TriggerSpec("a.B", "{}"),))
    scheduler, _, _ = start(database, dag(task("a"), asset_condition=asset))
    event = TriggerEnded("watcher", Fired("1"), "receipt", ("queue", "queue"))
    scheduler.turn([Request(1, Parsed("file.py", "(", error="SyntaxError")), Request(2, event)])
    with database.read() as tx:
        assert [event.extra["payload"] for event in assets.owed(tx, "dag")] == [1]


def test_a_plain_task_that_is_edited_to_be_mapped_leaves_no_tries_to_clash_with(database):
    scheduler, _, (launch,) = start(database, dag(task("a", retries=1)))
    ask(scheduler, Ended(BOOM, datetime.now(UTC)), launch.id)
    orders = scheduler.turn([Request(2, Parsed("file.py", "source", (dag(task("a", expansion=Fixed(1))),)))])
    assert [launch.instance.map_index for launch in launches(orders)] == [0]
    with database.read() as tx:
        assert not tx.execute(select(tables.past_tries)).all()


def test_a_dag_that_is_deleted_while_its_timetable_is_asked_is_asked_again_when_it_is_back(database):
    parsed, scheduler = Parsed("file.py", "source", (dag(task("a"), schedule=Custom("own")),)), Scheduler(database, 0)

    def errands(*reports):
        return [order for order in scheduler.turn(reports) if isinstance(order, Errand)]

    (asked,) = errands(Hello("worker"), Request(1, parsed))
    with database.write() as tx:
        edits.delete_dag(tx, "dag")
    assert not errands(Request(2, ErrandDone(asked.id, wire.raw([]))))
    assert [errand.job for errand in errands(Request(3, parsed))] == [asked.job]


def test_only_the_latest_receipts_are_kept(database, monkeypatch):
    monkeypatch.setattr(receipts, "KEPT", 2)
    with database.write() as tx:
        for name in "abc":
            receipts.add(tx, name, wire.raw(name))
        assert [receipts.answer_to(tx, name) for name in "abc"] == [None, wire.raw("b"), wire.raw("c")]


def test_a_push_that_cannot_be_kept_is_refused_and_harms_nothing(database):
    scheduler, _, (launch,) = start(database, dag(task("a")))
    for key, task_id, launch_id, refusal in [
        ("nul\0", "a", launch.id, Invalid),
        ("key", "absent", launch.id, NotFound),
        ("key", "a", f"{launch.id}-of-an-earlier-try", Conflict),
    ]:
        with pytest.raises(refusal):
            ask(scheduler, PushXCom("dag", "one", task_id, -1, key, Stored("1")), launch_id).unwrap()
    assert ask(scheduler, PushXCom("dag", "one", "a", -1, "key", Stored("1")), launch.id).refusal is None


def test_a_deposed_scheduler_can_change_nothing(database):
    scheduler, record, (launch,) = start(database, dag(task("a")))
    with database.write() as tx:
        assert leadership.seize(tx, "usurper") == 1
    with database.write() as tx:
        assert leadership.seize(tx, "a third") is None
    with pytest.raises(Deposed):
        scheduler.turn([Request(1, Ended(Succeeded(), datetime.now(UTC)), launch.id)])
    with database.read() as tx:
        assert instances.of_run(tx, record.id)[0].state == "running"


def test_a_scheduler_that_is_deposed_as_it_starts_leaves_the_changes_to_the_next(database):
    with database.write() as tx:
        leadership.seize(tx, "usurper")
        tx.post("pools")
    with pytest.raises(Deposed):
        Scheduler(database, fence=0)
    with database.write() as tx:
        assert tx.take_changes() == [("pools", "")]


@pytest.mark.timeout(30)
def test_a_process_that_freezes_in_a_write_aside_holds_up_no_writer(tmp_path, postgres_url):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": postgres_url}))
    with database.aside() as frozen:
        assert leadership.stand_by(frozen)
        with database.write() as tx:
            assert leadership.renew(tx, has_worker=True, worker_key="key")
    database.close()


@pytest.mark.timeout(30)
def test_the_leader_ends_a_writer_that_froze_amid_the_rows_of_a_statement(tmp_path, postgres_url, monkeypatch):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": postgres_url}))
    monkeypatch.setattr(chores, "_STALLED_AFTER", 1)
    with closing(database), closing(psycopg.connect(postgres_url)) as frozen:
        frozen.execute("SELECT * FROM downwind.leadership FOR UPDATE")
        frozen.pgconn.enter_pipeline_mode()
        frozen.pgconn.send_query_params(b"SELECT 1", None)
        frozen.pgconn.flush()
        with chores.doing_chores(database), database.write() as tx:
            assert tx.fence == 0


@pytest.mark.parametrize(("query", "milliseconds"), [("", 60_000), ("?tcp_user_timeout=5000", 5000)])
def test_a_server_that_vanishes_is_not_waited_for_long(tmp_path, postgres_url, query, milliseconds):
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": postgres_url + query}))
    with closing(database), database.read() as tx:
        options = driver_of(tx.connection).info.get_parameters()
    assert (options["keepalives_idle"], options["tcp_user_timeout"]) == ("10", str(milliseconds))


@pytest.mark.parametrize("is_glance", [False, True])
def test_a_read_or_a_glance_at_a_snapshot_sees_no_later_write(database, is_glance):
    for keys in ([], ["0"]):
        with database.glance(snapshot=True) if is_glance else database.read() as tx:
            assert variables.keys(tx) == keys
            with database.write() as writing:
                variables.put(writing, VariableRecord(str(len(keys)), "value"))
            assert variables.keys(tx) == keys


def test_moments_come_back_in_utc_whatever_zone_the_session_would_have(open_database, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Kolkata")
    with open_database().write() as tx:
        dag_files.record_parse(tx, Parsed("a.py", ""))
        assert tx.execute(select(tables.dag_files.c.parsed_at)).scalar_one().tzinfo is UTC


@pytest.mark.parametrize("snapshot", [False, True])
def test_a_write_after_a_glance_is_still_undone_when_it_fails(database, snapshot):
    with pytest.raises(DBAPIError), database.glance(snapshot=snapshot) as tx:
        tx.connection.exec_driver_sql("SELECT nothing")
    with pytest.raises(ZeroDivisionError), database.write() as tx:
        variables.put(tx, VariableRecord("key", "value"))
        raise ZeroDivisionError
    with database.glance() as tx:
        assert variables.keys(tx) == []


def test_appended_rows_come_back_in_order_and_as_they_were(database):
    at = datetime(2024, 2, 29, 1, 2, 3, 4, UTC)
    rows = [
        {"run": 2**40, "task_id": task_id, "map_index": -1, "try_number": 0, "old": "", "new": "null", "at": at}
        for task_id in ("z", None, "é %s \\ '\"")
    ]
    with database.write() as tx:
        tx.append(tables.transitions, [row | {"cause": "a\0b"} for row in rows])
        found = tx.execute(select(*tables.transitions.c[*rows[0], "cause"]).order_by(tables.transitions.c.id))
        assert [row._asdict() for row in found] == [row | {"cause": "a\\0b"} for row in rows]


def test_writers_take_turns(open_database):
    def count_up(database):
        for _ in range(20):
            with database.write() as tx:
                pools.put(tx, PoolRecord("default_pool", pools.get(tx, "default_pool").slots + 1))

    threads = [threading.Thread(target=lambda: count_up(open_database())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with open_database().read() as tx:
        assert pools.get(tx, "default_pool").slots == 128 + 80


def test_secrets_are_encrypted_and_a_wrong_key_destroys_nothing(open_database):
    keys = [Fernet.generate_key().decode() for _ in range(2)]
    connection = ConnectionRecord(conn_id="db", conn_type="postgres", password="plain-1", extra='{"k": "plain-2"}')
    with open_database(AIRFLOW__CORE__FERNET_KEY=keys[0]).write() as tx:
        variables.put(tx, VariableRecord("name", "plain-3"))
        connections.put(tx, connection)
        assert "plain" not in str([tx.execute(select(table)).all() for table in (tables.variables, tables.connections)])
    with open_database(AIRFLOW__CORE__FERNET_KEY=keys[1]).read() as tx, pytest.raises(WrongKey, match="'name'"):
        variables.get(tx, "name")
    with open_database(AIRFLOW__CORE__FERNET_KEY=f"{keys[1]},{keys[0]}").read() as tx:
        assert (variables.get(tx, "name").value, connections.get(tx, "db")) == ("plain-3", connection)


@pytest.mark.parametrize("url", ["mysql://me:hidden@db/x", "no address", "postgresql://me:hidden@127.0.0.1:1/x"])
def test_a_database_that_cannot_be_used_is_named_without_its_password(tmp_path, url):
    with pytest.raises(StoreError) as refusal:
        Database(Settings({"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": url}))
    assert "hidden" not in str(refusal.value)


@pytest.mark.parametrize(("name", "listed"), [("share", "share"), ("my données", r"my\040données")])
def test_sqlite_is_refused_on_a_network_file_system_and_not_beside_it(tmp_path, monkeypatch, name, listed):
    mounts = [("/", "ext4"), (f"{tmp_path}/{listed}", "tmpfs"), (f"{tmp_path}/{listed}", "nfs4")]
    (tmp_path / "mounts").write_text("".join(f"device {point} {kind} rw 0 0\n" for point, kind in mounts), "utf-8")
    monkeypatch.setattr(disks, "_MOUNTS", tmp_path / "mounts")
    with pytest.raises(StoreError, match=r"network file system \(nfs4\)"):
        Sqlite(tmp_path / name / "home" / "downwind.db")
    Sqlite(tmp_path / f"{name}-local" / "downwind.db")
