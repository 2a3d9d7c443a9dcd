"""Airflow DAGs that mix branches, retries, timeouts, sensors, groups and reruns."""

from datetime import datetime, timedelta

from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.sensors.python import PythonSensor
from airflow.utils.task_group import TaskGroup
from kit import ONE_RETRY, act, dag, noop, step

THREE_DAYS = {"schedule": "@daily", "end_date": datetime(2024, 1, 3), "catchup": True}


def branch(fate, **options):
    return BranchPythonOperator(task_id="pick", python_callable=lambda ti: act(fate, ti), **options)


with dag("a_branch_that_retries"):
    branch(("fail", "right"), **ONE_RETRY) >> [step("left"), step("right")] >> noop("join", "none_failed")

with dag("clearing_the_arm_not_taken"):
    right = step("right")
    branch("left") >> [step("left"), right]
    right >> step("beyond")

with dag("a_short_circuit_opens_after_a_clear"):
    gate = ShortCircuitOperator(task_id="gate", python_callable=lambda ti: ti.try_number > 1)
    gate >> step("near") >> step("far", trigger_rule="all_done")

with dag("a_branch_into_groups"):
    groups = []
    for name in ("left", "right"):
        with TaskGroup(name) as group:
            step("first") >> step("second")
        groups.append(group)
    branch("left.first") >> groups >> step("join", trigger_rule="none_failed_min_one_success")

with dag("clearing_only_what_failed"):
    step("fine") >> step("shaky", ("fail", "ok")) >> [step("after"), step("regardless", trigger_rule="all_done")]

with dag("clearing_upstream"):
    step("first") >> [step("left"), step("right")] >> step("last")

with dag("marking_a_success_as_failed"):
    step("first") >> step("second")

with dag("a_shell_timeout_that_retries_into_a_skip"):
    command = "{% if ti.try_number == 1 %}sleep 60{% else %}exit 99{% endif %}"
    slow = BashOperator(task_id="slow", bash_command=command, execution_timeout=timedelta(seconds=4), **ONE_RETRY)
    slow >> [noop("strict"), noop("on_skip", "all_skipped")]

with dag("a_sensor_that_raises_then_passes"):
    PythonSensor(task_id="sense", python_callable=lambda ti: act(("fail", True), ti), **ONE_RETRY) >> step("after")

with dag("several_outputs_across_a_retry"):

    @task(multiple_outputs=True, **ONE_RETRY)
    def make(ti=None):
        ti.xcom_push(key=f"try_{ti.try_number}", value=True)
        return act(("fail", {"n": 2, "word": "ab"}), ti)

    made = make()
    BashOperator(task_id="echo", bash_command="echo $W", env={"W": made["word"]})
    task(lambda n, word: word * n, task_id="repeat")(made["n"], made["word"])

with dag("the_past_was_skipped", **THREE_DAYS):
    task(lambda ds=None, ti=None: act("skip" if ds == "2024-01-02" else ds, ti), task_id="a", depends_on_past=True)()

with dag("mapped_tasks_that_depend_on_the_past", **THREE_DAYS):

    @task(depends_on_past=True)
    def count(n, ti=None):
        earlier = ti.xcom_pull(task_ids="total", include_prior_dates=True) if n else None
        return n + (earlier is not None)

    task(lambda values: sum(values), task_id="total")(count.expand(n=[0]))

with dag("a_task_that_starts_later_than_its_dag", **THREE_DAYS):
    step("always") >> step("newer", start_date=datetime(2024, 1, 2))

with dag("fan_out_child"):
    task(lambda dag_run=None: dag_run.conf["n"], task_id="read")()

with dag("triggering_once_for_each_item"):
    sets = [{"trigger_run_id": f"item_{n}", "conf": {"n": n}, "logical_date": f"2024-02-0{n}"} for n in (1, 2)]
    launch = TriggerDagRunOperator.partial(task_id="launch", trigger_dag_id="fan_out_child", do_xcom_push=False)
    launch.expand_kwargs(sets) >> ExternalTaskSensor(
        task_id="wait",
        external_dag_id="fan_out_child",
        execution_date_fn=lambda _: [datetime.fromisoformat(f"2024-02-0{n}T00:00:00+00:00") for n in (1, 2)],
        poke_interval=1,
    )
