"""`KubernetesPodOperator`, with the rights that deploy/kubernetes/pod-operator-rbac.yaml gives a task."""

import os
import sys

import pytest

from downwind.core import pods
from tests.providers.outcomes import succeeded
from tests.support.kubelet import Kubelet
from tests.support.kubernetes import DEPLOY, Kubernetes
from tests.support.waiting import until

TASKS = "downwind-tasks"
HEAD = """
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        from airflow.sdk import DAG, task

        COMMON = {"image": "shell", "service_account_name": "task", "startup_check_interval_seconds": 0.2}

        def pod(task_id, script, **options):
            arguments = {"cmds": ["sh", "-c"], "arguments": [script], "poll_interval": 0.2}
            return KubernetesPodOperator(task_id=task_id, **COMMON | arguments | options)
"""


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python-image")
    (folder / "python").symlink_to(os.path.realpath(sys.executable))  # Outside its environment, so without Downwind.
    images = {"shell": {}, "alpine": {}, "python": {"PATH": f"{folder}:{os.defpath}"}}
    with Kubernetes() as started, Kubelet(started.deploy(), images, {"/tmp/script.": f"{folder}/script."}):
        started.kubectl("apply", "--filename", DEPLOY / "pod-operator-rbac.yaml")
        yield started


@pytest.fixture(scope="module")
def engine(start_engine, kubernetes):
    config = kubernetes.kubeconfig(kubernetes.token_of(TASKS, "task"))
    extra = {"kube_config": config.read_text(), "namespace": TASKS}
    engine = start_engine({"kubernetes_default": {"conn_type": "kubernetes", "extra": extra}})
    engine.write(
        "../config/airflow_local_settings.py", "def pod_mutation_hook(pod): pod.metadata.labels['hook'] = 'ran'"
    )
    return engine


@pytest.mark.parametrize("deferrable", [False, True])
def test_a_pods_log_result_and_exit_code_reach_its_task(engine, kubernetes, deferrable):
    dag_id = f"pods_{deferrable}"
    source = f"""{HEAD}
        with DAG("{dag_id}", default_args={{"deferrable": {deferrable}}}):
            script = 'sleep 2; echo "$WHO says $((6 * 7))"; echo [1, 2] > /airflow/xcom/return.json'
            pod("answers", script, env_vars={{"WHO": "{{{{ task.task_id }}}}"}}, do_xcom_push=True)
            pod("fails", "echo $((6 * 7)) problems; exit 3", on_finish_action="keep_pod")
            pod("skips", "exit 9", skip_on_exit_code=9)
    """
    run = succeeded(engine.play(dag_id, source), but={"fails": "failed", "skips": "skipped"})
    assert run.xcom("answers") == [1, 2]
    assert "answers says 42" in run.log("answers")
    assert ("deferred" in run.log("answers").lower()) == deferrable
    assert "42 problems" in run.log("fails")
    until(lambda: len(kubernetes.pods(TASKS, dag_id=dag_id)) == 1)
    assert kubernetes.pods(TASKS, dag_id=dag_id, task_id="fails", hook="ran")


def test_a_task_that_a_user_stops_takes_its_pod_with_it(engine, kubernetes):
    engine.add(
        "stopped", f"{HEAD}\n        with DAG('stopped'): pod('long', 'trap exit TERM; echo up; sleep 600 & wait')"
    )
    run = engine.trigger("stopped").wait_for("long", "running")
    until(lambda: [pod for pod in kubernetes.pods(TASKS, dag_id="stopped") if pod["status"]["phase"] == "Running"])
    run.mark("long", "failed")
    until(lambda: not kubernetes.pods(TASKS, dag_id="stopped"), lambda: run.log("long"))


def test_the_providers_decorator(engine):
    source = f"""{HEAD}
        with DAG("decorated"):
            @task.kubernetes_cmd(**COMMON)
            def greet(name):
                return ["echo", "hello", name.upper()]

            greet("pod")
    """
    assert "[base] hello POD" in succeeded(engine.play("decorated", source)).log("greet")


def test_a_function_runs_in_a_pod(engine):
    source = f"""{HEAD}
        with DAG("function"):
            @task
            def numbers():
                return [3, 4]

            @task.kubernetes(
                **COMMON | {{"image": "python"}},
                do_xcom_push=True,
            )
            def total(numbers, who):
                print(who, "adds", len(numbers), "numbers")
                return {{"sum": sum(numbers)}}

            total(numbers(), who="{{{{ dag.dag_id }}}}")
    """
    run = succeeded(engine.play("function", source))
    assert run.xcom("total") == {"sum": 7}
    assert "function adds 2 numbers" in run.log("total")


@pytest.mark.parametrize("text", ["load", "manual__2026-01-01T00:00:00+00:00", "_a b_", "x" * 70, "é.x"])
def test_the_executors_labels_are_airflows(text):
    from airflow.providers.cncf.kubernetes.pod_generator import make_safe_label_value

    assert pods.label(text) == make_safe_label_value(text)
