from datetime import timedelta

import pytest

from downwind.core import reruns
from downwind.core.assets import TriggerSpec
from downwind.core.graph import Graph
from downwind.core.outcomes import Deferred, Failed, NotBegun, Rescheduled, Skipped, Succeeded
from downwind.core.records import Deferral, Error
from downwind.core.spec import Combined, Fixed, GroupSpec, OutputOf, TriggerRule
from downwind.core.states import RunState, TaskState
from downwind.core.tries import retry_delay
from tests.support.table import BOOM, OK, START, Table, dag, states, task

SECOND = timedelta(seconds=1)
RUNS, SKIPS, FAILS = "running", "skipped", "upstream_failed"


def clear(table, run, *targets, downstream=False):
    def change(copy):
        chosen = [target if isinstance(target, tuple) else (target, None) for target in targets]
        reruns.clear(copy, reruns.select(copy, chosen, upstream=False, downstream=downstream), "test", table.now)

    return table.edit(run, change)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # After: two successes; success and failure; success and skip; two failures; two skips.
        ("all_success", [RUNS, FAILS, SKIPS, FAILS, SKIPS]),
        ("all_failed", [SKIPS, SKIPS, SKIPS, RUNS, SKIPS]),
        ("all_done", [RUNS] * 5),
        ("all_done_min_one_success", [RUNS, RUNS, SKIPS, FAILS, SKIPS]),
        ("all_skipped", [SKIPS, SKIPS, SKIPS, SKIPS, RUNS]),
        ("one_success", [RUNS, RUNS, RUNS, FAILS, SKIPS]),
        ("one_failed", [SKIPS, RUNS, SKIPS, RUNS, SKIPS]),
        ("one_done", [RUNS, RUNS, RUNS, RUNS, SKIPS]),
        ("none_failed", [RUNS, FAILS, RUNS, FAILS, RUNS]),
        ("none_skipped", [RUNS, RUNS, SKIPS, RUNS, SKIPS]),
        ("none_failed_min_one_success", [RUNS, FAILS, RUNS, FAILS, SKIPS]),
    ],
)
def test_trigger_rules(rule, expected):
    found = []
    for first, second in [(OK, OK), (OK, BOOM), (OK, Skipped()), (BOOM, BOOM), (Skipped(), Skipped())]:
        table = Table()
        run = table.start(dag(task("a"), task("b"), task("c", "a", "b", trigger_rule=TriggerRule(rule))))
        table.end("a", first)
        table.end("b", second)
        found.append(states(run)["c"])
    assert found == expected


def test_only_leaves_decide_a_run_and_a_teardown_is_none():
    table = Table()
    rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
    run = table.start(
        dag(
            task("up", is_setup=True),
            task("work", "up"),
            task("down", "up", "work", is_teardown=True, trigger_rule=rule),
        )
    )
    table.end("up")
    table.end("work")
    table.end("down", BOOM)
    assert run.record.state is RunState.SUCCESS
    assert states(clear(table, run, "work")) == {"up": "running", "work": "none", "down": "none"}


def test_a_retry_waits_for_its_delay_and_a_fatal_error_gets_none():
    table = Table()
    run = table.start(dag(task("a", retries=5, retry_delay=10 * SECOND)))
    table.end("a", BOOM)
    table.step(seconds=9)
    assert states(run) == {"a": "up_for_retry"}
    table.step(seconds=1)
    table.end("a", Failed(Error("Fatal", ""), retryable=False))
    assert (states(run), run.instances["a"][-1].try_number) == ({"a": "failed"}, 2)


def test_pokes_and_resends_use_up_no_try():
    table = Table()
    run = table.start(dag(task("a")))
    table.end("a", NotBegun())
    table.end("a", Rescheduled(table.now + SECOND))
    table.step(seconds=1)
    table.end("a")
    assert (table.launched, run.instances["a"][-1].try_number) == (["a"] * 3, 1)


def test_a_launch_that_the_same_worker_never_got_is_sent_again_and_one_on_a_dead_worker_fails():
    table = Table()
    number = table.start(dag(task("a"))).record.id
    table.launches.clear()
    table.restart()
    assert (table.running, table.runs[number].instances["a"][-1].try_number) == (["a"], 1)
    table.restart(worker_too=True)
    assert table.runs[number].instances["a"][-1].error.type == "WorkerLost"


@pytest.mark.parametrize("try_number", [1, 2, 30, 1100, 10**9])
def test_back_off_never_overflows_or_passes_its_maximum(try_number):
    spec = task("a", retry_delay=SECOND, backoff=2.0, max_retry_delay=timedelta(milliseconds=10))
    assert retry_delay(spec, try_number, "seed", timedelta(days=1)) == timedelta(milliseconds=10)


def test_back_off_doubles():
    spec = task("a", retry_delay=10 * SECOND, backoff=2.0)
    for try_number, least in [(1, 10), (2, 20), (5, 160)]:
        assert least * SECOND <= retry_delay(spec, try_number, "seed", timedelta(days=1)) < 2 * least * SECOND


