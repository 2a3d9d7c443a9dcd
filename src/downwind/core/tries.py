"""The life of one try: launched, perhaps suspended and resumed, then ended or retried."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import assert_never
from zlib import crc32

from msgspec.structs import replace

from downwind.core.assets import AliasSpec, AssetUpdate
from downwind.core.errands import TaskCallback
from downwind.core.journal import Callback
from downwind.core.messages import Progress
from downwind.core.outcomes import (
    Deferred,
    Failed,
    Fired,
    NotBegun,
    Outcome,
    Rescheduled,
    Skipped,
    Succeeded,
    TriggerOutcome,
)
from downwind.core.records import TASK_SETTINGS, Instance
from downwind.core.run import Run
from downwind.core.spec import TaskEvent, TaskSpec
from downwind.core.states import FINISHED, LAUNCHED, TaskState
from downwind.core.verdicts import skips_index

FOREVER = timedelta(days=365 * 100)
_EVENTS: dict[TaskState, TaskEvent] = {
    TaskState.SUCCESS: "success",
    TaskState.FAILED: "failure",
    TaskState.SKIPPED: "skipped",
    TaskState.UP_FOR_RETRY: "retry",
}


def bounded(span: timedelta) -> timedelta:
    """An author's span, made safe to add to the present."""
    return max(timedelta(), min(span, FOREVER))


def schedule(run: Run, instance: Instance, cause: str, now: datetime) -> None:
    instance.scheduled_at = now
    instance.due_at = instance.watch = instance.straggler = None
    run.move(instance, TaskState.SCHEDULED, cause, now)


def launch(run: Run, instance: Instance, launch_id: str, worker_id: str | None, now: datetime) -> None:
    """With no worker, it is queued until one claims it."""
    resumes = instance.deferral is not None
    if instance.try_number and not resumes:
        run.journal.wiped_xcoms.add(run.key(instance))
    if instance.queued_at is None:
        instance.try_number += 1
        instance.start_date, instance.error = now if worker_id else None, None
    instance.queued_at, instance.end_date = now, None
    instance.launch_id, instance.worker_id, instance.version_id = launch_id, worker_id, run.graph.version_id
    state = TaskState.RUNNING if worker_id else TaskState.QUEUED
    run.move(instance, state, "it resumes" if resumes else "a slot was free", now)


def claim(run: Run, instance: Instance, worker_id: str, at: datetime) -> None:
    if instance.state is TaskState.QUEUED:
        instance.worker_id, instance.start_date = worker_id, instance.start_date or at
        run.move(instance, TaskState.RUNNING, f"the worker {worker_id} claimed it", at)


def time_left(run: Run, instance: Instance, now: datetime) -> timedelta | None:
    """In Airflow 2 the time spent deferred counts against `execution_timeout`."""
    limit = run.graph.tasks[instance.task_id].execution_timeout
    if limit and instance.deferral and instance.start_date and run.graph.spec.generation == 2:
        return max(limit - (now - instance.start_date), timedelta(microseconds=1))
    return limit


def note(run: Run, instance: Instance, progress: Progress) -> None:
    instance.hostname = progress.hostname or instance.hostname
    instance.pid = progress.pid or instance.pid
    if progress.usage:
        instance.usage = progress.usage.after(instance.usage)
    instance.rendered_map_index = progress.rendered_map_index or instance.rendered_map_index
    run.journal.changed[run.key(instance)] = instance
    if progress.rendered_fields is not None:
        run.journal.rendered_fields[run.key(instance)] = progress.rendered_fields


