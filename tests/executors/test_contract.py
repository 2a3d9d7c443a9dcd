"""What holds on every executor. Each of `SETUPS` starts one engine, which all the tests share."""

import contextlib
from pathlib import Path

import psutil
import pytest

from tests.support import brokers
from tests.support.celery import CeleryEngine
from tests.support.engine import PASSWORD, Engine
from tests.support.kubelet import Kubelet
from tests.support.kubernetes import API, Kubernetes
from tests.support.waiting import until


@contextlib.contextmanager
def local(request, home, database_url):
    yield Engine(home, database_url)


def celery_on(broker):
    @contextlib.contextmanager
    def setup(request, home, database_url):
        engine = CeleryEngine(home, database_url, request.getfixturevalue(broker).url)
        engine.env["AIRFLOW__CORE__EXECUTOR"] = "CeleryExecutor,LocalExecutor"
        yield engine

    return setup


@contextlib.contextmanager
def kubernetes(request, home, database_url):
    engine = Engine(home, database_url)
    image = {"SCRATCH": str(engine.scratch), "AIRFLOW__CORE__DAGS_FOLDER": str(engine.dags)}
    with Kubernetes() as cluster, Kubelet(cluster.deploy(), {"downwind": image}, {API: engine.url}, own_pids=False):
        engine.env |= cluster.executor_settings() | {"AIRFLOW__CORE__EXECUTOR": "KubernetesExecutor,LocalExecutor"}
        yield engine


# Each gives an engine that is not yet started. It must also have LocalExecutor, and its tasks `$SCRATCH`.
SETUPS = {
    "local": local,
    "celery-redis": celery_on("redis"),
    "celery-rabbitmq": celery_on("rabbitmq"),
    "kubernetes": kubernetes,
}


@pytest.fixture(scope="module", params=SETUPS)
def engine(request, tmp_path_factory, postgres):
    with SETUPS[request.param](request, tmp_path_factory.mktemp("home"), postgres.new_database()) as engine:
        engine.is_remote = request.param != "local"
        # A task hears that it must stop with a heartbeat, so this makes for shorter waits.
        engine.env["AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT"] = "14"
        engine.write("contract.py", Path(__file__).with_name("contract_dags.py").read_text())
        try:
            engine.start().wait_for_dag("results")
            yield engine
            assert "Traceback" not in engine.output, engine.output
        finally:
            engine.kill()


def notes(run, task_id):
    path = run.engine.scratch / f"{run.dag_id}.{task_id}"
    return path.read_text().splitlines() if path.exists() else []


def process_of(run, task_id):
    run.wait_for(task_id, "running")
    return psutil.Process(int(until(lambda: notes(run, task_id))[0]))


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def served_log(run, task_id, try_number=1):
    return run.engine.request("GET", f"{run.path}/taskInstances/{task_id}/logs/{try_number}").text


def wait_for_log(run, task_id, words):
    until(lambda: words in served_log(run, task_id), lambda: f"{words!r} in {served_log(run, task_id)}")


def tries(run):
    return {name: (row["state"], row["try_number"]) for name, row in run.tasks.items()}


def test_results_large_and_small_pass_from_task_to_task(engine):
    run = engine.trigger("results").wait()
    assert tries(run) == {"give": ("success", 1), "take": ("success", 1)}
    assert run.xcom("take") == [1_000_000, 300_000, [1, 2]]
    assert run.xcom("give", "pushed") == "p" * 300_000
    assert all(row["start_date"] <= row["end_date"] and row["hostname"] for row in run.tasks.values())


def test_a_task_has_variables_and_connections_and_none_of_our_secrets(engine):
    engine.api("POST", "/variables", {"key": "question", "value": "why "})
    engine.api("POST", "/connections", {"connection_id": "shop", "conn_type": "http", "password": "swordfish"})
    run = engine.trigger("surroundings").wait()
    assert run.state == "success", served_log(run, "look")
    assert engine.get("/variables/answer")["value"] == "why hsifdrows"
    wait_for_log(run, "look", "from a child")
    assert "the password is ***" in served_log(run, "look") and "swordfish" not in served_log(run, "look")
    environment = run.xcom("look")
    assert "AIRFLOW_CTX_TASK_ID=look" in environment
    assert [secret for secret in (PASSWORD, brokers.PASSWORD, "postgresql://") if secret in environment] == []


def test_failures_are_retried_and_callbacks_follow_each_end(engine):
    run = engine.trigger("failing").wait()
    assert tries(run) == {"flaky": ("success", 2), "broken": ("failed", 1), "never": ("upstream_failed", 0)}
    until((engine.scratch / "failing").exists, "the DAG's callback")
    wait_for_log(run, "broken", "the failure callback ran")
    assert "for good" in served_log(run, "broken") and "not yet" in served_log(run, "flaky")
    until(lambda: len(notes(run, "flaky")) >= 2)
    assert (sorted(notes(run, "flaky")), notes(run, "broken")) == (["retry 1", "success 2"], ["failure 1"])


def test_a_killed_process_and_a_timeout_fail_the_try_with_its_callbacks(engine):
    run = engine.trigger("dying").wait()
    assert tries(run) == {"killed": ("success", 2), "slow": ("failed", 1)}
    wait_for_log(run, "killed", "SIGKILL")
    wait_for_log(run, "slow", "AirflowTaskTimeout")
    until(lambda: len(notes(run, "killed")) >= 2 and notes(run, "slow"))
    assert (sorted(notes(run, "killed")), notes(run, "slow")) == (["retry 1", "success 2"], ["failure 1"])


def test_clearing_or_marking_a_running_task_ends_its_process(engine):
    run = engine.trigger("interrupted")
    cleared, marked = process_of(run, "cleared"), process_of(run, "marked")
    run.clear("cleared").mark("marked", "success").wait_for("cleared", "success")
    until(lambda: is_gone(cleared) and is_gone(marked))
    assert tries(run.wait()) == {"cleared": ("success", 2), "marked": ("success", 1)}


def test_a_reschedule_and_a_deferral_go_on_in_new_processes_with_the_same_try(engine):
    run = engine.trigger("waiting").wait()
    assert tries(run) == {"poked": ("success", 1), "deferred": ("success", 1)}
    assert len(set(notes(run, "poked"))) == 2 and run.xcom("deferred") == 7


def test_a_task_is_mapped_over_a_result(engine):
    run = engine.trigger("mapping").wait()
    assert run.states == dict.fromkeys(["numbers", "square[0]", "square[1]", "square[2]", "total"], "success")
    assert run.xcom("total") == 14


def test_a_task_may_choose_another_executor(engine):
    run = engine.trigger("mixed").wait()
    assert run.xcom("local") == str(engine.home)
    listed = engine.get(f"{run.path}/taskInstances", executor="LocalExecutor")["task_instances"]
    assert [(row["task_id"], row["executor"]) for row in listed] == [("local", "LocalExecutor")]
    assert (run.xcom("default") != str(engine.home)) == engine.is_remote


def test_a_log_is_served_as_it_is_written_and_outlives_the_worker(engine):
    run = engine.trigger("orphaned")
    task = process_of(run, "talker")
    wait_for_log(run, "talker", "before the end")
    modules = {"downwind.worker", "downwind.worker.remote"}
    [*_, worker] = (parent for parent in task.parents() if modules & set(parent.cmdline()))
    worker.kill()
    until(lambda: is_gone(task))
    assert "before the end" in served_log(run, "talker")
