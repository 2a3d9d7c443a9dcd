"""Moving a run forward: giving it its instances, acting on verdicts, and ending it."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from downwind.core import tries
from downwind.core.errands import RunCallback
from downwind.core.graph import Graph, sources
from downwind.core.journal import Callback
from downwind.core.records import Instance
from downwind.core.run import Run
from downwind.core.spec import RunEvent, TaskSpec
from downwind.core.states import FAILURES, FINISHED, LAUNCHED, RunState, RunType, TaskState
from downwind.core.verdicts import Become, Verdict, Wait, judge, measure

_EVENTS: dict[RunState, RunEvent] = {
    RunState.RUNNING: "running",
    RunState.SUCCESS: "success",
    RunState.FAILED: "failure",
}


def populate(run: Run) -> None:
    """Add the instances of each task that has none. A mapping of unknown length gets a placeholder."""
    date = None if run.record.run_type is RunType.BACKFILL else run.record.logical_date
    for task_id, task in run.graph.tasks.items():
        in_season = date is None or (task.start_date or date) <= date <= (task.end_date or date)
        if in_season and not run.instances[task_id]:
            length = run.graph.length.get(task_id)
            count = measure(run, length) if length and not any(sources(length)) else None
            for map_index in range(count) if isinstance(count, int) and count else (-1,):
                run.add(task_id, map_index)


def adopt(run: Run, graph: Graph, now: datetime) -> None:
    """Carry a run over to a newer version of its DAG. What is under way or done stays as it is."""
    run.index(graph, run)
    run.record.version_id = graph.version_id
    run.journal.runs[run.record.id] = run.record
    for instance in run:
        exists = instance.task_id in run.graph.tasks
        if exists and instance.state is TaskState.REMOVED:
            run.move(instance, TaskState.NONE, "its task is in the DAG again", now)
        elif not exists and instance.state not in FINISHED and instance.state not in LAUNCHED:
            tries.settle(run, instance, TaskState.REMOVED, "its task is no longer in the DAG", now)
        elif exists and _has_old_shape(run, instance):
            tries.reset(run, instance, "its task has changed between plain and mapped", now)
        if exists and instance.queued_at is None and instance.state not in FINISHED:
            tries_left = instance.max_tries
            run.refresh(instance)
            if instance.error:  # It is between two tries, and a new version gives no new retries.
                instance.max_tries = tries_left
    populate(run)


def _has_old_shape(run: Run, instance: Instance) -> bool:
    """It waits for a launch that would have a map index where its task takes none, or the other way round."""
    is_waiting = instance.state not in FINISHED | LAUNCHED | {TaskState.NONE}
    return is_waiting and (instance.map_index >= 0) != (instance.task_id in run.graph.length)


def change_state(run: Run, state: RunState, reason: str, now: datetime) -> None:
    """Start or end a run by the scheduler's own decision, which its callbacks and listeners hear of."""
    run.move_run(state, reason, now)
    if (event := _EVENTS[state]) in run.graph.spec.events:
        last = max(run, key=lambda one: (one.state is TaskState.FAILED, one.end_date or now), default=None)
        run.journal.callbacks.append(Callback(RunCallback(event, reason, replace(run.record), last and replace(last))))


def advance(run: Run, now: datetime) -> None:
    """Act on every verdict that may have changed, upstream first."""
    position = run.graph.position
    queue: list[tuple[int, str]] = []
    due: dict[str, set[int] | None] = {}
    while True:
        for task_id, indexes in run.stale.items():
            if task_id not in due:
                due[task_id] = indexes
                heapq.heappush(queue, (position.get(task_id, -1), task_id))
            else:
                known = due[task_id]
                due[task_id] = None if known is None or indexes is None else known | indexes
        run.stale.clear()
        if not queue:
            return
        _, task_id = heapq.heappop(queue)
        indexes = due.pop(task_id)
        if task := run.graph.tasks.get(task_id):
            _decide(run, task, indexes, now)
        else:
            _enact(run, None, run.undecided[task_id].values(), Become(TaskState.REMOVED, "its task is gone"), now)


