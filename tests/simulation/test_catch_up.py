"""A long catch-up, with more ready tasks than there are slots. `CATCH_UP_RUNS=10000` runs it at full size."""

import gc
import os
from collections import deque
from itertools import count

import pytest

from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.core.asks import FindRuns
from downwind.core.messages import Ended, Hello, Launch, Parsed, Request
from downwind.core.outcomes import Succeeded
from downwind.core.run import Run
from downwind.scheduler.turns import Scheduler
from downwind.store import runs
from tests.simulation.folder import EVERY_MINUTE, MINUTE, ticks
from tests.support import invariants
from tests.support.table import START, dag, task

RUNS = int(os.environ.get("CATCH_UP_RUNS", 100))
AT_ONCE = 8


def runs_in_memory():
    gc.collect()
    return sum(type(thing) is Run and thing.record.dag_id == "behind" for thing in gc.get_objects())


@pytest.mark.parametrize("depends_on_past", [False, True])
def test_a_catch_up_neither_starves_another_dag_nor_fills_memory(stage, depends_on_past):
    stage.set(core__parallelism=2, core__dags_are_paused_at_creation=False)
    seconds = count()
    database = stage.open(clock=lambda: START + next(seconds) * MINUTE / 60, ring=lambda: None)
    behind = dag(
        task("first", depends_on_past=depends_on_past),
        task("second", "first"),
        dag_id="behind",
        schedule=EVERY_MINUTE,
        start_date=START - RUNS * MINUTE,
        end_date=START - MINUTE,
        catchup=True,
        max_active_runs=AT_ONCE,
    )
    with database.write() as tx:
        dag_files.record_parse(tx, Parsed("file.py", "source", (behind, dag(task("only"), dag_id="other"))))
    scheduler, running, launched = Scheduler(database, fence=0), deque(), []

    def turn(report):
        launches = [order for order in scheduler.turn([report]) if isinstance(order, Launch)]
        running.extend(launch.id for launch in launches)
        launched.extend(launch.run.dag_id for launch in launches)

    def go_on_until(launches):
        while running and len(launched) < launches:
            turn(Request(len(launched), Ended(Succeeded(), database.clock()), running.popleft()))

    turn(Hello("worker"))
    go_on_until(RUNS)
    with database.write() as tx:
        trigger(tx, Trigger(dag_id="other", triggered_by="cli"))
        assert len(runs.find(tx, FindRuns(dag_ids=("behind",)))) <= RUNS / 2 + AT_ONCE
    assert runs_in_memory() <= AT_ONCE + 2
    go_on_until(float("inf"))

    # At worst it waits for the runs that were under way when it began.
    assert launched.index("other") <= RUNS + 2 * AT_ONCE + 2
    with database.read() as tx:
        assert [run.logical_date for run in runs.find(tx, FindRuns(dag_ids=("behind",)))] == ticks(behind)
    invariants.check(database, quiet=True)
