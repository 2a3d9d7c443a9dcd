import io
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert, update

from downwind.actions import backfills as backfill_actions
from downwind.actions import dag_files
from downwind.actions.assets import record_event
from downwind.actions.cleaning import Cleaning
from downwind.core.assets import AssetSpec, AssetUpdate
from downwind.core.cron import Cron
from downwind.core.journal import Journal, Key
from downwind.core.messages import Parsed
from downwind.core.records import Instance, RunRecord
from downwind.core.schedules import Custom, Interval, Ticks
from downwind.core.spec import DagSpec, TaskSpec
from downwind.core.states import RunState, RunType, TaskState
from downwind.settings import Settings
from downwind.store import backfills, dags, instances, runs, tables
from downwind.store.cleaning import Scope
from tests.operations.stored import contents, opened, violations
from tests.support import invariants
from tests.support.dags import HEAD, noted
from tests.support.waiting import until

FOR_GOOD = ("db", "clean", "--clean-before-timestamp", "2100-01-01", "--yes", "--skip-archive")
DAILY = Ticks(Cron("0 0 * * *", "UTC"))
STATES = {"s": RunState.SUCCESS, "f": RunState.FAILED, "q": RunState.QUEUED}


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(number)


def lay_out(tx, history, *, dag_id="d", reached=None, shift=0, **spec):
    """A run a day, each a letter for its state. A capital is a manual run."""
    spec = DagSpec(dag_id=dag_id, tasks=(TaskSpec(task_id="t"),), **spec)
    dag_files.record_parse(tx, Parsed(path=f"{dag_id}.py", source="", dags=(spec,), seconds=0))
    dag = dags.get(tx, dag_id)
    if reached is not None:
        dags.change(tx, dag, last_interval=Interval(day(reached), day(reached)))
    for number, letter in enumerate(history):
        record = RunRecord(
            dag_id=dag_id,
            run_id=str(number),
            run_type=RunType.MANUAL if letter.isupper() else RunType.SCHEDULED,
            state=STATES[letter.lower()],
            version_id=dag.version_id,
            logical_date=day(number + shift),
            run_after=day(number + shift),
            end_date=None if letter in "qQ" else day(number),
            triggered_by="test",
        )
        runs.add(tx, record)


def left(history):
    kept = {row.run_id for row in contents()["runs"] if row.dag_id == "d"}
    return "".join(letter if str(number) in kept else "." for number, letter in enumerate(history))


@pytest.fixture
def database(downwind):
    with opened() as database:
        yield database


@pytest.mark.parametrize(
    ("history", "expected", "dag"),
    [
        ("sssss", "....s", {}),
        ("ssfff", ".s..f", {}),  # prev_start_date_success
        ("ssfqsss", ".sfq..s", {}),  # depends_on_past
        ("sffSSqss", "..f.Sq.s", {}),  # With catchup, it looks past manual runs.
        ("ssSSS", ".s..S", {}),
        ("fffff", "..fff", {"max_consecutive_failed_runs": 3}),
        ("sssSSS", "..sSSS", {"schedule": DAILY, "reached": 2}),  # Catch-up has yet to pass these.
        ("SSS", "SSS", {"schedule": DAILY}),
        ("SSS", "..S", {"schedule": DAILY, "shift": 0.5}),  # It would never give these dates.
        ("ssSS", ".sSS", {"schedule": Custom("Own"), "reached": 1}),
    ],
)
def test_the_runs_that_the_future_depends_on_stay(database, history, expected, dag):
    with database.write() as tx:
        lay_out(tx, history, **dag)
    dry, real = (Cleaning(database, Scope(day(99)), is_dry=is_dry) for is_dry in (True, False))
    assert list(dry.batches(size=2)) and left(history) == history
    list(real.batches(size=2))
    assert left(history) == expected
    assert dry.deleted["run"] == real.deleted["run"] == expected.count(".")


def test_only_what_is_old_and_chosen_goes(downwind, database):
    with database.write() as tx:
        lay_out(tx, "ssssssss")
        lay_out(tx, "q", dag_id="sensing", shift=1)
        backfill = backfills.BackfillRecord(dag_id="d", from_date=day(2), to_date=day(2))
        backfills.save(tx, backfill)
        tx.execute(update(tables.runs).where(tables.runs.c.run_id == "2").values(backfill_id=backfill.id))
    for words in (("--dag-ids", "sensing"), ("--dag-ids", ""), ("--exclude-dag-ids", "d"), ("-t", "log,job")):
        downwind(*FOR_GOOD, *words)
    for words, said in (
        (("--exclude-dag-ids", "typo"), "typo"),
        (("-t", "dag"), "dags delete"),
        (("-t", "task_instance"), "Add dag_run"),
        (("-t", "nonsense"), "no table 'nonsense'"),
    ):
        assert said in downwind.refused(*FOR_GOOD, *words)
    assert "--skip-archive" in downwind.refused(*FOR_GOOD[:-1])
    assert left("ssssssss") == "ssssssss"

    downwind(*FOR_GOOD, "--clean-before-timestamp", "2024-01-06", "-t", "dag_run,task_instance", "--batch-size", "1")
    assert left("ssssssss") == ".ss..sss"
    with database.write() as tx:
        backfill_actions.cancel(tx, backfill.id)
    assert "Deleted 1 backfill" in downwind(*FOR_GOOD)
    assert left("ssssssss") == ".s.....s"


