"""The timetables whose runs have a partition key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from typing import Any

from pendulum import DateTime

from downwind.core.assets import AssetEvent, AssetRef, AssetSpec, links
from downwind.core.errands import PlanRuns
from downwind.core.partitions.keys import TIME_FORMAT, ByAssets, ByClock, Route, check_key
from downwind.core.partitions.mappers import IdentityMapper, PartitionMapper
from downwind.core.partitions.recipes import recipe_of
from downwind.core.partitions.routing import route
from downwind.core.schedules import Interval, Partition, Plan
from downwind.sdk import timezone as zones
from downwind.sdk.assets import BaseAsset
from downwind.sdk.config import settings
from downwind.sdk.refusals import Unsupported
from downwind.sdk.states import DagRunType
from downwind.sdk.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable, in_utc
from downwind.sdk.timetables.built_in import AssetTriggeredTimetable, CronTriggerTimetable, NullTimetable


def _info(run_after: DateTime, date: DateTime | None, key: str | None) -> DagRunInfo:
    no_interval: Any = None
    return DagRunInfo(run_after, no_interval, date, key)


def plan_partitions(timetable: Timetable, job: PlanRuns) -> list[Plan]:
    """The answer of a user's own partitioned timetable."""
    earliest, latest = zones.coerce_datetime(job.bounds.earliest), zones.coerce_datetime(job.bounds.latest)
    if job.is_backfill and earliest and latest:
        infos = timetable.iter_partition_dagrun_infos(earliest=earliest, latest=latest)
        return [_plan(timetable, info, DagRunType.BACKFILL_JOB) for info in islice(infos, job.limit)]
    last, was, plans = None, job.last_partition or Partition(""), list[Plan]()
    if job.last:
        last = _info(zones.coerce_datetime(job.last.end), zones.coerce_datetime(was.date), was.key or None)
    restriction = TimeRestriction(earliest, latest, job.bounds.catchup)
    while last := timetable.next_dagrun_info_v2(last_dagrun_info=last, restriction=restriction):
        plans.append(_plan(timetable, last, DagRunType.SCHEDULED))
        if len(plans) >= job.limit or plans[-1].run_after > datetime.now(UTC):
            break
    return plans


def _plan(timetable: Timetable, info: DagRunInfo, run_type: DagRunType) -> Plan:
    if info.data_interval is not None:
        raise Unsupported("a partitioned run that has a data interval too", "Give it data_interval=None.")
    check_key(info.partition_key)
    due, run_id = in_utc(info.run_after), None
    if type(timetable).generate_run_id is not Timetable.generate_run_id:
        about = {"run_after": info.run_after, "partition_key": info.partition_key}
        run_id = timetable.generate_run_id(run_type=run_type, data_interval=None, **about)
    partition = Partition(str(info.partition_key), info.partition_date and in_utc(info.partition_date))
    return Plan(due, Interval(due, due), run_id, partition)


class PartitionedAtRuntime(NullTimetable):
    description = "Never, partition key(s) set at runtime"
    partitioned_at_runtime = True

    @property
    def summary(self) -> str:
        return "PartitionedAtRuntime"


class CronPartitionTimetable(CronTriggerTimetable):
    partitioned = True

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | int | tzinfo,
        run_offset: int | None = None,
        run_immediately: bool | timedelta = False,
        key_format: str = TIME_FORMAT,
    ) -> None:
        if not isinstance(run_offset, int | None):
            raise ValueError(f"run_offset is a whole number of ticks, not {run_offset!r}.")
        super().__init__(cron, timezone, run_immediately=run_immediately)
        self.run_offset, self.key_format = run_offset or 0, key_format

    def to_partitioning(self) -> ByClock:
        return ByClock(self._cron(), self.run_offset, self.key_format)

    def next_dagrun_info_v2(self, *, last_dagrun_info: DagRunInfo | None, restriction: Any) -> DagRunInfo | None:
        last = DataInterval.exact(last_dagrun_info.run_after) if last_dagrun_info else None
        info = self.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)
        if info is None:
            return None
        return _info(info.run_after, *self._get_partition_info(info.run_after))

    def iter_partition_dagrun_infos(self, *, earliest: datetime, latest: datetime) -> Iterator[DagRunInfo]:
        clock = self.to_partitioning()
        date, last = self._align_to_next(clock.local(earliest)), clock.local(latest)
        while date <= last:
            yield _info(date, date, self._format_key(date))
            date = self._get_next(date)

    # Subclasses override these, as they do in Airflow.

    def _get_partition_info(self, run_date: DateTime) -> tuple[DateTime, str]:
        date = self._get_partition_date(run_date=run_date)
        return date, self._format_key(date)

    def _get_partition_date(self, *, run_date: DateTime) -> DateTime:
        return zones.coerce_datetime(self.to_partitioning().date_for(in_utc(run_date)))

    def _format_key(self, partition_date: DateTime) -> str:
        return self.to_partitioning().key_of(in_utc(partition_date))


class PartitionedAssetTimetable(AssetTriggeredTimetable):
    partitioned = True

    def __init__(
        self,
        assets: BaseAsset | Iterable[BaseAsset],
        partition_mapper_config: Mapping[Any, PartitionMapper] | None = None,
        default_partition_mapper: PartitionMapper | None = None,
    ) -> None:
        super().__init__(assets)
        self.partition_mapper_config = dict(partition_mapper_config or {})
        self.default_partition_mapper = default_partition_mapper or IdentityMapper()

    @property
    def summary(self) -> str:
        return "Partitioned Asset"

    def _special(self) -> list[tuple[AssetRef, PartitionMapper]]:
        special = []
        for assets, mapper in self.partition_mapper_config.items():
            for link in links(assets.to_spec()):
                if not isinstance(link, AssetSpec | AssetRef):
                    raise ValueError(f"partition_mapper_config cannot hold the alias {link.name!r}. Name its assets.")
                special.append((AssetRef(link.name, None if link.name else link.uri), mapper))
        return special

    def to_partitioning(self) -> ByAssets:
        special = tuple((ref, recipe_of(mapper)) for ref, mapper in self._special())
        return ByAssets(recipe_of(self.default_partition_mapper), special)

    def routes(self, events: Sequence[AssetEvent]) -> list[Route]:
        partitioning, special, limit = self.to_partitioning(), self._special(), settings().max_downstream_keys
        places = ((event, partitioning.place_of(event.asset)) for event in events)
        return [
            route(self.default_partition_mapper if place is None else special[place][1], event, limit)
            for event, place in places
        ]
