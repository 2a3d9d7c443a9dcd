"""The timetables whose runs have a partition key."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta, tzinfo
from typing import Any

from downwind.core.assets import AssetEvent, AssetRef, AssetSpec, links
from downwind.core.partitions.keys import TIME_FORMAT, ByAssets, ByClock, Route
from downwind.core.partitions.mappers import IdentityMapper, PartitionMapper
from downwind.core.partitions.recipes import recipe_of
from downwind.core.partitions.routing import route
from downwind.sdk import timezone as zones
from downwind.sdk.assets import BaseAsset
from downwind.sdk.config import settings
from downwind.sdk.timetables.base import DagRunInfo, DataInterval, in_utc
from downwind.sdk.timetables.built_in import AssetTriggeredTimetable, CronTriggerTimetable, NullTimetable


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
        clock = self.to_partitioning()
        date = clock.date_for(in_utc(info.run_after))
        return info._replace(partition_date=zones.coerce_datetime(date), partition_key=clock.key_of(date))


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
