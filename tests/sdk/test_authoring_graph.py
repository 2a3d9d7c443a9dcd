"""Tasks, edges, groups and setup blocks."""

import copy
from datetime import UTC, datetime, timedelta

import pytest

from downwind import (
    DAG,
    BaseOperator,
    Label,
    TaskGroup,
    chain,
    chain_linear,
    cross_downstream,
    setup,
    task,
    task_group,
    teardown,
)
from downwind.operators.bash import BashOperator
from downwind.operators.empty import EmptyOperator
from downwind.sdk.defaults import apply_defaults
from downwind.sdk.describe import describe
from downwind.sdk.exceptions import AirflowDagCycleException, DuplicateTaskIdFound, FailFastDagInvalidTriggerRule


@pytest.fixture
def dag():
    with DAG("graph") as made:
        yield made


def tasks(names):
    return [EmptyOperator(task_id=name) for name in names.split()]


def edges(dag):
    return {f"{before}>{each.task_id}" for each in dag.tasks for before in each.upstream_task_ids}


@task
def step(value=None):
    return value


class Greeter(BaseOperator):
    template_fields = ("name",)

    @apply_defaults
    def __init__(self, name, greeting="hello", *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.name, self.greeting = name, greeting


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (lambda a, b, c, d: a >> [b, c] >> d, "a>b a>c b>d c>d"),
        (lambda a, b, c, d: d << [b, c] << a, "a>b a>c b>d c>d"),
        (lambda a, b, c, d: a.output >> b.output >> (c, d), "a>b b>c b>d"),
        (lambda a, b, c, d: chain([a, b], [c, d]), "a>c b>d"),
        (lambda a, b, c, d: chain_linear([a, b], [c, d]), "a>c a>d b>c b>d"),
        (lambda a, b, c, d: cross_downstream([a, b], c), "a>c b>c"),
        (lambda a, b, c, d: chain(a, [Label("x"), Label("y")], [b, c], d), "a>b a>c b>d c>d"),
        (lambda a, b, c, d: d << Label("x") << [a, b], "a>d b>d"),
    ],
)
def test_ways_to_link(dag, link, expected):
    link(*tasks("a b c d"))
    assert edges(dag) == set(expected.split())


def test_what_cannot_be_linked_says_why(dag):
    a, b, c = tasks("a b c")
    with pytest.raises(TypeError, match="Call it first"):
        a >> step
    with pytest.raises(ValueError, match="got 1 and 2"):
        chain([a], [b, c])
    with pytest.raises(ValueError, match=r"\*steps"):
        chain_linear([a, b])
    with pytest.raises(RuntimeError, match="another DAG"):
        a >> EmptyOperator(task_id="far", dag=DAG("other"))


def test_a_task_without_a_dag_joins_the_one_it_is_linked_to():
    dag = DAG("adopting", start_date=datetime(2024, 1, 1))
    loose = EmptyOperator(task_id="loose")
    EmptyOperator(task_id="first", dag=dag) >> loose
    assert (edges(dag), loose.start_date) == ({"first>loose"}, datetime(2024, 1, 1, tzinfo=UTC))


def test_a_cycle_is_named_in_full(dag):
    a, b, c, outside = tasks("a b c outside")
    outside >> a >> b >> c >> a
    with pytest.raises(AirflowDagCycleException, match="a >> b >> c >> a"):
        dag.validate()


def test_tasks_and_groups_share_one_space_of_ids(dag):
    tasks("taken")
    with pytest.raises(DuplicateTaskIdFound, match="'taken'"):
        tasks("taken")
    with pytest.raises(DuplicateTaskIdFound, match="'taken'"):
        TaskGroup("taken")


def test_repeated_calls_are_numbered(dag):
    @task_group
    def inner():
        step()

    step(), step.override(task_id="step__7")(), step()
    with TaskGroup("outer"):
        inner(), inner(), inner()
    assert dag.task_ids == ["step", "step__7", "step__8", *(f"outer.inner{n}.step" for n in ("", "__1", "__2"))]


def test_groups_are_linked_by_their_ends(dag):
    first, last = tasks("first last")
    with TaskGroup("g") as group:
        a, _ = tasks("a lone")
        with TaskGroup("h", prefix_group_id=False):
            a >> tasks("b")
    first >> group >> TaskGroup("empty") >> last
    assert edges(dag) == {"first>g.a", "first>g.lone", "g.a>b", "b>last", "g.lone>last"}


def test_labels_are_described(dag):
    a, b = tasks("a b")
    with TaskGroup("g") as group:
        tasks("inside")
    a >> Label("yes") >> b >> Label("then") >> group
    assert describe(dag).edge_labels == (("a", "b", "yes"), ("b", "g", "then"))


def test_a_labelled_edge_out_of_a_group_starts_at_its_last_tasks(dag):
    with TaskGroup("g"):
        a, b = tasks("a b")
        a >> b
    a >> Label("out") >> tasks("c")
    assert edges(dag) == {"g.a>g.b", "g.b>c"}


def test_what_follows_a_group_does_not_wait_for_its_teardown(dag):
    with TaskGroup("g") as group:
        up, work, down = tasks("up work down")
        up >> work >> down.as_teardown(setups=up)
    group >> tasks("after")
    assert dag.get_task("after").upstream_task_ids == {"g.work"}


