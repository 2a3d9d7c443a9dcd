"""Each cause, brought about for real, and the sentence that names it."""

import re

import pytest

from downwind.actions import explaining, lookup
from downwind.settings import Settings
from downwind.store.database import Database
from tests.support.waiting import until

HEAD = """
import time
from datetime import datetime, timedelta
from airflow.sdk import DAG, Asset, dag, task, task_group
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.providers.standard.sensors.filesystem import FileSensor
JAN = datetime(2024, 1, 1)
def fail(): raise KeyError("price")
def hang(): time.sleep(600)
def chain(first, *names):
    for name in names:
        first = first >> Empty(task_id=name)
"""


@pytest.fixture(scope="module")
def says(live):
    """Waits until the answer holds this text, in which `...` stands for anything."""
    database = Database(Settings(live.engine.env))

    def ask(dag_id, run_id=None, task_id=None):
        with database.read() as tx:
            if run_id is None:
                return str(explaining.of_dag(tx, dag_id))
            record = lookup.run(tx, dag_id, run_id)
            return str(explaining.of_task(tx, record, task_id) if task_id else explaining.of_run(tx, record))

    def says(subject, text):
        pattern = re.compile(re.escape(text).replace(r"\.\.\.", ".*"), re.DOTALL)
        until(lambda: pattern.search(ask(*subject.split())), lambda: f"{text!r} in {ask(*subject.split())!r}", 30)

    yield says
    database.close()


@pytest.fixture
def run(live):
    def run(dag_id, body, options=""):
        live.engine.add(
            dag_id, f"{HEAD}\nwith DAG({dag_id!r}, {options}):\n" + "".join(f"    {line}\n" for line in body)
        )
        return live.engine.trigger(dag_id, dag_run_id="r")

    return run


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"e.py": HEAD + "DAG('{}', schedule=oops)"}, "its file e.py fails to load (NameError: name 'oops'"),
        (
            {"old/o.py": HEAD + "DAG('{}')", ".airflowignore": "old"},
            "its file old/o.py is left out by an .airflowignore",
        ),
        ({"s.py": "from factory import make_dag\nmake_dag('{}')"}, "its file s.py is not run, as it lacks the word"),
        ({"../w.py": HEAD + "DAG(dag_id='{}')"}, "it seems to be in ...w.py, and DAGs are read only from"),
        (
            {"u.py": HEAD + "@dag(schedule=None)\ndef {}(): pass"},
            "u.py names it and loads, but makes no DAG...must be called",
        ),
        ({"n.py": HEAD + "d = DAG('{}s')"}, "no file in ... defines it.\nDid you mean"),
    ],
    ids=["error", "ignored", "safe_mode", "astray", "uncalled", "typo"],
)
def test_a_dag_that_is_missing(live, says, request, files, text):
    dag_id = request.node.callspec.id
    for name, source in files.items():
        live.engine.write(name, source.format(dag_id))
    says(dag_id, f"There is no DAG '{dag_id}': {text}")


def test_a_dag_that_is_defined_twice_then_broken_then_gone(live, says):
    live.engine.add("twin", HEAD + "d = DAG('twin')")
    copy = live.engine.write("twin2.py", HEAD + "d = DAG('twin')")
    says("twin", "twin2.py defines the same id, and the one in twin.py is in force.")
    copy.unlink()
    original = live.engine.write("twin.py", HEAD + "1 / 0")
    says("twin", "The DAG 'twin' cannot run: its file twin.py fails to load (ZeroDivisionError")
    original.unlink()
    says("twin", "its file twin.py is gone.")


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", "it has no schedule.\nTo start a run now: `downwind dags trigger manual`."),
        ("schedule='@daily', is_paused_upon_creation=True", "it is paused.\nRun `downwind dags unpause paused`."),
        (
            "schedule='@daily', start_date=datetime(2100, 1, 1)",
            "its start_date, 2100-01-01 00:00:00 UTC, is in the future",
        ),
        ("schedule='@daily', start_date=JAN, end_date=JAN", "its end_date, 2024-01-01 00:00:00 UTC, leaves no date"),
        ("schedule='@once', start_date=JAN", "its schedule is @once, and it has had that run."),
        ("schedule='@yearly', start_date=JAN", "its next run is due at ...-01-01 00:00:00 UTC."),
        ("schedule=[Asset('a'), Asset('b')]", "it waits for the assets 'a', 'b'."),
        ("schedule=Asset('a') | Asset('b')", "it waits for one or more of the assets 'a', 'b'."),
    ],
    ids=["manual", "paused", "early", "late", "once", "yearly", "assets", "either"],
)
def test_a_dag_that_gets_no_run(live, says, request, options, text):
    dag_id = request.node.callspec.id
    live.engine.add(dag_id, f"{HEAD}\nwith DAG({dag_id!r}, {options}): Empty(task_id='a')")
    says(dag_id, f"The DAG '{dag_id}' starts no run now: ...{text}")