def test_versions_and_events_go_once_no_run_needs_them(database):
    with database.write() as tx:
        versions = []
        for number in range(3):
            lay_out(tx, "s", shift=number, description=str(number))
            tx.execute(update(tables.runs).where(tables.runs.c.run_id == "0").values(run_id=f"day {number}"))
            versions.append(dags.get(tx, "d").version_id)
        # The last run did some of its work under the version before its own.
        earlier = Instance(task_id="t", state=TaskState.SUCCESS, version_id=versions[1])
        journal = Journal()
        journal.written[Key(3, "t", -1)] = earlier
        instances.save(tx, journal)
        for consumer in (1, None, 3, 2, 2):
            event = record_event(tx, AssetUpdate(AssetSpec("a", "a")))
            tx.execute(insert(tables.asset_deliveries).values(event_id=event.id, dag_id="d", run=consumer))
    dry, real = (Cleaning(database, Scope(day(40_000)), is_dry=is_dry) for is_dry in (True, False))
    assert [*dry.batches(), *real.batches()]
    assert dry.deleted == real.deleted == {"run": 2, "DAG version": 1, "asset event": 2}
    after = contents()
    assert [row.id for row in after["dag_versions"]] == versions[1:]
    assert [row.id for row in after["asset_events"]] == [2, 3, 5]


def test_a_run_that_is_cleared_after_it_was_found_stays(database, monkeypatch):
    with database.write() as tx:
        lay_out(tx, "sss")
    write = database.write

    def clear_then_write():
        with write() as tx:
            tx.execute(update(tables.runs).where(tables.runs.c.run_id == "0").values(state="queued", end_date=None))
        return write()

    monkeypatch.setattr(database, "write", clear_then_write)
    list(Cleaning(database, Scope(day(99))).batches())
    assert left("qss") == "q.s"


def test_a_dry_run_tells_just_what_cleaning_then_does(downwind, fill, database_url, monkeypatch):
    fill(database_url)
    before = contents()
    promised = downwind(*FOR_GOOD, "--dry-run")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "Nothing was changed" in downwind.refused(*FOR_GOOD[:-2])
    assert contents() == before
    assert sorted(downwind(*FOR_GOOD).splitlines()) == sorted(promised.replace("Would delete", "Deleted").splitlines())

    after = contents()
    assert all(len(after[name]) < len(before[name]) for name in ("runs", "audit_log", "transitions"))
    owed = [row for row in before["asset_deliveries"] if row.run is None]
    assert owed and owed == [row for row in after["asset_deliveries"] if row.run is None]
    unfinished = {row.id for row in before["runs"] if row.end_date is None}
    for name in ("task_instances", "xcoms", "past_tries", "input_requests", "deadlines"):
        assert all(row in after[name] for row in before[name] if row.run in unfinished)
    assert all(after[name] == before[name] for name in ("dags", "errands", "files", "variables", "asset_state"))
    assert "it made an asset event that is still needed" in promised
    with opened() as database:
        assert not violations(database)


def test_retention_takes_logs_and_files_and_the_schedule_goes_on_where_it_was(new_engine, postgres_url):
    source = """
LARGE = Asset("large")
with DAG("aging", schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, {}), catchup=True):
    @task(depends_on_past=True, outlets=[LARGE])
    def make(ds, prev_data_interval_end_success):
        note("made", [ds, str(prev_data_interval_end_success)[:10]])
        return "x" * 70_000
    make()
"""
    engine = new_engine(postgres_url)
    engine.write("aging.py", HEAD + source.format(4))
    engine.start().wait_for_dag("aging")
    engine.wait_for_runs("aging", 4)
    engine.kill()
    with opened(engine.env) as database, database.write() as tx:
        tx.execute(update(tables.runs).values(end_date=tx.now - timedelta(31)))
        tx.execute(update(tables.runs).where(tables.runs.c.logical_date == day(2)).values(end_date=tx.now))
        tx.execute(update(tables.asset_events).values(timestamp=tx.now - timedelta(31)))
        assert Settings(engine.env).retention_days == 0

    engine.env["DOWNWIND_RETENTION_DAYS"] = "30"
    engine.start()
    until(lambda: "Deleted history" in engine.output, lambda: engine.output)
    assert "(run: 2, asset event: 3)" in engine.output
    settings = Settings(engine.env)
    assert len(list(settings.xcom_folder.iterdir())) == 2
    assert sorted(path.name[18:28] for path in settings.logs_folder.glob("*/run_id=*")) == ["2024-01-03", "2024-01-04"]

    engine.write("aging.py", HEAD + source.format(5))
    assert [run.state for run in engine.wait_for_runs("aging", 3)] == ["success"] * 3
    assert noted(engine, "made")[4:] == ["['2024-01-05', '2024-01-04']"]
    assert "Deleted the XComs of 2 runs" in engine.cli(*FOR_GOOD, "-t", "xcom").stdout
    assert len(engine.runs("aging")) == 3 and len(list(settings.xcom_folder.iterdir())) == 1
    engine.cli(*FOR_GOOD, "--keep-logs", check=True)
    assert len(engine.runs("aging")) == 1 and len(list(settings.logs_folder.glob("*/run_id=*"))) == 3
    with opened(engine.env) as database:
        invariants.check(database, quiet=True)