def test_setup_blocks_nest(dag):
    @setup
    def up(): ...

    @teardown(on_failure_fail_dagrun=True)
    def down(): ...

    with up() >> down(), up() >> down() as block:
        step(step())
        block.add_task(EmptyOperator(task_id="extra"))
    inner = "up__1>step step>step__1 step__1>down__1 up__1>extra extra>down__1 up__1>down__1"
    assert edges(dag) == {*inner.split(), "up>down", "up>up__1", "down__1>down"}
    assert dag.get_task("down").on_failure_fail_dagrun
    assert dag.get_task("down").trigger_rule == "all_done_setup_success"


def test_unsound_trigger_rules_are_refused():
    with DAG("quick", fail_fast=True) as quick:
        EmptyOperator(task_id="a", trigger_rule="all_done")
    with pytest.raises(FailFastDagInvalidTriggerRule, match="'a'"):
        quick.validate()
    with DAG("scoped") as scoped:
        EmptyOperator(task_id="up").as_setup() >> EmptyOperator(task_id="a", trigger_rule="all_done")
    with pytest.raises(ValueError, match="follows the setup 'up'"):
        scoped.validate()


def test_default_args_reach_subclasses_and_the_nearest_wins():
    defaults = {"name": "dag", "greeting": "hi", "retries": 1, "depend_on_past": True, "params": {"a": 1, "b": 1}}
    with DAG("defaults", default_args=defaults), TaskGroup("g", default_args={"retries": 2}):
        plain = Greeter(task_id="plain")
        own = Greeter("me", task_id="own", default_args={"retries": 3}, params={"b": 2})
    assert (plain.name, plain.greeting, plain.retries) == ("dag", "hi", 2)
    assert (own.name, own.retries, own.params.dump()) == ("me", 3, {"a": 1, "b": 2})


def test_old_spellings_are_honoured(dag):
    made = Greeter(
        "x", task_id="old", xcom_push=False, task_concurrency=2, trigger_rule="dummy", retry_delay=30, sla=timedelta(1)
    )
    assert (made.do_xcom_push, made.max_active_tis_per_dag, made.trigger_rule) == (False, 2, "always")
    assert made.retry_delay == timedelta(seconds=30)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"retrys": 1}, TypeError, "retrys"),
        ({"retries": "many"}, TypeError, "retries of the task 'bad'"),
        ({"pool_slots": 0}, ValueError, "pool_slots"),
        ({"trigger_rule": "sometimes"}, ValueError, "one of all_success"),
        ({"weight_rule": "heavy"}, ValueError, "weight_rule"),
        ({"start_date": "2024-01-01"}, TypeError, "must be a datetime"),
        ({"depends_on_past": "False"}, TypeError, "depends_on_past of the task 'bad'"),
        ({"pool": 3}, TypeError, "pool of the task 'bad'"),
        ({"retry_policy": object()}, TypeError, "retry_policy"),
        ({"task_id": "a b"}, ValueError, "'a b'"),
    ],
)
def test_bad_arguments_are_refused_by_name(dag, arguments, error, words):
    with pytest.raises(error, match=words):
        EmptyOperator(**{"task_id": "bad", **arguments})
        describe(dag)


def test_outputs_in_template_fields_draw_edges_whenever_they_are_set(dag):
    greeter = Greeter({"deep": [step()]}, step(), task_id="greeter")
    greeter.name = step()
    assert greeter.upstream_task_ids == {"step", "step__2"}


def test_a_call_that_cannot_work_is_refused_at_once(dag):
    @task
    def needs(ds, value): ...

    needs(value=1)
    with pytest.raises(TypeError, match="missing a required argument: value"):
        needs()
    with pytest.raises(TypeError, match="'other'"):
        needs(value=1, other=2)


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [(dict, True), ("dict[str, int]", True), (list, False), ("Unknown", False), (dict | None, False)],
)
def test_multiple_outputs_follow_the_annotation(annotation, expected):
    def function(): ...

    function.__annotations__ = {"return": annotation}
    assert task(function).multiple_outputs is expected


def test_nested_calls_can_be_forbidden(dag):
    guarded = BashOperator(task_id="guarded", bash_command="true", allow_nested_operators=False)
    with pytest.raises(RuntimeError, match="allow_nested_operators"):
        guarded.execute({})
    assert dag.test().state == "success"


def test_a_subset_keeps_the_setups_and_teardowns_that_it_needs(dag):
    first, up, work, down = tasks("first up work down")
    with TaskGroup("g"):
        work >> tasks("other")
    first >> up >> work >> down.as_teardown(setups=up)
    subset = dag.partial_subset("work", include_upstream=False)
    assert (edges(subset), subset.task_group_dict) == ({"up>work", "work>down", "up>down"}, {})
    assert len(dag.tasks) == 5


def test_a_very_long_chain_needs_no_deep_recursion(dag):
    last = None
    for _ in range(5000):
        last = step(last)
    assert dag.topological_sort()[-1] is last.operator
    assert len(last.operator.get_flat_relative_ids(upstream=True)) == 4999
    twin = copy.deepcopy(last.operator)
    assert twin.dag is not dag
    assert describe(twin.dag) == describe(dag)
