"""Random DAGs, with their events in random orders. `Table` checks the invariants after every step."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from msgspec.structs import replace

from downwind.core import reasons, reruns
from downwind.core.assets import TriggerSpec
from downwind.core.graph import Graph
from downwind.core.outcomes import Deferred, Failed, Fired, NotBegun, Rescheduled, Skipped, Succeeded
from downwind.core.records import Deferral, Error, PoolRecord
from downwind.core.spec import TriggerRule
from downwind.core.states import FINISHED, RunState, TaskState
from tests.support.random_dags import random_dag
from tests.support.table import BOOM, Table, states

PATIENT_RULES = [TriggerRule.ALL_DONE, TriggerRule.NONE_FAILED, TriggerRule.ALL_FAILED, TriggerRule.NONE_SKIPPED]


def random_outcome(draw, table, run, name):
    below = sorted(run.graph.descendants({name.partition("[")[0]} & run.graph.tasks.keys()))
    soon = table.now + timedelta(seconds=draw.randrange(3))
    return draw.choice(
        [
            *[Succeeded(length=draw.randrange(4))] * 5,
            Succeeded(length=1, skips=tuple(draw.sample(below, min(len(below), 2)))),
            BOOM,
            Failed(Error("Fatal", ""), retryable=False),
            Skipped(),
            NotBegun(),
            Rescheduled(soon),
            Deferred(Deferral(TriggerSpec("some.Trigger", "{}"), "resume"), draw.choice([None, soon])),
        ]
    )


def meddle(draw, table):
    """What users, crashes and edits do."""
    run = draw.choice(list(table.runs.values()))
    targets = [(draw.choice(list(run.graph.tasks)), draw.choice([None, None, 0, 1]))]

    def chosen(copy):
        return reruns.select(copy, targets, upstream=draw.random() < 0.2, downstream=draw.random() < 0.6)

    match draw.randrange(7):
        case 0 | 1:
            table.edit(run, lambda copy: reruns.clear(copy, chosen(copy), "test", table.now))
        case 2:
            state = draw.choice([TaskState.SUCCESS, TaskState.FAILED, TaskState.SKIPPED])
            table.edit(run, lambda copy: reruns.mark(copy, chosen(copy), state, "test", table.now))
        case 3:
            state = draw.choice([RunState.SUCCESS, RunState.FAILED, RunState.QUEUED])
            table.edit(run, lambda copy: reruns.mark_run(copy, state, "test", table.now))
        case 4:
            table.restart(worker_too=draw.random() < 0.5)
        case 5:
            table.board.set_closed(run.record.dag_id, draw.choice([None, reasons.paused("dag")]))
            table.step()
        case 6:
            edited = random_dag(draw, run.record.dag_id)
            tasks = tuple(replace(one, max_active_tis_per_dag=None) for one in edited.tasks)
            table.board.adopt(Graph(replace(edited, tasks=tasks, max_active_tasks=99), draw.getrandbits(30)), table.now)
            table.step()


def happen(draw, table):
    if table.triggers and draw.random() < 0.3:
        trigger = draw.choice(sorted(table.triggers))
        table.triggers.remove(trigger)
        table.board.end_wait(trigger, draw.choice([Fired("1"), BOOM, Succeeded(length=1), Skipped()]), table.now)
        table.step()
    elif table.launches and draw.random() < 0.85:
        launch_id = draw.choice(sorted(table.launches))
        number, name = table.launches[launch_id]
        table.report(launch_id, random_outcome(draw, table, table.runs[number], name))
        before = {number: states(run) for number, run in table.runs.items()}
        table.board.end_launch(launch_id, BOOM, table.now)
        assert before == {number: states(run) for number, run in table.runs.items()}, "a doubled report counted"
    else:
        table.step(seconds=1)


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 300, 50)], ids=str)
def test_every_run_ends_whatever_happens(seeds):
    for seed in seeds:
        draw = random.Random(seed)
        table = Table(parallelism=draw.randint(1, 6), pools=[PoolRecord("small", 2, include_deferred=seed % 2 == 0)])
        timeout = draw.choice([None, None, timedelta(seconds=8)])
        specs = [random_dag(draw, name, fail_fast=draw.random() < 0.1, run_timeout=timeout) for name in "ab"]
        for spec in draw.choices(specs, k=3):
            table.start(spec)
        for _ in range(30):
            (meddle if draw.random() < 0.25 else happen)(draw, table)
        for spec in specs:
            table.board.set_closed(spec.dag_id, None)
        for _ in range(3000):
            if not table.board.runs:
                break
            happen(draw, table)
        assert not table.board.runs, f"seed {seed}: {[states(run) for run in table.board.runs.values()]}"


def test_results_do_not_depend_on_the_order_of_events():
    for seed in range(100):
        spec = random_dag(random.Random(seed), rules=PATIENT_RULES)
        endings = []
        for order in range(3):
            draw = random.Random(order)
            table = Table(parallelism=draw.randint(1, 6), pools=[PoolRecord("small", 2)], checked=False)
            number = table.start(spec).record.id
            while table.board.runs:
                if not table.launches:
                    table.step(seconds=1)
                    continue
                launch_id = draw.choice(sorted(table.launches))
                fate = random.Random(f"{seed} {table.launches[launch_id][1]}")
                table.report(launch_id, fate.choice([Succeeded(length=fate.randrange(4))] * 4 + [BOOM]))
                if draw.random() < 0.2:
                    table.restart()
            run = table.runs[number]
            assert all(instance.state in FINISHED for instance in run), f"seed {seed}: {states(run)}"
            succeeded = {name for name, state in states(run).items() if state == "success"}
            assert all(count == 1 for name, count in Counter(table.launched).items() if name in succeeded)
            endings.append((succeeded, sorted(table.launched)))
        assert endings[0] == endings[1] == endings[2], f"seed {seed}"