def end(run: Run, instance: Instance, outcome: Outcome, at: datetime, retry_cap: timedelta) -> None:
    """Apply how a launch ended, or how a trigger ended its task."""
    if instance.state is TaskState.RESTARTING:
        reset(run, instance, "it has stopped, after being cleared", at)
        return
    if instance.task_id not in run.graph.tasks and isinstance(outcome, Rescheduled | Deferred | NotBegun):
        settle(run, instance, TaskState.REMOVED, "its task is no longer in the DAG", at)
        return
    reporter = instance.launch_id if instance.state in LAUNCHED else None
    match outcome:
        case Succeeded():
            _succeed(run, instance, outcome, at)
        case Skipped():
            settle(run, instance, TaskState.SKIPPED, outcome.reason or "it skipped itself", at)
        case Failed():
            _fail(run, instance, outcome, at, retry_cap)
        case Rescheduled():
            instance.first_poke_at = instance.first_poke_at or instance.start_date
            instance.reschedules += 1
            instance.due_at, instance.watch, instance.deferral, instance.end_date = outcome.at, outcome.watch, None, at
            run.move(instance, TaskState.UP_FOR_RESCHEDULE, "its condition is not met yet", at)
        case Deferred() if outcome.deferral.awaits_input:
            instance.deferral, instance.due_at = outcome.deferral, outcome.timeout_at
            run.move(instance, TaskState.AWAITING_INPUT, "it waits for a person's answer", at)
        case Deferred():
            instance.deferral, instance.due_at = outcome.deferral, outcome.timeout_at
            run.move(instance, TaskState.DEFERRED, f"it waits for {outcome.deferral.trigger.classpath}", at)
        case NotBegun():
            schedule(run, instance, "its launch never began", at)
        case _:
            assert_never(outcome)
    call_back(run, instance, reporter)


def end_wait(run: Run, instance: Instance, outcome: TriggerOutcome, now: datetime, retry_cap: timedelta) -> None:
    assert instance.deferral
    if isinstance(outcome, Fired):
        instance.deferral = replace(instance.deferral, event=outcome.event)
        schedule(run, instance, "its trigger fired", now)
    elif isinstance(outcome, Failed) and outcome.retryable:
        instance.deferral = replace(instance.deferral, error=outcome.error)
        schedule(run, instance, "its trigger failed", now)
    else:
        if isinstance(outcome, Succeeded) and (task := run.graph.tasks.get(instance.task_id)):
            updates = (AssetUpdate(link) for link in task.outlets if not isinstance(link, AliasSpec))
            outcome = replace(outcome, asset_updates=tuple(updates))
        end(run, instance, outcome, now, retry_cap)


def come_due(run: Run, instance: Instance, now: datetime) -> None:
    if instance.state is TaskState.UP_FOR_RETRY:
        _archive(run, instance)
        instance.queued_at = instance.start_date = instance.end_date = None
        instance.reschedules, instance.usage = 0, None
        run.place(instance)
        schedule(run, instance, "its retry is due", now)
    elif instance.deferral:
        instance.deferral = replace(instance.deferral, timed_out=True)
        cause = "nobody answered in time" if instance.deferral.awaits_input else "its deferral timed out"
        schedule(run, instance, cause, now)
    else:
        schedule(run, instance, "its next poke is due", now)


def settle(run: Run, instance: Instance, state: TaskState, cause: str, now: datetime) -> None:
    """Put an instance in a final state, whatever it was doing."""
    instance.start_date, instance.end_date = instance.start_date or now, now
    instance.due_at = instance.watch = instance.deferral = instance.straggler = None
    run.move(instance, state, cause, now)


def reset(run: Run, instance: Instance, cause: str, now: datetime) -> None:
    """Make an instance as if it had never run, but for its try number. Nothing of the old try reaches later tasks."""
    _archive(run, instance)
    blank = Instance(task_id=instance.task_id)
    for name in _OF_A_TRY:
        setattr(instance, name, getattr(blank, name))
    if instance.task_id in run.graph.tasks:
        run.refresh(instance)
    key = run.key(instance)
    run.journal.wiped_xcoms.add(key)
    run.journal.xcoms.pop(key, None)
    run.move(instance, TaskState.NONE, cause, now)


_KEPT = {"task_id", "map_index", "state", "try_number", *TASK_SETTINGS, "version_id"}
_OF_A_TRY = [name for name in Instance.__struct_fields__ if name not in _KEPT]


