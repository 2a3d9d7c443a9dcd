from datetime import UTC, datetime, timedelta
from itertools import pairwise

from tests.support.dags import HEAD, noted
from tests.support.waiting import until

DAYS = 'schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 3), catchup=True'

TIMETABLE = """
from airflow.timetables.base import DagRunInfo, DataInterval, Timetable
import pendulum

class OddDays(Timetable):
    def infer_manual_data_interval(self, run_after):
        note("timetable", os.getpid())
        return DataInterval(run_after.subtract(days=2), run_after)

    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        note("timetable", os.getpid())
        start = last_automated_data_interval.end if last_automated_data_interval else restriction.earliest
        return DagRunInfo.interval(start, start.add(days=2)) if start <= restriction.latest else None
"""


def days(runs):
    return [run.record["logical_date"][:10] for run in runs]


def test_catch_up_goes_oldest_first_and_one_at_a_time(engine):
    source = f"""
with DAG("in_turn", {DAYS}, max_active_runs=1):
    @task
    def work(ds):
        note("in_turn", ds)
    work() >> work()
"""
    engine.add("in_turn", HEAD + source)
    assert days(engine.wait_for_runs("in_turn", 3)) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert noted(engine, "in_turn") == [f"2024-01-0{day}" for day in (1, 1, 2, 2, 3, 3)]


def test_a_schedule_of_one_second_does_not_drift_and_stops_when_paused(engine):
    engine.add(
        "seconds", HEAD + 'dag = DAG("seconds", schedule=timedelta(seconds=1), start_date=datetime.fromtimestamp(0))'
    )
    moments = [datetime.fromisoformat(run.record["run_after"]) for run in engine.wait_for_runs("seconds", 4)]
    engine.api("PATCH", "/dags/seconds", {"is_paused": True})
    gaps = [later - earlier for earlier, later in pairwise(moments)]
    assert all(gap == timedelta(seconds=1) or gap >= timedelta(seconds=2) for gap in gaps)
    paused = engine.trigger("seconds")
    until(lambda: datetime.now(UTC) > datetime.fromisoformat(paused.record["run_after"]) + timedelta(seconds=1.2))
    assert (engine.runs("seconds")[-1].run_id, paused.state) == (paused.run_id, "queued")


def test_a_date_that_was_run_by_hand_is_passed_over_and_a_deleted_one_is_not_run_again(engine):
    engine.add("passed", HEAD + f'dag = DAG("passed", {DAYS}, is_paused_upon_creation=True)')
    engine.trigger("passed", dag_run_id="by_hand", logical_date="2024-01-02T00:00:00Z")
    engine.api("PATCH", "/dags/passed", {"is_paused": False})
    runs = engine.wait_for_runs("passed", 3)
    assert sorted(days(runs)) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    engine.api("DELETE", runs[1].path)
    engine.trigger("passed", dag_run_id="later").wait()
    assert [run.run_id for run in engine.runs("passed")] == [runs[0].run_id, "by_hand", "later"]


def test_a_run_for_the_future_waits_and_says_so(engine):
    engine.add("future", HEAD + 'with DAG("future"):\n    EmptyOperator(task_id="a")')
    far = engine.trigger("future", logical_date="2999-01-01T00:00:00Z")
    soon = engine.trigger("future", run_after=(datetime.now(UTC) + timedelta(seconds=0.5)).isoformat()).wait()
    assert soon.record["start_date"] >= soon.record["run_after"]
    assert (far.state, far.reasons("a")) == ("queued", "Its run is not due before 2999-01-01 00:00:00 UTC.")


def test_a_dag_that_keeps_failing_pauses_itself(engine):
    source = f"""
with DAG("failing", {DAYS}, max_active_runs=1, max_consecutive_failed_dag_runs=2):
    BashOperator(task_id="a", bash_command="false")
"""
    engine.add("failing", HEAD + source)
    until(lambda: engine.get("/dags/failing")["is_paused"])
    assert [run.state for run in engine.runs("failing")] == ["failed", "failed"]


def test_a_users_timetable_is_asked_in_a_worker(engine):
    dates = "start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 6)"
    source = f'dag = DAG("odd", schedule=OddDays(), {dates}, catchup=True)'
    engine.add("odd", HEAD + TIMETABLE + source)
    assert days(engine.wait_for_runs("odd", 3)) == ["2024-01-01", "2024-01-03", "2024-01-05"]
    manual = engine.trigger("odd", logical_date="2024-02-10T00:00:00Z").wait()
    assert manual.record["data_interval_start"][:10] == "2024-02-08"
    backfill = {"dag_id": "odd", "from_date": "2023-05-01T00:00:00Z", "to_date": "2023-05-04T00:00:00Z"}
    planned = engine.api("POST", "/backfills/dry_run", backfill)["backfills"]
    assert [row["logical_date"][:10] for row in planned] == ["2023-05-01", "2023-05-03"]
    assert not {str(engine.component(name).pid) for name in ("scheduler", "api")} & set(noted(engine, "timetable"))


def test_a_timetable_that_raises_is_a_warning(engine):
    engine.add("raises", HEAD + TIMETABLE + 'dag = DAG("raises", schedule=OddDays(), start_date=datetime(2024, 1, 1))')
    (warning,) = until(lambda: engine.get("/dagWarnings", dag_id="raises")["dag_warnings"])
    assert "TypeError" in warning["message"]


def test_a_run_waits_while_its_file_is_broken_and_then_takes_on_the_new_version(engine):
    source = """
with DAG("edited"):
    @task
    def first():
        note("edit_began", "")
        wait_for("edited")
    first() >> BashOperator(task_id="{}", bash_command="true")
"""
    engine.add("edited", HEAD + source.format("old"))
    run = engine.trigger("edited")
    until(lambda: noted(engine, "edit_began"))
    engine.write("edited.py", HEAD + "DAG(oops")
    until(lambda: engine.get("/dags/edited")["is_stale"])
    (engine.scratch / "edited").touch()
    assert "fails to load" in run.wait_for("first", "success").reasons("old")
    engine.write("edited.py", HEAD + source.format("new"))
    assert run.wait().states == {"first": "success", "old": "removed", "new": "success"}
    assert [run.tasks[name]["dag_version"]["version_number"] for name in ("first", "new")] == [1, 2]


def test_a_watcher_starts_a_run_for_each_event(engine):
    source = """
from airflow.providers.standard.triggers.file import FileDeleteTrigger
from airflow.sdk import AssetWatcher
watcher = AssetWatcher(name="flag", trigger=FileDeleteTrigger(str(SCRATCH / "flag"), poke_interval=0.05))
dag = DAG("watching", schedule=[Asset("flagged", watchers=[watcher])])
"""
    engine.add("watching", HEAD + source)
    for count in (1, 2):
        (engine.scratch / "flag").touch()
        assert engine.wait_for_runs("watching", count)[-1].record["run_type"] == "asset_triggered"