def conclude(run: Run, now: datetime) -> None:
    """End the run if nothing is left to do, or nothing that is left can ever start."""
    if not run.unfinished:
        failed = any(run.tally[leaf][state] for leaf in run.graph.leaves for state in FAILURES)
        change_state(run, *((RunState.FAILED, "task_failure") if failed else (RunState.SUCCESS, "success")), now)
    elif is_idle(run) and not run.stale and not waits_on_past(run):
        change_state(run, RunState.FAILED, "all_tasks_deadlocked", now)


def deadline(run: Run) -> datetime | None:
    start, timeout = run.record.start_date, run.graph.spec.run_timeout
    return start + tries.bounded(timeout) if start and timeout else None


def time_out(run: Run, now: datetime) -> None:
    for instance in run:
        if instance.state not in FINISHED:
            tries.settle(run, instance, TaskState.SKIPPED, f"its run took over {run.graph.spec.run_timeout}", now)
    change_state(run, RunState.FAILED, "timed_out", now)


def is_idle(run: Run) -> bool:
    return run.unfinished == run.states[TaskState.NONE]


def waits_on_past(run: Run) -> bool:
    undecided = (instance for task_id in run.graph.looks_back for instance in run.undecided[task_id].values())
    return any(isinstance(verdict := verdict_on(run, instance), Wait) and verdict.on_past for instance in undecided)


def verdict_on(run: Run, instance: Instance) -> Verdict:
    task = run.graph.tasks[instance.task_id]
    width = _width(run, task)
    return judge(run, task, instance.map_index) if isinstance(width, int) else width


def _decide(run: Run, task: TaskSpec, indexes: set[int] | None, now: datetime) -> None:
    undecided = run.undecided[task.task_id]
    if not undecided:
        return
    if task.task_id not in run.sized or -1 in undecided:
        indexes = None
        width = _width(run, task)
        if not isinstance(width, int):
            _enact(run, task, undecided.values(), width, now)
            return
        _resize(run, task, width, now)
        run.sized.add(task.task_id)
    for index in sorted(undecided if indexes is None else indexes & undecided.keys()):
        _enact(run, task, [undecided[index]], judge(run, task, index), now)


def _width(run: Run, task: TaskSpec) -> int | Verdict:
    """How many instances a task should have (-1 if it is not mapped), or the one verdict on all that it has."""
    length = run.graph.length.get(task.task_id)
    if length is None:
        return -1
    if task.task_id not in run.graph.upstream_in_step:
        verdict = judge(run, task, -1)
        if isinstance(verdict, Wait) or verdict.state is not TaskState.SCHEDULED:
            return verdict
    return measure(run, length)


def _resize(run: Run, task: TaskSpec, width: int, now: datetime) -> None:
    instances = run.instances[task.task_id]
    if -1 in instances and instances[-1].state not in (TaskState.NONE, TaskState.REMOVED):
        width = -1  # It began or ended before an edit mapped it, and keeps that form until it is cleared.
    wanted = range(width) if width >= 0 else (-1,)
    for index in wanted:
        if index not in instances:
            run.add(task.task_id, index)
        elif instances[index].state is TaskState.REMOVED:
            run.move(instances[index], TaskState.NONE, "its mapping has this index again", now)
    if (placeholder := instances.get(-1)) and width > 0:
        run.drop(placeholder)
    elif placeholder and width == 0:
        tries.settle(run, placeholder, TaskState.SKIPPED, "it is mapped over nothing", now)
    surplus = [instance for index, instance in run.undecided[task.task_id].items() if index not in wanted]
    _enact(run, task, surplus, Become(TaskState.REMOVED, "its mapping no longer has this index"), now)


def _enact(run: Run, task: TaskSpec | None, instances: Iterable[Instance], verdict: Verdict, now: datetime) -> None:
    if isinstance(verdict, Wait):
        return
    for instance in list(instances):
        if verdict.state is not TaskState.SCHEDULED:
            tries.settle(run, instance, verdict.state, verdict.cause, now)
        elif task and task.is_noop:
            instance.try_number += 1
            instance.queued_at = now
            tries.settle(run, instance, TaskState.SUCCESS, "it has nothing to do", now)
        else:
            tries.schedule(run, instance, verdict.cause, now)