def call_back(run: Run, instance: Instance, reporter: str | None = None) -> None:
    task, event = run.graph.tasks.get(instance.task_id), _EVENTS.get(instance.state)
    if task and event and event in task.events:
        run.journal.callbacks.append(Callback(TaskCallback(event, replace(run.record), replace(instance)), reporter))


def retry_delay(task: TaskSpec, try_number: int, seed: str, cap: timedelta) -> timedelta:
    """Back-off is spread over up to twice its length, so that tasks which failed together do not retry together."""
    if task.backoff <= 0 or task.backoff == 1:
        return bounded(task.retry_delay)
    limit = bounded(min(cap, task.max_retry_delay or cap))
    try:
        seconds = max(1.0, task.retry_delay.total_seconds() * float(task.backoff) ** (try_number - 1))
    except OverflowError:
        return limit
    spread = 1 + crc32(f"{seed}#{try_number}".encode()) / 2**32
    return min(limit, timedelta(seconds=min(seconds * spread, limit.total_seconds())))


def _archive(run: Run, instance: Instance) -> None:
    if instance.queued_at is not None:
        state = instance.state if instance.state in FINISHED else TaskState.FAILED
        run.journal.past_tries.append((run.key(instance), replace(instance, state=state)))


def _succeed(run: Run, instance: Instance, outcome: Succeeded, at: datetime) -> None:
    instance.length, instance.skips = outcome.length, outcome.skips
    run.note_skips(instance)
    if outcome.xcoms:
        run.journal.xcoms[run.key(instance)] = outcome.xcoms
    run.journal.asset_updates += [(run.record, instance, update) for update in outcome.asset_updates]
    settle(run, instance, TaskState.SUCCESS, "it succeeded", at)
    for task_id in outcome.skips:
        task = run.graph.tasks.get(task_id)
        if not task or (task.depends_on_past and task.wait_for_past_depends_before_skipping):
            continue
        indexes = run.instances[task_id]
        for target in list(indexes.values()) if instance.map_index < 0 else [indexes.get(instance.map_index)]:
            unstarted = target and target.state in (TaskState.NONE, TaskState.SCHEDULED)
            if target and unstarted and skips_index(run, instance, task_id, target.map_index):
                settle(run, target, TaskState.SKIPPED, f"{instance.task_id!r} chose not to follow it", at)


def _fail(run: Run, instance: Instance, outcome: Failed, at: datetime, retry_cap: timedelta) -> None:
    instance.error, cause = outcome.error, str(outcome.error).partition("\n")[0][:500]
    cause = f"{cause[:200]}; {outcome.verdict}" if outcome.verdict else cause
    task = run.graph.tasks.get(instance.task_id)
    if task and outcome.retryable and instance.try_number <= instance.max_tries:
        seed = f"{run.record.dag_id}#{run.key(instance)}"
        instance.end_date, instance.deferral = at, None
        if outcome.retry_delay is None:
            instance.due_at = at + retry_delay(task, instance.try_number, seed, retry_cap)
        else:
            instance.due_at = at + bounded(outcome.retry_delay)
        run.move(instance, TaskState.UP_FOR_RETRY, cause, at)
        return
    settle(run, instance, TaskState.FAILED, cause, at)
    if run.graph.spec.fail_fast:
        abandon(run, TaskState.FAILED, LAUNCHED, f"{instance.task_id!r} failed, and the DAG has fail_fast", at)


def abandon(run: Run, state: TaskState, under_way: frozenset[TaskState], cause: str, now: datetime) -> None:
    """End all work but teardowns: what is under way takes this state, and what has not begun is skipped."""
    for instance in run:
        task = run.graph.tasks.get(instance.task_id)
        if instance.state in FINISHED or (task and task.is_teardown):
            continue
        if instance.state in under_way:
            settle(run, instance, state, cause, now)
            call_back(run, instance)
        else:
            settle(run, instance, TaskState.SKIPPED, cause, now)
