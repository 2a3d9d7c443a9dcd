"""The commands that an engineer on call uses, against a running Downwind."""

import subprocess

from tests.support.engine import DOWNWIND
from tests.support.waiting import until

CHAIN = """
import os, pathlib, time
from datetime import datetime
from airflow.sdk import DAG, task

with DAG({dag_id!r}, schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 5), {more}):
    @task
    def extract():
        print("\\x1b[31mred\\x1b[0m \\x1b[2J")

    @task
    def load(dag_run=None):
        if dag_run.conf.get("fail") and not pathlib.Path(os.environ["SCRATCH"], "mended").exists():
            raise KeyError("price")

    @task
    def report():
        pass

    extract() >> load() >> report()
"""


def chain(live, dag_id, more=""):
    live.engine.add(dag_id, CHAIN.format(dag_id=dag_id, more=more))


def test_a_failed_run_is_watched_explained_and_repaired(live):
    chain(live, "shop")
    said = live("dags", "trigger", "shop", "-r", "r1", "-c", '{"fail": 1}', "--wait", status=1)
    assert said.index("success            extract") < said.index("failed             load  (KeyError: 'price')")
    assert "as 'load' failed: KeyError: 'price'." in said

    assert live("why", "shop", "latest", "report").startswith("'report' did not run, as 'load' failed: KeyError")
    assert live("tasks", "state", "shop", "report", "r1") == "upstream_failed\n"
    assert "red \\x1b[2J" in live("tasks", "logs", "shop", "extract")
    assert "Did you mean 'load'?" in live("tasks", "logs", "shop", "laod", status=1)

    (live.engine.scratch / "mended").touch()
    assert "Clear 2 task instances of 1 run?" in live(
        "tasks", "clear", "shop", "-t", "^lo", "-d", input="n\n", status=1
    )
    assert live.rows("dags", "list-runs", "-d", "shop", "--state", "failed")[0]["run_id"] == "r1"
    live("dags", "clear", "shop", "--run-id", "r1", "--only-failed", "--yes")
    (run,) = live.engine.wait_for_runs("shop", 1)
    assert {name: row["try_number"] for name, row in run.tasks.items()} == {"extract": 1, "load": 2, "report": 1}
    assert {row["state"] for row in live.rows("tasks", "states-for-dag-run", "shop", "r1")} == {"success"}
    assert "KeyError" in live("tasks", "logs", "shop", "load", "r1", "--try-number", "1")

    live("dags", "delete", "shop", "--yes")
    assert not live.engine.request("GET", run.path).ok


def test_a_log_is_followed_through_a_retry(live):
    source = """
        import os, pathlib, time
        from airflow.sdk import DAG, task
        with DAG("slow"):
            @task(retries=1, retry_delay=0)
            def work(ti=None):
                print("try", ti.try_number, flush=True)
                while not pathlib.Path(os.environ["SCRATCH"], "go").exists():
                    time.sleep(0.02)
                assert ti.try_number == 2
            work()
    """
    live.engine.add("slow", source)
    live.engine.trigger("slow")
    command = [DOWNWIND, "tasks", "logs", "slow", "work", "--follow"]
    with subprocess.Popen(command, env=live.engine.env, stdout=subprocess.PIPE, text=True) as follower:
        until(lambda: follower.stdout.readline() == "try 1\n")
        (live.engine.scratch / "go").touch()
        rest = follower.stdout.read()
    assert rest.index("AssertionError") < rest.index("try 2") and "try 1" not in rest
    assert follower.returncode == 0


def test_a_backfill_of_some_tasks(live):
    chain(live, "past")
    create = ("backfill", "create", "--dag-id", "past", "--from-date", "2024-01-02", "--to-date", "2024-01-03")
    assert [row["action"] for row in live.rows(*create, "--dry-run")] == ["create", "create"]
    assert not live.engine.runs("past")
    assert "2/2  success" in live(*create, "--task-regex", "load", "--wait")
    assert [run.states for run in live.engine.runs("past")] == [{"extract": "success", "load": "success"}] * 2
    assert "nothing to run" in live(*create, status=1)

    until(lambda: live.engine.get("/backfills", dag_id="past")["backfills"][0]["completed_at"])
    live("dags", "backfill", "past", "-s", "2024-01-03", "-t", "report", "-i", "--reset-dagruns")
    assert {name: row["try_number"] for name, row in live.engine.runs("past")[1].tasks.items()} == dict.fromkeys(
        ["extract", "load", "report"], 1
    )


