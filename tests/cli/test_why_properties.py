"""In random runs, every unfinished task has a root cause, and doing what it says ends it."""

import random
from collections import Counter
from itertools import pairwise

from downwind.core import causes, reasons
from downwind.core.graph import sources
from downwind.core.outcomes import Fired, Succeeded
from downwind.core.records import PoolRecord
from downwind.core.spec import TriggerRule
from downwind.core.states import FINISHED, TaskState
from tests.core.test_properties import happen, meddle, random_dag
from tests.support.table import Table

DONE = Succeeded(length=1)


def random_table(seed):
    draw = random.Random(seed)
    table = Table(parallelism=draw.randint(1, 6), pools=[PoolRecord("small", draw.choice([1, 2]))][: seed % 4])
    specs = [random_dag(draw, name) for name in "ab"]
    for spec in draw.choices(specs, k=3):
        table.start(spec)
    for _ in range(draw.randrange(20)):
        (meddle if draw.random() < 0.2 else happen)(draw, table)
    return draw, table


def remove_cause(table, run, root, reason):
    """Do what the reason asks for, going by its words alone."""
    if reason.title in ("Running", "Restarting"):
        table.report(root.launch_id, DONE)
    elif reason.title == "Deferred":
        table.triggers.remove(root.launch_id)
        table.board.end_wait(root.launch_id, Fired("1"), table.now)
    elif reason.title in ("Not In Retry Period", "Ready To Reschedule"):
        assert reasons.moment(root.due_at) in reason.text
        table.now = root.due_at
    elif reason.title == "Dag Not Paused":
        table.board.set_closed(run.record.dag_id, None)
    elif reason.title == "Pool Slots Available":
        name = next(name for name in ("small", "default_pool") if repr(name) in reason.text)
        table.pools = [pool for pool in table.pools if pool.name != name] + [PoolRecord(name, 1000)]
        table.board.admission.set_pools(table.pools)
    else:
        assert reason.title == "Task Concurrency", reason
        holders = [
            launch_id
            for launch_id, (holder, one) in (table.board.launches | table.board.waits).items()
            if f"'{holder.record.dag_id}.{reasons.name_of(one)}'" in reason.text
        ]
        assert holders, reason
        # Paused, the DAGs start nothing in the holders' place.
        closed = dict(table.board.admission.closed)
        for dag_id in "ab":
            table.board.set_closed(dag_id, reasons.paused(dag_id))
        for launch_id in holders:
            if launch_id in table.board.launches:
                table.report(launch_id, DONE)
            elif launch_id in table.triggers:
                table.triggers.remove(launch_id)
                table.board.end_wait(launch_id, DONE, table.now)
        for dag_id in "ab":
            table.board.set_closed(dag_id, closed.get(dag_id))
        assert root.state is not TaskState.SCHEDULED or causes.own_reason(table.board, run, root) != reason
        table.step()
        return False
    table.step()
    return True


def test_every_wait_has_a_root_cause_that_goes_when_it_is_removed():
    seen = Counter()
    for seed in range(150):
        draw, table = random_table(seed)
        for _ in range(2000):
            waiting = [(run, one) for run in table.board.runs.values() for one in run if one.state not in FINISHED]
            if not waiting:
                break
            run, instance = draw.choice(waiting)
            path, reason = causes.of_wait(table.board, run, [instance])
            root, try_number = path[-1], path[-1].try_number
            assert path[0] is instance and reason and not reason.blockers, f"seed {seed}: {instance}"
            for below, above in pairwise(path):
                assert above.task_id in table.board.reason(run, below).blockers and above.state not in FINISHED
            seen[reason.title] += 1
            if remove_cause(table, run, root, reason) and root.state not in FINISHED and root.try_number == try_number:
                assert causes.own_reason(table.board, run, root) != reason, f"seed {seed}: {reason}"
        assert not table.board.runs, f"seed {seed}: following every remedy did not end the runs"
    assert len(seen) >= 7, seen


def test_every_upstream_failure_leads_to_the_task_above_that_failed():
    followed = 0
    for seed in range(150):
        draw = random.Random(seed)
        table = Table(pools=[PoolRecord("small", 2)], checked=False)
        run = table.start(random_dag(draw, rules=[TriggerRule.ALL_SUCCESS, TriggerRule.NONE_FAILED]))
        while table.board.runs:
            happen(draw, table)
        for instance in run:
            if instance.state is TaskState.UPSTREAM_FAILED:
                *below, root = causes.of_ending(run, [instance]).path
                if root.state is TaskState.FAILED:
                    for lower, upper in pairwise([*below, root]):
                        mapped_over = sources(run.graph.length.get(lower.task_id))
                        assert upper.task_id in {*run.graph.upstream[lower.task_id], *mapped_over}, f"seed {seed}"
                    assert {one.state for one in below} == {TaskState.UPSTREAM_FAILED}
                    followed += 1
                else:  # It is mapped over a task that left no value.
                    assert root.task_id in run.graph.length, f"seed {seed}"
    assert followed > 50
