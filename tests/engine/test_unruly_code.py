"""Tasks and triggers that misbehave, and DAG files that change under a run."""

import pytest

from tests.support.dags import HEAD, noted
from tests.support.engine import Engine
from tests.support.waiting import until


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    shared = Engine(tmp_path_factory.mktemp("home"))
    shared.env["AIRFLOW__TRIGGERER__TRIGGERER_HEALTH_CHECK_THRESHOLD"] = "2"
    try:
        yield shared.start()
        assert "Traceback" not in shared.output, shared.output
    finally:
        shared.kill()


@pytest.mark.parametrize("piece", ["bytearray(1 << 20)", "(hoard[-1:], 1.5)"], ids=["large", "small"])
def test_a_task_that_runs_out_of_memory_fails_with_that_cause(engine, request, piece):
    dag_id = f"memory_{request.node.callspec.id}"
    source = f"""
import resource
hoard = []
with DAG({dag_id!r}):
    @task(on_failure_callback=lambda context: note({dag_id!r}, type(context["exception"]).__name__))
    def a():
        limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + (50 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        while True:
            hoard.append({piece})
    a()
"""
    run = engine.play(dag_id, HEAD + source)
    assert (run.state, "MemoryError" in run.log("a")) == ("failed", True)
    assert until(lambda: noted(engine, dag_id))


@pytest.mark.parametrize("flood", ["yes", "cat /dev/zero"])
def test_a_flood_of_output_holds_up_no_other_task_and_does_not_swell_the_worker(engine, flood):
    dag_id = f"flood_{flood[:3]}"
    source = f"""
with DAG({dag_id!r}):
    @task
    def floods():
        os.system("{flood} | head -c 60000000")
        note({dag_id!r}, "")
        os.system("while :; do {flood} | head -c 1000000; sleep 0.05; done")
    @task
    def other():
        wait_for({dag_id!r})
    floods(), other()
"""
    worker = engine.component("worker")
    before = worker.memory_info().rss
    engine.add(dag_id, HEAD + source)
    run = engine.trigger(dag_id).wait_for("other", "success")
    assert worker.memory_info().rss - before < 30 << 20
    assert run.mark("floods", "failed").wait().state == "failed"


def test_invalid_bytes_in_a_log_an_error_and_a_result(new_engine, database_url):
    source = r"""
ODD = b"a\xff\x00b".decode(errors="surrogateescape")
with DAG("bytes"):
    @task
    def prints():
        os.write(1, b"raw \xff\xfe\x00 cut \xe2\x82")
        print(ODD)
    @task
    def raises():
        raise ValueError(ODD)
    @task
    def skips():
        raise AirflowSkipException(ODD)
    @task(map_index_template="{{ label }}")
    def names(number):
        from airflow.sdk import get_current_context
        get_current_context()["label"] = ODD
    @task
    def returns():
        return ODD
    @task
    def reads(value):
        assert value == ODD
    prints(), raises(), skips(), names.expand(number=[1]), reads(returns())
    BashOperator(task_id="bash", bash_command=r"printf 'last \377\000 line'")
"""
    engine = new_engine(database_url).start()
    run = engine.play("bytes", HEAD + source)
    unusual = {name: state for name, state in run.states.items() if state != "success"}
    assert unusual == {"raises": "failed", "skips": "skipped"}, [run.log(name) for name in unusual if "[" not in name]
    assert r"raw \xff\xfe" in run.log("prints")
    for name in ("prints", "raises", "skips", "returns", "reads", "bash"):
        for part in ("", "/logs/1", "/xcomEntries"):
            engine.get(f"{run.path}/taskInstances/{name}{part}")
    engine.get(f"{run.path}/taskInstances/returns/xcomEntries/return_value")
    assert "Traceback" not in engine.output, engine.output


def test_a_trigger_that_blocks_its_loop_fails_alone(engine):
    trigger = """
import time
from airflow.triggers.base import BaseTrigger
class Blocks(BaseTrigger):
    def serialize(self):
        return "blocking_trigger.Blocks", {}
    async def run(self):
        time.sleep(300)
        yield
"""
    source = """
from airflow.sdk import BaseOperator
from blocking_trigger import Blocks
class Defers(BaseOperator):
    def execute(self, context):
        self.defer(trigger=Blocks(), method_name="execute")
with DAG("blocking"):
    Defers(task_id="guilty")
    FileSensor(task_id="innocent", filepath=str(SCRATCH / "unblocked"), deferrable=True, poke_interval=0.05)
"""
    engine.write("blocking_trigger.py", trigger)
    engine.add("blocking", HEAD + source)
    run = engine.trigger("blocking").wait_for("guilty", "failed")
    (engine.scratch / "unblocked").touch()
    assert run.wait().states == {"guilty": "failed", "innocent": "success"}
    assert "was blocked for 2 seconds" in run.log("guilty")


def chain(dag_id, *later):
    return f"""{HEAD}
with DAG({dag_id!r}):
    @task
    def first():
        note({dag_id!r}, "first")
        wait_for("{dag_id}.go")
    first() >> [task(lambda name=name: note({dag_id!r}, name), task_id=name.split()[0])() for name in {later!r}]
"""


def hold(engine, dag_id, *later):
    engine.add(dag_id, chain(dag_id, *later))
    run = engine.trigger(dag_id)
    until(lambda: noted(engine, dag_id))
    return run


def test_a_run_follows_an_edit_to_its_file(engine):
    run = hold(engine, "edited", "kept old", "dropped")
    engine.write("edited.py", chain("edited", "kept new", "added"))
    until(lambda: "added" in run.states)
    (engine.scratch / "edited.go").touch()
    assert run.wait().states == {"first": "success", "kept": "success", "added": "success", "dropped": "removed"}
    assert sorted(noted(engine, "edited")) == ["added", "first", "kept new"]


@pytest.mark.parametrize("mishap", ["deleted", "broken"])
def test_a_run_waits_for_its_file_to_come_back(engine, mishap):
    run = hold(engine, mishap, "second")
    if mishap == "deleted":
        (engine.dags / "deleted.py").unlink()
    else:
        engine.write("broken.py", "from airflow.sdk import DAG\nwith DAG(")
    until(lambda: engine.get(f"/dags/{mishap}")["is_stale"])
    (engine.scratch / f"{mishap}.go").touch()
    run.wait_for("first", "success")
    assert "file" in run.reasons("second")
    engine.write(f"{mishap}.py", chain(mishap, "second"))
    assert (run.wait().state, noted(engine, mishap)) == ("success", ["first", "second"])
    assert run.tasks["second"]["try_number"] == 1
