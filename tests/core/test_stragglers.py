import pytest

from downwind.core import reruns
from downwind.core.states import TaskState
from tests.support.table import BOOM, Table, dag, states, task


def marked_and_cleared():
    table = Table()
    run = table.start(dag(task("slow")))
    run = table.edit(run, lambda copy: reruns.mark(copy, list(copy), TaskState.FAILED, "test", table.now))
    run = table.edit(run, lambda copy: reruns.clear(copy, list(copy), "test", table.now))
    assert states(run) == {"slow": "scheduled"}
    assert "still being stopped" in table.board.reason(run, *run).text
    return table


@pytest.mark.parametrize("restarts", [0, 1])
def test_a_task_that_is_marked_and_cleared_waits_for_its_old_process(restarts):
    table = marked_and_cleared()
    for _ in range(restarts):
        table.restart()
    assert table.launched == ["slow"]
    table.end("slow", BOOM)
    assert (table.launched, table.running) == (["slow", "slow"], ["slow"])


def test_the_end_of_the_wait_calls_for_a_turn():
    table = marked_and_cleared()
    table.board.end_launch(*table.launches, BOOM, table.now)
    assert table.board.is_unsettled


def test_it_does_not_wait_for_a_process_that_died_with_its_worker():
    table = marked_and_cleared()
    table.restart(worker_too=True)
    assert table.running == ["slow"]
