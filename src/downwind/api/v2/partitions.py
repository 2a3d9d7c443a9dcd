"""Taking their partitions away from runs."""

from __future__ import annotations

from datetime import UTC, datetime, time

from msgspec import Struct

from downwind.actions import lookup, partitions
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import AsWritten, Body, Text
from downwind.api.routing import EVERY, Routes
from downwind.core.errors import Invalid
from downwind.core.partitions.keys import Planned, bound
from downwind.store.listings.paging import Wanted

routes = Routes("DagRun")


def check_choice(choice: partitions.Choice) -> None:
    """For a body's `__post_init__`."""
    try:
        choice.check()
    except Invalid as error:
        raise ValueError(str(error).rstrip(".")) from None


def bound_partition_days(call: Call, dag_id: str, wanted: Wanted) -> None:
    """A listing's range of partition dates is in whole days, on the clocks of the DAG's timetable."""
    for name, edge in (("partition_date_gte", time.min), ("partition_date_lte", time.max)):
        if day := wanted.filters.get(name):
            spec = None if dag_id == EVERY else lookup.graph(call.tx, dag_id).spec
            if spec is None or not isinstance(spec.partitioning, Planned):
                raise Invalid(f"{name} needs the id of a DAG whose timetable is partitioned.")
            if not 1 < day.year < 9999:
                raise Invalid(f"{name} must be in the years 2 to 9998.")
            wanted.filters[name] = bound(spec.partitioning, datetime.combine(day, edge, UTC))


class ClearPartitionsBody(Body):
    run_id: Text | None = None
    partition_key: Text | None = None
    partition_date_start: AsWritten | None = None
    partition_date_end: AsWritten | None = None
    clear_task_instances: bool = False
    dry_run: bool = True

    def __post_init__(self) -> None:
        check_choice(self.choice)

    @property
    def choice(self) -> partitions.Choice:
        return partitions.Choice(self.run_id, self.partition_key, self.partition_date_start, self.partition_date_end)


class ClearPartitionsResponse(Struct):
    dag_runs_cleared: int
    task_instances_cleared: int
    dry_run: bool


@routes.post("/dags/{dag_id}/clearPartitions", Can.EDIT_DAGS)
def clear_dag_run_partitions(call: Call, dag_id: Text, body: ClearPartitionsBody) -> ClearPartitionsResponse:
    """Unset the partition_key and partition_date of runs. A dry run, unless the body says otherwise."""
    call.reads, cause = body.dry_run, f"{call.user.username} cleared its partition"
    counts = partitions.clear(
        call.tx, dag_id, body.choice, cause, tasks_too=body.clear_task_instances, dry_run=body.dry_run
    )
    return ClearPartitionsResponse(*counts, body.dry_run)
