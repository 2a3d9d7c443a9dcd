"""Which runs a DAG should get: by its schedule, by asset events, or over a range of past dates."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from downwind.core import reasons
from downwind.core.errors import Invalid
from downwind.core.graph import Graph
from downwind.core.partitions.keys import ByAssets, ByClock, check_key
from downwind.core.reasons import Reason
from downwind.core.records import RunRecord
from downwind.core.schedules import Bounds, Interval, Intervals, Partition, Plan, Schedule, SeveralTicks, Ticks
from downwind.core.spec import DagSpec
from downwind.core.states import RunType


def meaning(schedule: Schedule) -> str | None:
    """What a run's logical date stands for, where the two generations would differ."""
    if isinstance(schedule, Intervals):
        return "intervals"
    return "ticks" if isinstance(schedule, Ticks | SeveralTicks) else None


def hold(spec: DagSpec, meaning_so_far: str | None) -> Reason | None:
    """A change that would shift the dates of a DAG's runs waits for the user's word."""
    now = meaning(spec.schedule)
    if meaning_so_far and now and now != meaning_so_far:
        return reasons.shifted(spec.dag_id, now_covers_intervals=now == "intervals")
    return None


def refreshed(plan: Plan, graph: Graph, last: Interval | None, now: datetime) -> Plan | None:
    """A plan that has come due stands, however late, unless the one after it is due as well.

    Planning afresh every time would let a `timedelta` schedule drift by each run's lateness.
    """
    schedule = graph.spec.schedule
    following = schedule.next(plan.interval, replace(graph.bounds, catchup=True), now)
    return schedule.next(last, graph.bounds, now) if following and following.run_after <= now else plan


def plans_between(schedule: Schedule, start: datetime, end: datetime, now: datetime) -> Iterator[Plan]:
    """Those with a logical date in the range, both ends included, that are already due."""
    bounds, last = Bounds(start, end, catchup=True), None
    while (plan := schedule.next(last, bounds, now)) and plan.run_after <= now:
        yield plan
        last = plan.interval


def planned_run(spec: DagSpec, plan: Plan, run_type: RunType) -> RunRecord:
    if partition := partition_of(spec, plan):
        return _partition_run(spec, plan, partition, run_type)
    named_for = plan.interval.start if spec.generation == 2 else plan.run_after
    own_name = plan.run_id if run_type is RunType.SCHEDULED else None
    return RunRecord(
        dag_id=spec.dag_id,
        run_id=own_name or f"{run_type}__{named_for.isoformat()}",
        run_type=run_type,
        logical_date=plan.interval.start,
        data_interval_start=plan.interval.start,
        data_interval_end=plan.interval.end,
        run_after=plan.run_after,
        triggered_by="timetable" if run_type is RunType.SCHEDULED else "backfill",
    )


def partition_of(spec: DagSpec, plan: Plan) -> Partition | None:
    clock = spec.partitioning
    return plan.partition or (clock.partition(clock.date_for(plan.run_after)) if isinstance(clock, ByClock) else None)


def _partition_run(spec: DagSpec, plan: Plan, partition: Partition, run_type: RunType) -> RunRecord:
    return RunRecord(
        dag_id=spec.dag_id,
        run_id=plan.run_id or f"{run_type}__{plan.run_after.isoformat()}__{partition.key}",
        run_type=run_type,
        run_after=plan.run_after,
        partition_key=partition.key,
        partition_date=partition.date,
        triggered_by="timetable" if run_type is RunType.SCHEDULED else "backfill",
    )


def partition_date(spec: DagSpec, key: str) -> datetime | None:
    """Of a run that someone triggers with this key."""
    if spec.partitioning is None:
        raise Invalid(f"The DAG {spec.dag_id!r} is not partitioned, so its runs take no partition_key.")
    check_key(key)
    try:
        if isinstance(spec.partitioning, ByAssets) and spec.asset_condition:
            from downwind.core.partitions.routing import date_of_key

            return date_of_key(spec.partitioning, spec.asset_condition, key)
        return spec.partitioning.date_of(key) if isinstance(spec.partitioning, ByClock) else None
    except (ValueError, OverflowError) as error:
        raise Invalid(f"The partition_key {key!r} is none that the DAG's timetable could give: {error}") from None


def asset_run(spec: DagSpec, sources: list[Interval], suffix: str, now: datetime) -> RunRecord:
    """In Airflow 2 such a run has a logical date, and covers the intervals of the runs that caused it."""
    record = RunRecord(
        dag_id=spec.dag_id,
        run_id=f"asset_triggered__{now.isoformat()}_{suffix}",
        run_type=RunType.ASSET_TRIGGERED,
        run_after=now,
        triggered_by="asset",
    )
    if spec.generation == 2:
        record.run_id, record.logical_date = f"dataset_triggered__{now.isoformat()}", now
        record.data_interval_start = min((source.start for source in sources), default=now)
        record.data_interval_end = max((source.end for source in sources), default=now)
    return record