def test_a_backfill_is_paused_and_cancelled_with_no_server(idle):
    idle.engine.write("a.py", CHAIN.format(dag_id="a", more="catchup=True"))
    assert idle.streams("dags", "next-execution", "a", "-n", "9")[0].split()[3:] == [
        "2024-01-04T00:00:00+00:00",
        "2024-01-05T00:00:00+00:00",
        "None",
    ]
    idle("backfill", "create", "--dag-id", "a", "--from-date", "2024-01-01", "--to-date", "2024-01-02")
    idle("backfill", "pause", "1")
    assert "its backfill 1 is paused" in idle("why", "a", "2024-01-01")
    idle("backfill", "cancel", "1")
    assert idle.rows("backfill", "list")[0]["completed_at"]
    assert "its backfill was cancelled" in idle("why", "a", "2024-01-01")


def test_an_asset_is_materialized(live):
    source = """
        from airflow.sdk import DAG, Asset, task
        orders = Asset("orders", "s3://shop/orders")
        with DAG("user", schedule=orders & Asset("stock")):
            task(lambda: 1, task_id="use")()
        with DAG("maker"):
            task(lambda: 1, task_id="make", outlets=[orders])()
    """
    live.engine.add("maker", source)
    assert [row["name"] for row in live.rows("assets", "list")] == ["orders", "stock"]
    (facts,) = live.rows("assets", "details", "--uri", "s3://shop/orders")
    assert (facts["producing_tasks"], facts["scheduled_dags"]) == (["maker.make"], ["user"])
    assert '"maker" -> "asset:orders"' in live("dags", "show-dependencies")
    assert live.rows("assets", "materialize", "--name", "orders", "--wait")[0]["state"] == "success"
    assert "it waits for the asset 'stock'." in live("why", "user")


def test_a_change_that_shifts_dates_is_held_until_confirmed(live):
    source = """
        from datetime import datetime
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        with DAG("daily", {}="@daily", start_date=datetime(2024, 1, 1), catchup=False):
            EmptyOperator(task_id="a")
    """
    live.engine.add("daily", source.format("schedule_interval"))
    live.engine.wait_for_runs("daily", 1)
    live.engine.write("daily.py", source.format("schedule").replace("from airflow import", "from airflow.sdk import"))
    until(lambda: live.engine.get("/dagWarnings", dag_id="daily")["dag_warnings"])
    listing, remarks = live.streams("dags", "list")
    assert "dates would shift" in listing and "downwind dags confirm daily" in remarks
    assert "scheduled again" in live("dags", "confirm", "daily")
    assert "its next run is due at" in live("why", "daily")


def test_users_and_tokens(live):
    def status(**headers):
        return live.engine.http.get(f"{live.engine.url}/api/v2/variables", headers=headers).status_code

    create = ("users", "create", "-u", "ada", "-r", "viewer", "-e", "ada@example.com", "-f", "Ada", "-l", "L")
    live(*create, input="correct horse\n")
    login = {"username": "ada", "password": "correct horse"}
    assert live.engine.http.post(f"{live.engine.url}/auth/token", json=login).ok
    assert "already exists" in live(*create)

    bearer = "Bearer " + live("tokens", "create", "-u", "ada", "--name", "ci").strip()
    assert status(Authorization=bearer) == 403
    assert "Op, Viewer" in live("users", "add-role", "-u", "ada", "-r", "Op")
    assert status(Authorization=bearer) == 200
    live("tokens", "revoke", "-u", "ada", live.rows("tokens", "list", "-u", "ada")[0]["id"])
    assert status(Authorization=bearer) == 401
    live("users", "delete", "-u", "ada")
    assert [row["username"] for row in live.rows("users", "list")] == ["admin"]
    assert "horse" not in str(live.engine.get("/eventLogs"))
