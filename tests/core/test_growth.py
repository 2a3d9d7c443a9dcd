"""The core's work for each instance does not grow with the width of a mapping. It is counted in function calls."""

import cProfile
import pstats
from datetime import timedelta

import pytest

from downwind.core import reruns
from downwind.core.outcomes import Succeeded
from downwind.core.spec import Fixed, GroupSpec
from downwind.core.states import RunState, TaskState
from tests.support.table import OK, START, Table, dag, task


def play(spec, outcomes):
    table = Table(checked=False)
    run = table.start(spec)
    while table.launches:
        launch_id, (_, name) = next(iter(table.launches.items()))
        table.report(launch_id, outcomes.get(name.partition("[")[0], OK))
    assert run.record.state is RunState.SUCCESS
    return run


def branch_in_a_group(width):
    tasks = task("pick", group="g"), task("taken", "pick", group="g"), task("not", "pick", group="g")
    group = GroupSpec(group_id="g", expansion=Fixed(width))
    run = play(dag(*tasks, groups=(group,)), {"pick": Succeeded(skips=("not",))})
    reruns.clear(run, run.instances["not"].values(), "test", START)
    table = Table(checked=False)
    assert table.edit(run, lambda copy: None).tally["not"][TaskState.SKIPPED] == width


def group_below_a_mapping(width):
    tasks = task("wide", expansion=Fixed(width)), task("a", group="g"), task("b", "a", "wide", group="g")
    play(dag(*tasks, groups=(GroupSpec(group_id="g", expansion=Fixed(width)),)), {})


def marking_a_whole_mapping(width):
    run = play(dag(task("a", expansion=Fixed(width)), task("b", "a", expansion=Fixed(width))), {})
    reruns.mark(run, list(run.instances["a"].values()), TaskState.FAILED, "test", START)
    assert run.tally["a"][TaskState.FAILED] == width


def calls_for_each(scenario, width):
    with cProfile.Profile() as profile:
        scenario(width)
    return pstats.Stats(profile).total_calls / width


@pytest.mark.parametrize("scenario", [branch_in_a_group, group_below_a_mapping, marking_a_whole_mapping])
def test_a_wide_mapping_costs_no_more_for_each_instance(scenario):
    assert calls_for_each(scenario, 400) < 1.2 * calls_for_each(scenario, 50)


def test_the_timeouts_of_runs_that_have_ended_are_forgotten():
    table, spec = Table(checked=False), dag(task("a"), run_timeout=timedelta(days=7))
    slow = table.start(spec)
    for _ in range(500):
        table.end("a", run=table.start(spec))
    assert len(table.board._timers) < 100
    table.step(timedelta(days=7, seconds=1).total_seconds())
    assert slow.record.state is RunState.FAILED
