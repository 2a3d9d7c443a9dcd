from functools import partial

import pytest

from downwind import DAG, task, task_group
from downwind.operators.empty import EmptyOperator
from downwind.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from downwind.sdk.branching import SkipMixin
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.groups import TaskGroup
from downwind.sdk.operator import BaseOperator


def empties(*task_ids, **options):
    return [EmptyOperator(task_id=task_id, **options) for task_id in task_ids]


def test_a_function_gets_its_arguments_and_the_context_that_it_names(run):
    def named(first, second, task, templates_dict):
        return [first, second, task.task_id, templates_dict]

    async def awaited(run_id):
        return bool(run_id)

    with DAG("d") as dag:
        PythonOperator(
            task_id="named",
            python_callable=named,
            op_args=["{{ dag.dag_id }}"],
            op_kwargs={"second": 2},
            templates_dict={"sum": "{{ 1 + 2 }}"},
        )
        PythonOperator(
            task_id="all", python_callable=lambda **keys: keys["x"] + keys["ti"].try_number, op_kwargs={"x": 1}
        )
        PythonOperator(task_id="partial", python_callable=partial(lambda a, b: a + b, 1, 2))
        PythonOperator(task_id="async", python_callable=awaited)
    assert run(dag).values == {"named": ["d", 2, "named", {"sum": "3"}], "all": 2, "partial": 3, "async": True}


def test_a_function_that_was_called_by_mistake_is_refused():
    with pytest.raises(AirflowException, match="without calling it"):
        PythonOperator(task_id="t", python_callable="result")


@pytest.mark.parametrize(
    ("choice", "skipped"),
    [
        ("a", {"b", "group.x", "group.y"}),
        (["b", "group"], {"a"}),
        (iter(["a", "b"]), {"group.x", "group.y"}),
        (None, {"a", "b", "group.x", "group.y", "join"}),
    ],
)
def test_branch(run, choice, skipped):
    with DAG("d") as dag:
        a, b = empties("a", "b")
        with TaskGroup("group") as group:
            empties("x", "y")
        join = EmptyOperator(task_id="join", trigger_rule="none_failed")
        BranchPythonOperator(task_id="pick", python_callable=lambda: choice) >> [a, b, group, join]
        [a, b] >> join
    assert run(dag).having("skipped") == skipped


@pytest.mark.parametrize(("choice", "complaint"), [("c", r"chose ['c']"), (3, "chose 3"), ([None], "chose [None]")])
def test_a_bad_choice_fails_the_branch(run, choice, complaint):
    with DAG("d") as dag:
        task.branch(task_id="pick")(lambda: choice)() >> empties("a", "b")
    result = run(dag)
    assert complaint in result.errors["pick"]
    assert result.having("upstream_failed") == {"a", "b"}


def test_only_airflow_2_keeps_the_result_of_a_task_that_skips(run, generation):
    with DAG("d", schedule=None) as dag:
        BranchPythonOperator(task_id="skips", python_callable=lambda: "a") >> empties("a", "b")
        BranchPythonOperator(task_id="keeps_all", python_callable=lambda: "c") >> empties("c")
        ShortCircuitOperator(task_id="stops", python_callable=lambda: 0) >> empties("e")
    result = run(dag)
    assert result.values == {"keeps_all": "c"} | ({"skips": "a", "stops": 0} if generation == 2 else {})
    assert result.xcoms["skips"]["skipmixin_key"] == {"followed": ["a"]}


@pytest.mark.parametrize(("ignore_rules", "skipped"), [(True, {"child", "grandchild"}), (False, {"child"})])
def test_short_circuit(run, ignore_rules, skipped):
    with DAG("d") as dag:
        gate = task.short_circuit(task_id="gate", ignore_downstream_trigger_rules=ignore_rules)(lambda: False)()
        child, grandchild = empties("child", "grandchild", trigger_rule="all_done")
        gate >> child >> grandchild >> EmptyOperator(task_id="tidy").as_teardown()
    assert run(dag).having("skipped") == skipped


def test_each_index_of_a_mapped_group_branches_by_itself(run):
    with DAG("d") as dag:

        @task_group
        def each(arm):
            task.branch(task_id="pick")(lambda name: f"each.{name}")(arm) >> empties("left", "right")

        each.expand(arm=["left", "right"])
    assert run(dag).having("skipped") == {"each.right[0]", "each.left[1]"}


@pytest.mark.parametrize(
    "call",
    [
        lambda self, context, tasks: self.skip(context["ti"], tasks),
        lambda self, context, tasks: self.skip(ti=context["ti"], tasks=tasks),
        lambda self, context, tasks: self.skip(context["dag_run"], None, tasks),
        lambda self, context, tasks: self.skip(dag_run=context["dag_run"], execution_date=None, tasks=tasks),
    ],
)
def test_skip_takes_the_arguments_of_both_generations(run, call):
    class Skipper(BaseOperator, SkipMixin):
        def execute(self, context):
            call(self, context, [self.dag.get_task("a")])

    with DAG("d") as dag:
        Skipper(task_id="skipper") >> empties("a", "b")
    assert run(dag).having("skipped") == {"a"}


def test_a_stub_has_no_body_and_cannot_run(run):
    with DAG("d") as dag:

        @task.stub
        def elsewhere(): ...

        @task.stub
        def busy():
            return 1

        elsewhere()
        with pytest.raises(ValueError, match="must be only"):
            busy()
    assert "does not support" in run(dag).errors["elsewhere"]


@pytest.mark.parametrize("value", [list(range(200)), list(range(100_000)), ["x" * 1000] * 1000], ids=len)
def test_the_log_shows_the_start_of_a_long_result(run, caplog, value):
    with DAG("long") as dag, caplog.at_level("INFO"):
        PythonOperator(task_id="t", python_callable=lambda: value)
        assert run(dag).values == {"t": value}
    assert f"Done. Returned value was: {str(value)[:65536]}" in caplog.messages
