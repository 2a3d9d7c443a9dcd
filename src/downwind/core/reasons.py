"""Why something waits. Each reason is made by the code that decides to wait, and reads as a sentence."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from downwind.core.journal import Transition
    from downwind.core.records import Instance


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M:%S} UTC"


def listed(names: Collection[str], most: int = 5) -> str:
    shown = ", ".join(repr(name) for name in sorted(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def suggestion(text: str, known: Iterable[str]) -> str:
    """A sentence to add to a message about a mistyped name, or nothing."""
    from difflib import get_close_matches

    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(text, list(known), n=1))


def name_of(instance: Instance | Transition) -> str:
    return f"{instance.task_id}[{instance.map_index}]" if instance.map_index >= 0 else str(instance.task_id)


@dataclass(frozen=True, slots=True)
class Reason:
    title: str
    """The kind of wait, in a few words."""
    text: str
    remedy: str = ""
    blockers: tuple[str, ...] = ()
    """The tasks of the same run that it waits for."""
    needs_user: bool = False
    """It does not pass by itself."""
    is_at_work: bool = False
    """It has its process, which even a worker that is stopping lets finish."""

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}".strip()


def lasting(title: str, text: str, remedy: str) -> Reason:
    return Reason(title, text, remedy, needs_user=True)


def command(*words: str) -> str:
    """As it can be pasted into a shell."""
    return f"`{shlex.join(['downwind', *words])}`"


def index_option(instance: Instance) -> tuple[str, ...]:
    """For a `command` about it."""
    return ("--map-index", str(instance.map_index)) if instance.map_index >= 0 else ()


def upstream(rule: str, pending: Collection[str]) -> Reason:
    text = f"Its trigger rule {rule} waits for {listed(pending)}."
    return Reason("Trigger Rule", text, blockers=tuple(sorted(pending)))


def setup(pending: Collection[str]) -> Reason:
    return Reason("Trigger Rule", f"It waits for the setup {listed(pending)}.", blockers=tuple(sorted(pending)))


def teardown_scope(pending: Collection[str]) -> Reason:
    text = f"It tears down what {listed(pending)} still needs."
    return Reason("Trigger Rule", text, blockers=tuple(sorted(pending)))


def mapping(source: str) -> Reason:
    return Reason("Mapping", f"It is mapped over the result of {source!r}, which has not ended.", blockers=(source,))


def past(run_id: str, task_id: str, state: str | None) -> Reason:
    title = "Previous Dagrun State"
    if state is None:
        text = f"It depends on the past, and the run {run_id} has no task {task_id!r}."
        return lasting(title, text, "Clear that run, or set ignore_first_depends_on_past=True.")
    text = f"It depends on the past, and {task_id!r} in the run {run_id} is {state}."
    if state == "unfinished":
        return Reason(title, text, "Ask `downwind why` about that run.")
    return lasting(title, text, "Clear that task, or mark it as a success.")


def missing_pool(pool: str) -> Reason:
    remedy = f"Create it with {command('pools', 'set', pool, 'SLOTS', 'DESCRIPTION')}, and the task will run."
    return lasting("Pool Slots Available", f"Its pool {pool!r} does not exist.", remedy)


def small_pool(pool: str, slots: int, needed: int) -> Reason:
    text = f"It needs {needed} of the slots in the pool {pool!r}, which has {slots}."
    return lasting("Pool Slots Available", text, "Give the pool more slots.")


def full(title: str, limit: str, size: int, holders: Collection[str], remedy: str, by_sensors: bool = False) -> Reason:
    if not holders:
        return lasting(title, f"{limit} allows none at all.", "Raise it.")
    if by_sensors:
        text = f"{limit} allows {size} at once, and is taken up by sensors alone: {listed(holders)}."
        return lasting(title, text, 'Give them mode="reschedule" or deferrable=True, so that they wait without a slot.')
    return Reason(title, f"{limit} allows {size} at once, and is taken up by {listed(holders)}.", remedy)


def paused(dag_id: str) -> Reason:
    return lasting("Dag Not Paused", f"The DAG {dag_id!r} is paused.", f"Run {command('dags', 'unpause', dag_id)}.")


def stale(dag_id: str) -> Reason:
    text = f"The file of the DAG {dag_id!r} is gone, fails to load or no longer defines it."
    return lasting("Dag Available", text, "See `downwind dags list-import-errors`.")


def shifted(dag_id: str, now_covers_intervals: bool) -> Reason:
    before, after = "the moment when it is due", "the start of the interval before"
    old, new = (before, after) if now_covers_intervals else (after, before)
    text = f"Scheduling is on hold: a run's logical date (and `ds`) used to be {old}, and would now be {new}."
    return lasting("Dates Would Shift", text, f"Undo the change, or run {command('dags', 'confirm', dag_id)}.")


def run_limit(limit: int, holders: Collection[str]) -> Reason:
    return full("Dagrun Running", "max_active_runs", limit, holders, "Wait for a run to end, or raise the limit.")


def not_before(when: datetime) -> Reason:
    return Reason("Dagrun Running", f"Its run is not due before {moment(when)}.")


def retry(when: datetime) -> Reason:
    return Reason("Not In Retry Period", f"It failed, and is tried again at {moment(when)}.", "Clear it to retry now.")


def reschedule(since: datetime, when: datetime) -> Reason:
    text = f"This sensor has waited since {moment(since)}, and looks again at {moment(when)}."
    return Reason("Ready To Reschedule", text)


def deferred(trigger: str, since: datetime) -> Reason:
    return Reason(
        "Deferred", f"It has waited since {moment(since)} for its {trigger.rpartition('.')[2].lstrip('_')} to fire."
    )


def awaiting_input(since: datetime, until: datetime | None) -> Reason:
    text = f"It has waited for a person since {moment(since)}{f', and times out at {moment(until)}' if until else ''}."
    return lasting("Awaiting Input", text, "See `downwind inbox list`.")


def running(since: datetime, *, is_sensor: bool) -> Reason:
    doing = "This sensor has waited" if is_sensor else "It has been running"
    return Reason("Running", f"{doing} since {moment(since)}.", is_at_work=True)


def queued(queue: str, since: datetime) -> Reason:
    text = f"It has waited since {moment(since)} for a worker to take it from the queue {queue!r}."
    return Reason("Queued", text, "If that lasts, the workers are busy or cannot reach the API server.")


def restarting() -> Reason:
    return Reason("Restarting", "It was cleared while it ran, and starts again once its process has stopped.")


def straggler() -> Reason:
    return Reason("Restarting", "The process of its last try is still being stopped, and it starts once that has.")


def about_to_start() -> Reason:
    return Reason("Ready", "Nothing holds it back, and it is about to start.")


def run_ended(state: str) -> Reason:
    return lasting("Dagrun Running", f"Its run has already ended as {state}.", "Clear the task to open the run again.")


def paused_backfill(backfill_id: int) -> Reason:
    remedy = f"Run {command('backfill', 'unpause', str(backfill_id))}."
    return lasting("Dagrun Running", f"Its backfill {backfill_id} is paused.", remedy)


def timetable() -> Reason:
    return Reason("Dagrun Running", "A worker has yet to ask the DAG's own timetable for the run's data interval.")


def no_scheduler() -> Reason:
    return lasting("Scheduler Alive", "No scheduler is running.", "Start one with `downwind standalone`.")


def no_worker() -> Reason:
    remedy = (
        "One that is stopping first gives its tasks [downwind] stop_grace to finish. "
        "Otherwise see Downwind's output for why it stopped, or start one with `downwind worker`."
    )
    return lasting("Worker Alive", "No worker is taking tasks.", remedy)


def callback(task_id: str) -> Reason:
    return Reason("Callbacks", f"It gives the callbacks of {task_id!r} a few seconds to finish first.")
