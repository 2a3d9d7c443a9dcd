"""Airflow DAGs with setups and teardowns, together with branches, mapping, retries and clearing."""

from airflow.decorators import task, task_group
from airflow.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.utils.task_group import TaskGroup
from kit import ONE_RETRY, act, dag, noop, step


def scope(work, up="ok", down="ok", prefix="", **options):
    first = step(f"{prefix}up", up)
    last = step(f"{prefix}down", down).as_teardown(setups=first, **options)
    first >> work[0]
    work[-1] >> last
    return first, last


with dag("clearing_work_repeats_its_setup_and_teardown"):
    a, b = step("a"), step("b", ("fail", "ok"))
    a >> b
    scope([a, b])
    step("bystander")

with dag("clearing_a_setup_repeats_its_teardown"):
    scope([step("work")])

with dag("nested_scopes_with_an_inner_failure"):
    scope(scope([step("work")], up="fail", prefix="inner_"), prefix="outer_")

with dag("a_distant_setup_fails"):
    near, far = step("near", trigger_rule="all_success"), step("far", trigger_rule="all_done")
    near >> far
    scope([near, far], up="fail")

with dag("a_skipped_setup"):
    scope([step("work")], up="skip")[1] >> noop("after", "all_done")

with dag("a_branch_inside_a_scope"):
    pick, join = BranchPythonOperator(task_id="pick", python_callable=lambda: "left"), noop("join", "none_failed")
    pick >> [step("left"), step("right")] >> join
    pick >> scope([pick, join])[1]

with dag("a_short_circuit_before_a_scope"):
    ShortCircuitOperator(task_id="gate", python_callable=lambda: False) >> scope([step("work")])[0]

with dag("one_of_two_setups_fails"):
    good, bad = step("good"), step("bad", "fail")
    [good, bad] >> step("work") >> step("down").as_teardown(setups=[good, bad])

with dag("mapped_work_in_a_scope"):
    scope([task(lambda item, ti=None: act(item, ti), task_id="each").expand(item=["ok", "fail"])])

with dag("a_scope_inside_a_mapped_group"):

    @task
    def use(fate, ti=None):
        return act(fate, ti)

    @task_group
    def lane(fate):
        first = use.override(task_id="up")(fate)
        first >> step("work") >> step("down").as_teardown(setups=first)

    lane.expand(fate=["ok", "fail"])

with dag("a_teardown_that_retries_and_counts", default_args=ONE_RETRY):
    with TaskGroup("group") as group:
        scope([step("work")], down="fail", on_failure_fail_dagrun=True)
    group >> step("after")
