"""What a user may do to a run: clear or mark its tasks, or mark the whole of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import partial

from downwind.core import tries
from downwind.core.records import Instance
from downwind.core.run import Run
from downwind.core.states import FAILURES, LAUNCHED, SUSPENDED, RunState, TaskState

Target = tuple[str, int | None]
"""A task, at one map index or (None) at all."""


def select(
    run: Run, targets: Collection[Target], *, upstream: bool, downstream: bool, with_setups: bool = True
) -> list[Instance]:
    """The targets' instances with their relatives. In a mapped group, an index has relatives only at that index."""
    graph, chosen = run.graph, {}
    relatives = partial(graph.with_relatives, upstream=upstream, downstream=downstream, with_setups=with_setups)

    def choose(task_id: str, index: int | None) -> None:
        instances = run.instances[task_id]
        for instance in instances.values() if index is None else [instances.get(index)]:
            if instance:
                chosen[instance.task_id, instance.map_index] = instance

    indexes: dict[str, list[int | None]] = defaultdict(list)
    for task_id, index in targets:
        choose(task_id, index)
        if index is not None:
            indexes[task_id].append(index)
    whole = [task_id for task_id, index in targets if index is None and task_id in graph.tasks]
    for task_id in relatives(whole):
        choose(task_id, None)
    for task_id in indexes.keys() & graph.tasks.keys():
        for other in relatives([task_id]) - {task_id}:
            for index in indexes[task_id] if graph.in_step(task_id, other) else [None]:
                choose(other, index)
    return [chosen[key] for key in sorted(chosen)]


def clear(run: Run, instances: Iterable[Instance], cause: str, now: datetime, *, reopen: bool = True) -> None:
    """Have these run again. One that is running is stopped first, and is reset when it has."""
    for instance in instances:
        if instance.state not in LAUNCHED:
            tries.reset(run, instance, cause, now)
        elif instance.state is not TaskState.RESTARTING:
            run.move(instance, TaskState.RESTARTING, cause, now)
    run.record.clear_number += 1
    run.journal.runs[run.record.id] = run.record
    if reopen:
        _reopen(run, cause, now)


def mark(run: Run, instances: Collection[Instance], state: TaskState, cause: str, now: datetime) -> None:
    """Set a final state, and give the tasks that failed below these another chance."""
    for instance in instances:
        if instance.state is not state:
            was_running = instance.state in LAUNCHED
            tries.settle(run, instance, state, cause, now)
            if was_running:
                tries.call_back(run, instance)
    marked = {instance.task_id for instance in instances}
    targets = [(one.task_id, one.map_index if one.map_index >= 0 else None) for one in instances]
    below = run.graph.descendants(marked & run.graph.tasks.keys()) - marked
    failed = [
        one
        for one in select(run, targets, upstream=False, downstream=True)
        if one.task_id in below and one.state in FAILURES
    ]
    if failed:
        clear(run, failed, cause, now)


def mark_run(run: Run, state: RunState, cause: str, now: datetime) -> None:
    """End a run, or queue it again. With teardowns still to do, it stays open until they are done."""
    if state is RunState.QUEUED:
        _reopen(run, cause, now)
        return
    tries.abandon(run, TaskState(state), LAUNCHED | SUSPENDED | {TaskState.UP_FOR_RESCHEDULE}, cause, now)
    if not run.unfinished:
        run.move_run(state, cause, now)


def _reopen(run: Run, cause: str, now: datetime) -> None:
    if run.record.state in (RunState.SUCCESS, RunState.FAILED):
        run.move_run(RunState.QUEUED, cause, now)
