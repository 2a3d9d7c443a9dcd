"""Airflow DAGs that map, together with branches, groups, retries and clearing."""

from airflow.decorators import task, task_group
from airflow.operators.bash import BashOperator
from airflow.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.sensors.python import PythonSensor
from airflow.utils.task_group import TaskGroup
from kit import ONE_RETRY, act, dag, noop, step


@task
def each(item, ti=None):
    return act(item, ti)


@task(trigger_rule="all_done")
def gather(values):
    return list(values or [])


with dag("branch_before_mapping"):
    pick = BranchPythonOperator(task_id="pick", python_callable=lambda: "taken")
    arms = [each.override(task_id=name).expand(item=[1, 2]) for name in ("taken", "left")]
    late = each.override(task_id="late").expand(item=step("items", [1, 2]).output)
    pick >> [*arms, late] >> noop("join", "none_failed_min_one_success")

with dag("short_circuit_before_a_mapped_group"):

    @task_group
    def lane(item):
        each(item) >> noop("end", "all_done")

    ShortCircuitOperator(task_id="gate", python_callable=lambda: False) >> lane.expand(item=[1, 2]) >> noop("after")

with dag("mapping_over_a_mapping_with_gaps"):
    first = each.expand(item=[1, "skip", 3, None])
    gather(each.override(task_id="second", trigger_rule="none_failed").expand(item=first))

with dag("mapping_with_a_failed_sibling_upstream"):
    broken = step("broken", "fail")
    broken >> each.override(task_id="literal").expand(item=[1, 2])
    items = step("items", [1, 2])
    broken >> each.override(task_id="tolerant", trigger_rule="all_done").expand(item=items.output)
    items >> broken >> each.override(task_id="late").expand(item=items.output)

with dag("mapped_retries_then_a_clear_of_one_index"):

    @task(**ONE_RETRY)
    def flaky(fails, ti=None):
        return act("fail" if ti.try_number <= fails else ti.try_number, ti)

    gather(flaky.expand(fails=[0, 1, 2]))

with dag("mapping_grows_after_a_clear"):
    gather(each.expand(item=step("items", ([1], [1, 2, 3])).output))

with dag("empty_mapping_fills_after_a_clear"):
    each.expand(item=step("items", ([], [1, 2])).output) >> noop("after")

with dag("mapped_group_over_nothing"):

    @task_group
    def lane(item):
        each.override(task_id="second")(each(item))

    lane.expand(item=step("items", []).output) >> [noop("strict"), noop("lenient", "none_failed")]

with dag("mapped_group_over_a_failure"):

    @task_group
    def lane(item):
        each.override(task_id="second")(each(item))

    lane.expand(item=step("items", "fail").output) >> noop("after", "all_done")

with dag("trigger_rules_inside_a_mapped_group"):

    @task_group
    def lane(item):
        each(item) >> [step(rule, trigger_rule=rule) for rule in ("all_done", "all_failed", "none_failed")]

    lane.expand(item=["ok", "fail", "skip"])

with dag("a_plain_group_inside_a_mapped_one"):

    @task_group
    def lane(left, right):
        with TaskGroup("inner"):
            pair = task(lambda a, b: f"{a}{b}", task_id="pair")(left, right)
        return each(pair)

    gather(lane.partial(right="!").expand(left=step("items", ["a", "b"]).output))

with dag("one_mapped_group_after_another"):

    @task_group
    def lane(item):
        return each(item)

    gather(lane.override(group_id="second").expand(item=lane.expand(item=[1, 2, 3])))

with dag("mapped_group_by_keywords"):

    @task_group
    def lane(left, right):
        return task(lambda a, b: a * b, task_id="product")(left, right)

    gather(lane.expand_kwargs(step("sets", [{"left": 2, "right": 3}, {"left": 4, "right": 5}]).output))

with dag("product_of_two_results_with_templates", params={"mark": "?"}):
    commands, environments = step("commands", ["echo $A", "echo -$A"]), step("envs", [{"A": "x"}, {"A": "y"}])
    mapped = BashOperator.partial(task_id="shell").expand(env=environments.output, bash_command=commands.output)
    gather(mapped.output)
    each.partial().expand(item=["{{ params.mark }}"])

with dag("mapped_sensors_that_reschedule_and_give_up"):
    options = {"mode": "reschedule", "poke_interval": 1, "timeout": 1, "soft_fail": True}
    sensors = PythonSensor.partial(task_id="sense", python_callable=lambda ready: ready, **options)
    sensors.expand(op_args=[[True], [False]]) >> [noop("strict"), noop("lenient", "none_failed")]

with dag("zip_of_a_mapping_and_a_list"):
    zipped = each.expand(item=[1, 2, 3]).zip(step("letters", ["a", "b"]).output)
    gather(each.override(task_id="joined").expand(item=zipped.map(lambda pair: f"{pair[0]}{pair[1]}")))

with dag("marking_one_index_as_a_success"):
    each.expand(item=["ok", "fail"]) >> step("after")
