import pytest

from downwind.core import reasons
from downwind.core.graph import Graph
from downwind.core.records import PoolRecord
from downwind.core.spec import Fixed
from tests.support.table import Table, dag, task


def why(table, run, task_id, index=-1):
    return str(table.board.reason(run, run.instances[task_id][index]))


def test_priority_counts_each_relative_once():
    graph = Graph(
        dag(
            task("top"),
            task("left", "top", priority_weight=10, weight_rule="absolute"),
            task("right", "top", priority_weight=100),
            task("end", "left", "right", priority_weight=1000, weight_rule="upstream"),
        )
    )
    assert graph.priority == {"top": 1111, "left": 10, "right": 1100, "end": 1111}


def test_a_pool_lets_the_weightiest_through_first():
    table = Table(pools=[PoolRecord("one", 1)])
    table.start(dag(*(task(f"w{weight}", pool="one", priority_weight=weight) for weight in (2, 9, 1, 5))))
    table.finish()
    assert table.launched == ["w9", "w5", "w2", "w1"]


@pytest.mark.parametrize(("pool", "max_active_tasks"), [("a", 500), ("default_pool", 2)])
def test_a_crowd_at_one_limit_starves_nobody_else(pool, max_active_tasks):
    table = Table(parallelism=8, pools=[PoolRecord("a", 2), PoolRecord("b", 2)], checked=False)
    crowd = task("crowd", expansion=Fixed(200), pool=pool, priority_weight=10)
    table.start(dag(crowd, max_active_tasks=max_active_tasks))
    table.start(dag(task("lone", pool="b"), dag_id="other"))
    assert table.running == ["crowd[0]", "crowd[1]", "lone"]


def test_a_small_task_passes_one_that_needs_more_slots_than_are_free():
    table = Table(pools=[PoolRecord("p", 3)])
    weights = {"first": (2, 9), "big": (2, 5), "small": (1, 1)}
    run = table.start(dag(*(task(name, pool="p", pool_slots=n, priority_weight=w) for name, (n, w) in weights.items())))
    assert table.running == ["first", "small"]
    assert "allows 3 at once, and is taken up by 'dag.first', 'dag.small'" in why(table, run, "big")
    table.end("first")
    assert table.running == ["big", "small"]


def test_a_task_waits_for_its_pool_to_exist_and_to_be_large_enough():
    table = Table()
    run = table.start(dag(task("a", pool="new", pool_slots=2)))
    assert "'new' does not exist" in why(table, run, "a")
    table.board.admission.set_pools([PoolRecord("new", 1)])
    table.step()
    assert "which has 1" in why(table, run, "a")
    table.board.admission.set_pools([PoolRecord("new", -1)])
    table.step()
    assert table.running == ["a"]


@pytest.mark.parametrize(("generation", "running"), [(2, 1), (3, 2)])
def test_max_active_tasks_spans_runs_only_in_airflow_2(generation, running):
    table = Table()
    spec = dag(task("a"), task("b"), max_active_tasks=1, generation=generation)
    table.start(spec)
    table.start(spec)
    assert len(table.running) == running


def test_limits_of_one_task():
    table = Table()
    spec = dag(task("a", expansion=Fixed(4), max_active_tis_per_dagrun=2, max_active_tis_per_dag=3))
    first, second = table.start(spec), table.start(spec)
    assert table.running == ["a[0]", "a[0]", "a[1]"]
    assert why(table, first, "a", 2).startswith("max_active_tis_per_dag allows 3")
    table.end("a[0]", run=second)
    assert table.running == ["a[0]", "a[1]", "a[1]"]


def test_a_paused_dag_finishes_what_is_running_and_starts_nothing():
    table = Table()
    run = table.start(dag(task("a"), task("b", "a", is_noop=True), task("c", "b")))
    table.board.set_closed("dag", reasons.paused("dag"))
    table.end("a")
    assert (table.running, why(table, run, "b")) == ([], str(reasons.paused("dag")))
    table.board.set_closed("dag", None)
    table.step()
    assert table.running == ["c"]


def test_what_follows_a_task_waits_a_moment_for_its_callbacks():
    table = Table()
    calling = {"events": ("success",)}
    tasks = [task("a", **calling), task("noop", "a", is_noop=True), task("b", "noop", **calling), task("c", "b")]
    run = table.start(dag(*tasks))
    table.end("a")
    assert (table.running, why(table, run, "b")) == ([], str(reasons.callback("a")))
    table.board.callback_waits.end(table.callbacks[0].instance.launch_id)
    table.step()
    table.end("b")
    assert table.running == []
    table.step(seconds=3)
    assert table.running == ["c"]
