"""Whether a task may run, must wait, or ends without running."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import NamedTuple

from downwind.core import reasons
from downwind.core.reasons import Reason
from downwind.core.records import Instance
from downwind.core.run import Run, Tally, ending
from downwind.core.spec import Fixed, Length, OutputOf, TaskSpec, TriggerRule
from downwind.core.states import FAILURES, TaskState
from downwind.core.trigger_rules import FAIL, GO, SKIP, WAIT, apply_rule


class Wait(NamedTuple):
    reason: Callable[[], Reason]
    """Worded only on request: most waits are never looked at."""
    on_past: bool = False


class Become(NamedTuple):
    state: TaskState
    cause: str


Verdict = Wait | Become

MOST_INSTANCES = 2**20
"""`max_map_length` bounds neither a literal nor a product, and the scheduler holds each instance in memory."""
_READY = Become(GO, "its dependencies are met")
_COMBINE: dict[str, Callable[[list[int]], int]] = {"product": prod, "sum": sum, "shortest": min, "longest": max}
_GOOD = (TaskState.SUCCESS, TaskState.SKIPPED, TaskState.REMOVED)


def judge(run: Run, task: TaskSpec, map_index: int) -> Verdict:
    verdict = _by_branch(run, task, map_index) or _by_upstream(run, task, map_index)
    if isinstance(verdict, Wait) or not task.depends_on_past:
        return verdict
    if verdict.state is GO or (verdict.state is SKIP and task.wait_for_past_depends_before_skipping):
        return _by_past(run, task) or verdict
    return verdict


def measure(run: Run, length: Length) -> int | Verdict:
    """How many instances a mapping has, or what becomes of it because that cannot be known."""
    count = _count(run, length)
    if isinstance(count, int) and count > MOST_INSTANCES:
        cause = f"it would have {count:,} instances, and {MOST_INSTANCES:,} are allowed: map over batches"
        return Become(TaskState.FAILED, cause)
    return count


def _count(run: Run, length: Length) -> int | Verdict:
    if isinstance(length, Fixed):
        return length.count
    if isinstance(length, OutputOf):
        return _measure_output(run, length.task_id)
    parts = [_count(run, part) for part in length.parts]
    unknown = [part for part in parts if not isinstance(part, int)]
    if unknown:
        return min(unknown, key=lambda part: 2 if isinstance(part, Wait) else part.state is SKIP)
    return _COMBINE[length.how]([part for part in parts if isinstance(part, int)])


def skips_index(run: Run, skipper: Instance, task_id: str, map_index: int) -> bool:
    """A mapped branch speaks only for its own index, within its own group."""
    return skipper.map_index < 0 or (run.graph.in_step(skipper.task_id, task_id) and skipper.map_index == map_index)


def _measure_output(run: Run, source: str) -> int | Verdict:
    if run.tally[source][WAIT] or not run.instances[source]:
        return Wait(partial(reasons.mapping, source))
    whole = run.instances[source].get(-1)
    if whole is None:
        return sum(
            part.state is TaskState.SUCCESS and part.length is not None for part in run.instances[source].values()
        )
    if whole.state is TaskState.SUCCESS and whole.length is not None:
        return whole.length
    if whole.state is SKIP:
        return Become(SKIP, f"it is mapped over {source!r}, which was skipped")
    return Become(
        FAIL, f"it is mapped over {source!r}, which {'failed' if whole.state in FAILURES else 'left no value'}"
    )


def _by_branch(run: Run, task: TaskSpec, map_index: int) -> Become | None:
    """A task that is cleared alone stays on the road not taken."""
    for skipper in run.skippers_of(task.task_id, map_index):
        still_holds = skipper.state is TaskState.SUCCESS and task.task_id in skipper.skips
        if still_holds and skipper.task_id in task.upstream and skips_index(run, skipper, task.task_id, map_index):
            return Become(SKIP, f"{skipper.task_id!r} chose not to follow it")
    return None


def _by_upstream(run: Run, task: TaskSpec, map_index: int) -> Verdict:
    graph, task_id, rule = run.graph, task.task_id, task.trigger_rule
    if rule is TriggerRule.ALWAYS:
        return _READY
    tally_of = partial(_tally, run, task_id, map_index)

    def pending(others: Iterable[str]) -> list[str]:
        return [other for other in others if tally_of([other])[WAIT]]

    setups = [] if task.is_teardown else [up for up in graph.setups.get(task_id, ()) if up not in task.upstream]
    by_setups = apply_rule(TriggerRule.ALL_SUCCESS, tally_of(setups), Counter()) if setups else GO
    if by_setups in (SKIP, FAIL):
        return Become(by_setups, f"its setup {reasons.listed(setups)} did not succeed")

    upstream = run.upstream_tally[task_id]
    if in_step := graph.upstream_in_step.get(task_id):
        upstream = upstream + tally_of(in_step)
    asks_setups = rule is TriggerRule.ALL_DONE_SETUP_SUCCESS and not upstream[WAIT]
    own_setups = tally_of(up for up in task.upstream if graph.tasks[up].is_setup) if asks_setups else Counter()
    state = apply_rule(rule, upstream, own_setups)
    if state is WAIT:
        return Wait(lambda: reasons.upstream(rule, pending(task.upstream)))
    if state is not GO:
        seen = ", ".join(f"{count} {name}" for name, count in sorted(upstream.items()) if count and name is not WAIT)
        return Become(state, f"its trigger rule {rule} cannot be met (upstream: {seen})")
    if by_setups is WAIT:
        return Wait(lambda: reasons.setup(pending(setups)))
    if task.is_teardown and (working := pending(graph.teardown_scope[task_id])):
        return Wait(partial(reasons.teardown_scope, working))
    return _READY


def _tally(run: Run, task_id: str, map_index: int, others: Iterable[str]) -> Tally:
    """The instances of other tasks that concern one index of a task."""
    tally: Tally = Counter()
    for other in others:
        instances = run.instances[other]
        if not instances:
            tally[WAIT] += 1
        elif map_index < 0 or not run.graph.in_step(task_id, other):
            tally.update(run.tally[other])
        elif peer := instances.get(map_index) or instances.get(-1):
            tally[ending(peer.state)] += 1
        else:
            tally[WAIT if run.undecided[other] else TaskState.REMOVED] += 1
    return tally


def _by_past(run: Run, task: TaskSpec) -> Wait | None:
    previous = run.previous
    if previous is None:
        return None
    run_id, date = previous.record.run_id, previous.record.logical_date
    if not previous.instances[task.task_id]:
        began_since = run.graph.spec.catchup and task.start_date and date and date < task.start_date
        if began_since or task.ignore_first_depends_on_past:
            return None
        return Wait(partial(reasons.past, run_id, task.task_id, None), on_past=True)
    for needed in (task.task_id, *(run.graph.downstream[task.task_id] if task.wait_for_downstream else ())):
        if lacking := [state for state, count in previous.tally[needed].items() if count and state not in _GOOD]:
            state = "unfinished" if lacking[0] is WAIT else lacking[0]
            return Wait(partial(reasons.past, run_id, needed, state), on_past=True)
    return None