def test_a_task_cleared_while_running_is_stopped_before_it_starts_again():
    table = Table()
    run = clear(table, table.start(dag(task("a"))), "a")
    assert (states(run), table.launched, len(table.stopped)) == ({"a": "restarting"}, ["a"], 1)
    table.end("a", BOOM)
    assert (states(run), run.instances["a"][-1].try_number) == ({"a": "running"}, 2)


def test_a_skipped_arm_that_is_cleared_alone_is_skipped_again():
    table = Table()
    run = table.start(dag(task("pick"), task("left", "pick"), task("right", "pick")))
    table.end("pick", Succeeded(skips=("right",)))
    table.finish()
    assert states(clear(table, run, "right"))["right"] == "skipped"


def test_a_mapping_follows_its_input_when_that_is_run_again():
    table = Table()
    run = table.start(dag(task("list"), task("each", "list", expansion=OutputOf("list")), task("sum", "each")))
    for length, expected in [(3, ["success"] * 3), (1, ["success", "removed", "removed"]), (4, ["success"] * 4)]:
        table.end("list", Succeeded(length=length))
        table.finish()
        assert [str(one.state) for one in run.instances["each"].values()] == expected
        assert states(run)["sum"] == "success"
        run = clear(table, run, "list", downstream=True)


@pytest.mark.parametrize(("how", "count"), [("product", 6), ("sum", 5), ("shortest", 2), ("longest", 3)])
def test_combined_lengths(how, count):
    table = Table()
    table.start(dag(task("a"), task("b", "a", expansion=Combined(how, (OutputOf("a"), Fixed(2))))))
    table.end("a", Succeeded(length=3))
    assert len(table.running) == count


def test_each_index_of_a_mapped_group_goes_its_own_way():
    table = Table()
    groups = (GroupSpec(group_id="g", expansion=Fixed(2)),)
    run = table.start(dag(task("a", group="g"), task("b", "a", group="g"), task("end", "b"), groups=groups))
    table.end("a[1]")
    assert table.running == ["a[0]", "b[1]"]
    table.finish()
    run = clear(table, run, ("a", 1), downstream=True)
    assert states(run) == {"a[0]": "success", "a[1]": "running", "b[0]": "success", "b[1]": "none", "end": "none"}


def test_depends_on_past_and_wait_for_downstream():
    table = Table()
    spec = dag(task("a", depends_on_past=True, wait_for_downstream=True), task("b", "a"))
    first = table.start(spec)
    second = table.start(spec, previous=first)
    table.end("a")
    assert states(second)["a"] == "none"
    assert "'b' in the run run1 is unfinished" in str(table.board.reason(second, second.instances["a"][-1]))
    table.end("b")
    assert states(second)["a"] == "running"


def test_a_task_outside_its_dates_has_no_instance_and_what_needs_it_is_deadlocked():
    table = Table()
    spec = dag(task("late", start_date=START + SECOND), task("after", "late"), events=("failure",))
    run = table.start(spec, logical_date=START)
    assert (states(run), run.record.state) == ({"after": "none"}, RunState.FAILED)
    assert [callback.reason for callback in table.callbacks] == ["all_tasks_deadlocked"]


def test_a_run_that_times_out_stops_its_tasks():
    table = Table()
    run = table.start(dag(task("a"), task("b", "a"), run_timeout=5 * SECOND))
    table.step(seconds=5)
    assert (states(run), run.record.state, table.running) == ({"a": "skipped", "b": "skipped"}, RunState.FAILED, [])


def test_a_running_run_takes_on_a_new_version():
    table = Table()
    run = table.start(dag(task("a"), task("old", "a")))
    table.board.adopt(Graph(dag(task("a"), task("new", "a")), version_id=2), table.now)
    table.finish()
    assert states(run) == {"a": "success", "old": "removed", "new": "success"}
    assert [run.instances[name][-1].version_id for name in ("a", "new")] == [0, 2]


@pytest.mark.parametrize("length", [0, 2])
@pytest.mark.parametrize(
    ("outcome", "state"), [(Succeeded(), "success"), (Deferred(Deferral(TriggerSpec("a.B", "{}"), "go")), "deferred")]
)
def test_a_try_that_began_as_plain_stays_so_when_edits_bring_old_indexes_back(outcome, state, length):
    table = Table()
    run = table.start(dag(task("a", expansion=Fixed(1))))
    table.board.end_launch(table.launches.popitem()[0], NotBegun(), table.now)
    for version in (dag(task("a")), dag(task("above"), task("a", "above", expansion=Fixed(length)))):
        table.board.adopt(Graph(version, version_id=run.record.version_id + 1), table.now)
        table.step()
    table.end("a", outcome)
    table.end("above")
    assert states(run) == {"above": "success", "a": state, "a[0]": "removed"}


def test_marking_a_failure_as_a_success_releases_what_it_failed():
    table = Table()
    run = table.start(dag(task("a"), task("b", "a")))
    table.end("a", BOOM)
    run = table.edit(run, lambda copy: reruns.mark(copy, [copy.instances["a"][-1]], TaskState.SUCCESS, "test", START))
    assert states(run) == {"a": "success", "b": "running"}


def test_a_subset_of_tasks_keeps_their_order():
    table = Table()
    run = table.start(dag(task("a"), task("b", "a"), task("c", "b")), only_tasks=("a", "c"))
    assert states(run) == {"a": "running", "c": "none"}
