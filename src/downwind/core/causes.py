"""Following a task's wait, failure or skip up the graph, to the task where it begins."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from downwind.core import flow, reasons
from downwind.core.board import Board
from downwind.core.graph import sources
from downwind.core.reasons import Reason
from downwind.core.records import Instance
from downwind.core.run import Run
from downwind.core.spec import TaskSpec, TriggerRule
from downwind.core.states import FAILURES, FINISHED, TaskState
from downwind.core.verdicts import Become

# Under these a task is skipped because of what ran above it, and not because of what did not.
_CONTRARY_RULES = (TriggerRule.ALL_FAILED, TriggerRule.ALL_SKIPPED, TriggerRule.ONE_FAILED, TriggerRule.ONE_DONE)


class Trail(NamedTuple):
    path: tuple[Instance, ...]
    """From the task that was asked about to the one where it begins."""
    reason: Reason | None = None
    """That one's own. None if it has ended, or if nothing holds it back."""


def of_wait(board: Board, run: Run, starts: Iterable[Instance]) -> Trail | None:
    """Of several causes, one that the user must remove comes before one that passes by itself."""
    found: dict[Instance, Reason | None] = {}

    def blockers(instance: Instance) -> Iterator[Instance]:
        reason = found[instance] = own_reason(board, run, instance)
        above = _concerning(run, instance, reason.blockers if reason else ())
        return (other for other in above if other.state not in FINISHED)

    trails = [Trail(path, found[path[-1]]) for path in _roots(starts, blockers)]
    return min(trails, key=lambda trail: _urgency(trail.reason), default=None)


def own_reason(board: Board, run: Run, instance: Instance) -> Reason | None:
    if instance.state is TaskState.RESTARTING:
        return reasons.restarting()
    if instance.state is TaskState.RUNNING and instance.start_date:
        task = run.graph.tasks.get(instance.task_id)
        return reasons.running(instance.start_date, is_sensor=bool(task and task.is_sensor))
    return board.reason(run, instance)


def of_ending(run: Run, starts: Iterable[Instance]) -> Trail | None:
    """Of several causes, the earliest."""
    paths = _roots(starts, lambda instance: _handed_down(run, instance))
    first = min(paths, key=lambda path: path[-1].end_date or run.record.run_after, default=None)
    return Trail(first) if first else None


def _handed_down(run: Run, instance: Instance) -> Iterator[Instance]:
    """Those above it whose failure or skip became its own."""
    task = run.graph.tasks.get(instance.task_id)
    if task and (instance.state is TaskState.UPSTREAM_FAILED or _is_skipped_from_above(run, task, instance)):
        wanted = {TaskState.SKIPPED} if instance.state is TaskState.SKIPPED else FAILURES
        above = {*task.upstream, *run.graph.setups.get(task.task_id, ()), *sources(run.graph.length.get(task.task_id))}
        yield from (other for other in _concerning(run, instance, sorted(above)) if other.state in wanted)


def _is_skipped_from_above(run: Run, task: TaskSpec, instance: Instance) -> bool:
    if (
        instance.state is not TaskState.SKIPPED
        or instance.queued_at
        or run.skippers_of(task.task_id, instance.map_index)
    ):
        return False
    verdict = flow.verdict_on(run, instance)
    return isinstance(verdict, Become) and verdict.state is instance.state and task.trigger_rule not in _CONTRARY_RULES


def _concerning(run: Run, instance: Instance, task_ids: Iterable[str]) -> Iterator[Instance]:
    """In a mapped group an index answers only to that index."""
    for task_id in task_ids:
        indexes = run.instances[task_id]
        peer = run.graph.in_step(instance.task_id, task_id) and indexes.get(instance.map_index)
        yield from [peer] if peer else indexes.values()


def _roots(
    starts: Iterable[Instance], above: Callable[[Instance], Iterable[Instance]]
) -> Iterator[tuple[Instance, ...]]:
    """The shortest path to each instance that has nothing above it."""
    reached_from: dict[Instance, Instance | None] = dict.fromkeys(starts)
    queue = list(reached_from)
    for instance in queue:
        others = list(above(instance))
        for other in others:
            if other not in reached_from:
                reached_from[other] = instance
                queue.append(other)
        if not others:
            path = [instance]
            while below := reached_from[path[-1]]:
                path.append(below)
            yield tuple(reversed(path))


def _urgency(reason: Reason | None) -> int:
    return 3 if reason is None else 0 if reason.needs_user else 1 if reason.remedy else 2
