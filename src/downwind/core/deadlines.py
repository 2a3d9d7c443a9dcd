"""Times by which a run, or some of its tasks, should have succeeded."""

from __future__ import annotations

from datetime import datetime, timedelta

from msgspec import Struct

# Airflow's names for the references that need no user code.
LOGICAL_DATE = "DagRunLogicalDateDeadline"
QUEUED_AT = "DagRunQueuedAtDeadline"
AVERAGE = "AverageRuntimeDeadline"


class DeadlineSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A DAG's deadline alert or, if it has `task_ids`, the SLA that those tasks share."""

    name: str | None = None
    reference: str = ""
    interval: timedelta | None = None
    """None if a Variable holds it."""
    at: datetime | None = None
    max_runs: int = 0
    min_runs: int = 0
    is_custom: bool = False
    """Its reference is the user's own class."""
    position: int = 0
    callback: str = ""
    task_ids: tuple[str, ...] = ()

    @property
    def needs_worker(self) -> bool:
        """Whether user code, or a secrets backend, has a say in when it falls."""
        return self.is_custom or self.interval is None


class Deadline(Struct, kw_only=True):
    """One run's deadline. It is deleted once it is met."""

    deadline_id: str
    run: int
    version_id: int
    spec: DeadlineSpec
    due_at: datetime | None
    """None while a worker works it out."""
    missed: bool = False
    created_at: datetime
    updated_at: datetime