def test_the_run_limit(live, says, run):
    options = "schedule='@daily', start_date=JAN, catchup=True, max_active_runs=1"
    run("limited", ["task(hang)()"], options)
    says("limited", "waits for 'hang': it has been running since ...Its next run is due, but max_active_runs allows 1")
    says("limited r hang", "'hang' waits: max_active_runs allows 1 at once, and is taken up by 'scheduled__2024-01-01")


def test_a_pool_is_followed_up_the_graph_past_what_merely_runs(live, says, run):
    body = ["task(hang)() >> (last := Empty(task_id='last'))", "chain(task(hang, task_id='a', pool='db')(), 'b', 'c')"]
    run("pooled", [*body, "last.dag.get_task('c') >> last"])
    says("pooled r last", "'last' waits for 'a' (by way of 'c' and 'b'): its pool 'db' does not exist.\nCreate it with")
    live.engine.api("POST", "/pools", {"name": "db", "slots": 1})
    says("pooled r a", "'a' has not ended: it has been running since ...`downwind tasks logs pooled a r --follow`")
    run("rival", ["task(hang, pool='db')()"])
    says("rival", "The run r waits for 'hang': its pool 'db' allows 1 at once, and is taken up by 'pooled.a'.")


def test_slots_that_sensors_hold(says, run):
    sensor = "FileSensor(task_id='look', filepath='/no/such.csv', priority_weight=9)"
    run("sensed", [sensor, "task(hang)()"], "max_active_tasks=1")
    says(
        "sensed r hang",
        "max_active_tasks allows 1 at once, and is taken up by sensors alone: 'sensed.look'...reschedule",
    )
    says("sensed r look", "this sensor has waited since ... UTC (FileSensor with filepath='/no/such.csv'")


def test_waits_without_a_process(says, run):
    run(
        "idle",
        [
            "FileSensor(task_id='poke', filepath='/no/a.csv', mode='reschedule')",
            "FileSensor(task_id='defer', filepath='/no/b.csv', deferrable=True)",
            "task(fail, retries=1, retry_delay=timedelta(hours=1))()",
        ],
    )
    says(
        "idle r poke", "this sensor has waited since ..., and looks again at ... (FileSensor with filepath='/no/a.csv'"
    )
    says("idle r defer", "it has waited since ... for its ...Trigger to fire (FileSensor with filepath='/no/b.csv'")
    says(
        "idle r fail", "'fail' waits: it failed (KeyError: 'price'), and is tried again at ...\nClear it to retry now."
    )


def test_the_earlier_run(live, says):
    live.engine.add("past", f"{HEAD}\nwith DAG('past'): task(fail, depends_on_past=True)()")
    live.engine.trigger("past", dag_run_id="one", logical_date="2024-01-01T00:00:00Z").wait()
    live.engine.trigger("past", dag_run_id="two", logical_date="2024-01-02T00:00:00Z")
    says("past two fail", "it depends on the past, and 'fail' in the run one is failed.\nClear that task")


def test_failures_and_skips(says, run):
    ended = run(
        "ended",
        [
            "chain(task(fail)(), 'f1', 'f2', 'f3', 'f4')",
            "pick = task.branch(lambda: 'taken', task_id='pick')()",
            "pick >> Empty(task_id='taken') >> Empty(task_id='rescue', trigger_rule='one_failed')",
            "chain(pick, 's1', 's2')",
            "task(lambda n: n, task_id='none').expand(n=[])",
            "task(lambda n: 1 / n, task_id='each').expand(n=[1, 0, 2]) >> Empty(task_id='sum')",
        ],
    ).wait()
    says("ended r f4", "'f4' did not run, as 'fail' (by way of 'f3' and 2 more) failed: KeyError: 'price'.\nRead `")
    says("ended r s2", "'s2' was skipped, as 's1' was skipped: 'pick' chose not to follow it.")
    says(
        "ended r rescue", "'rescue' was skipped at ...: its trigger rule one_failed cannot be met (upstream: 1 success)"
    )
    says("ended r none", "it is mapped over nothing.")
    says("ended r sum", "as 'each[1]' failed: ZeroDivisionError...--map-index 1")
    says("ended r each", "'each[1]' failed at")
    says("ended r taken", "'taken' succeeded at ... UTC")
    says("ended", "The run r failed at ..., as '...' failed: ...Error")
    ended.mark("taken", "failed")
    says("ended r taken", "'taken' failed at ...admin")


def test_a_run_that_timed_out(says, run):
    run("overdue", ["task(hang)()"], "dagrun_timeout=timedelta(seconds=0.2)")
    says("overdue r", "it outlasted its dagrun_timeout.")
    says("overdue r hang", "'hang' was skipped at ...: its run took over 0:00:00.2")


def test_with_no_scheduler(idle):
    idle.engine.write("a.py", f"{HEAD}\nwith DAG('a'): chain(Empty(task_id='one'), 'two')")
    idle("dags", "trigger", "a")
    assert idle("why", "a", "latest", "two") == (
        "'two' waits: no scheduler is running.\nStart one with `downwind standalone`.\n"
    )
    assert idle.rows("why", "a")[0]["title"] == "Scheduler Alive"
