from tests.support.dags import HEAD, noted
from tests.ui.site import Session

KEEPING = """
from airflow.sdk import NEVER_EXPIRE, BaseOperator, ResumableJobMixin
LEDGER = Asset("ledger")

class Job(ResumableJobMixin, BaseOperator):
    def execute(self, context):
        return self.execute_resumable(context)
    def submit_job(self, context):
        note("submitted", "job-1")
        return "job-1"
    def get_job_status(self, job, context):
        return "running"
    def is_job_active(self, status):
        return True
    def is_job_succeeded(self, status):
        return False
    def poll_until_complete(self, job, context):
        if context["ti"].try_number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return job
    def get_job_result(self, job, context):
        return job

with DAG("keeping"):
    Job(task_id="job", retries=1, retry_delay=timedelta(0))

    @task
    async def each(n, task_state_store):
        await task_state_store.aset("a/b", {"n": n}, retention=NEVER_EXPIRE)
        task_state_store.set("old", 0, retention=timedelta(seconds=-1))
        task_state_store.set("gone", False)
        assert await task_state_store.aget("gone", "default") is False
        task_state_store.delete("gone")
        return task_state_store.get("gone", "default")
    each.expand(n=[10, 11])

    @task(outlets=[LEDGER])
    def count(asset_state_store):
        for bad in (None, float("nan"), {1}):
            try:
                asset_state_store.set("bad", bad)
            except ValueError:
                asset_state_store[LEDGER].set("refused", asset_state_store.get("refused", 0) + 1)
    count()
"""

WATCHER = """
import asyncio
from airflow.triggers.base import BaseEventTrigger, TriggerEvent

class Once(BaseEventTrigger):
    def serialize(self):
        return "watching.Once", {}
    async def run(self):
        await self.asset_state_store.aset("cursor", 7)
        yield TriggerEvent("seen")
        await asyncio.Event().wait()
"""


def asset_store(engine, name):
    return f"/assets/{engine.get('/assets', name_pattern=name)['assets'][0]['id']}/state-store"


def test_what_tasks_keep_is_there_for_retries_the_api_and_the_command_line(engine):
    run = engine.play("keeping", HEAD + KEEPING)
    assert run.state == "success", run.states
    assert (noted(engine, "submitted"), run.xcom("job")) == (["job-1"], "job-1")
    assert run.xcom("each", map_index=1) == "default"

    each, job = (f"{run.path}/taskInstances/{task}/state-store" for task in ("each", "job"))
    kept = engine.get(f"{each}/a/b", map_index=1)
    assert (kept["value"], kept["expires_at"]) == ({"n": 11}, None)
    expiry = engine.get(f"{job}/remote_job_id")["expires_at"]
    engine.api("PATCH", f"{job}/remote_job_id", {"value": "job-2"})
    assert expiry and [(one["value"], one["expires_at"]) for one in engine.get(job)["task_state_store"]] == [
        ("job-2", expiry)
    ]
    engine.api("PUT", f"{job}/late", {"value": 1, "expires_at": "2020-01-01T00:00:00Z"})
    for body in ({"value": None}, {"value": "x" * 70_000}, {"value": 1, "expires_at": "soon"}):
        assert engine.request("PUT", f"{job}/bad", body).status_code == 422
    assert engine.request("PUT", f"{each}/k", {"value": 1}, map_index=9).status_code == 404
    assert engine.request("PATCH", f"{job}/unknown", {"value": 1}).status_code == 404

    assert engine.cli("state-store", "clean").stdout == "Deleted 3 expired keys.\n"
    assert engine.get(each, map_index=0)["total_entries"] == 1
    engine.api("DELETE", each, all_map_indices=True)
    assert engine.get(each, map_index=0)["total_entries"] == 0

    ledger = asset_store(engine, "ledger")
    (entry,) = engine.get(ledger)["asset_state_store"]
    assert (entry["key"], entry["value"], entry["last_updated_by"]["task_id"]) == ("refused", 3, "count")
    browser = Session(engine.url)
    assert "refused" in browser.get(ledger.removesuffix("/state-store")).text
    assert "job-2" in browser.get(f"{run.path.replace('dagRuns', 'runs')}/tasks/job?tab=details").text
    engine.api("PUT", f"{ledger}/refused", {"value": 10})
    assert engine.get(f"{ledger}/refused")["last_updated_by"]["kind"] == "api"
    run.clear("count").wait()
    assert engine.get(f"{ledger}/refused")["value"] == 13
    engine.api("DELETE", ledger)
    assert engine.request("GET", f"{ledger}/refused").status_code == 404


def test_a_watcher_keeps_its_place_and_success_may_empty_a_store(new_engine):
    engine = new_engine()
    engine.env["AIRFLOW__STATE_STORE__CLEAR_ON_SUCCESS"] = "True"
    engine.write("watching.py", WATCHER)
    source = """
from airflow.sdk import AssetWatcher
from watching import Once
FEED = Asset("feed", watchers=[AssetWatcher("once", Once())])
with DAG("fed", schedule=[FEED]):
    @task(inlets=[FEED])
    def read(fails, asset_state_store, task_state_store):
        task_state_store.set("cursor", asset_state_store.get("cursor"))
        assert not fails
    read.expand(fails=[False, True])
"""
    engine.write("fed.py", HEAD + source)
    engine.start().wait_for_dag("fed")
    store = f"{engine.wait_for_runs('fed', 1)[0].path}/taskInstances/read/state-store"
    assert [[one["value"] for one in engine.get(store, map_index=i)["task_state_store"]] for i in (0, 1)] == [[], [7]]
    assert engine.get(f"{asset_store(engine, 'feed')}/cursor")["last_updated_by"]["kind"] == "watcher"
