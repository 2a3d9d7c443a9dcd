"""Why something waits. Each reason is made by the code that decides to wait, and reads as a sentence."""

from __future__ import annotations

from collections.abc import Collection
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

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}".strip()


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
    if state is None:
        text = f"It depends on the past, and the run {run_id} has no task {task_id!r}."
        return Reason("Previous Dagrun State", text, "Clear that run, or set ignore_first_depends_on_past=True.")
    text = f"It depends on the past, and {task_id!r} in the run {run_id} is {state}."
    return Reason("Previous Dagrun State", text, "Clear that task, or mark it as a success.")


def missing_pool(pool: str) -> Reason:
    return Reason("Pool Slots Available", f"Its pool {pool!r} does not exist.", "Create the pool, and it will run.")


def small_pool(pool: str, slots: int, needed: int) -> Reason:
    text = f"It needs {needed} of the pool {pool!r}, which has only {slots} slots."
    return Reason("Pool Slots Available", text, "Give the pool more slots.")


def full(title: str, limit: str, size: int, holders: Collection[str], remedy: str) -> Reason:
    return Reason(title, f"{limit} allows {size} at once, and is taken up by {listed(holders)}.", remedy)


def paused(dag_id: str) -> Reason:
    return Reason("Dag Not Paused", f"The DAG {dag_id!r} is paused.", f"Run `downwind dags unpause {dag_id}`.")


def stale(dag_id: str) -> Reason:
    text = f"The file of the DAG {dag_id!r} is gone, fails to load or no longer defines it."
    return Reason("Dag Available", text, "See `downwind dags list-import-errors`.")


def shifted(dag_id: str, now_covers_intervals: bool) -> Reason:
    before, after = "the moment when it is due", "the start of the interval before"
    old, new = (before, after) if now_covers_intervals else (after, before)
    text = f"Scheduling is on hold: a run's logical date (and `ds`) used to be {old}, and would now be {new}."
    return Reason("Dates Would Shift", text, f"Undo the change, or run `downwind dags confirm {dag_id}`.")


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
    return Reason("Deferred", f"It has waited since {moment(since)} for its trigger {trigger} to fire.")


def run_ended(state: str) -> Reason:
    return Reason("Dagrun Running", f"Its run has already ended as {state}.", "Clear the task to open the run again.")


def paused_backfill(backfill_id: int) -> Reason:
    return Reason("Dagrun Running", f"Its backfill {backfill_id} is paused.", "Unpause the backfill.")


def timetable() -> Reason:
    return Reason("Dagrun Running", "A worker has yet to ask the DAG's own timetable for the run's data interval.")


def no_scheduler() -> Reason:
    return Reason("Scheduler Alive", "No scheduler is running.", "Start one with `downwind standalone`.")


def no_worker() -> Reason:
    return Reason(
        "Worker Alive", "No worker is connected to the scheduler.", "See Downwind's output for why it stopped."
    )
