"""The interface that users' own timetables implement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pendulum import DateTime

from downwind.core.cron import Zone
from downwind.core.schedules import Interval
from downwind.sdk import timezone

if TYPE_CHECKING:
    from downwind.sdk.assets import BaseAsset


def in_utc(moment: datetime) -> datetime:
    """As `core` takes it: the standard library's class, in UTC."""
    aware = timezone.convert_to_utc(moment)
    return datetime(*aware.timetuple()[:6], aware.microsecond, UTC)


def zone_of(zone: tzinfo | str | int) -> Zone:
    if not isinstance(zone, tzinfo):
        zone = timezone.parse_timezone(zone)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's attribute, and pytz's.
    if isinstance(name, str):
        return name
    offset = zone.utcoffset(None)
    if offset is None:
        raise ValueError(f"The time zone {zone!r} has no name. Use one from pendulum or zoneinfo, or a name as text.")
    return int(offset.total_seconds()) or "UTC"


class DataInterval(NamedTuple):
    start: DateTime
    end: DateTime

    @classmethod
    def exact(cls, at: DateTime) -> DataInterval:
        return cls(at, at)

    @classmethod
    def from_core(cls, interval: Interval) -> DataInterval:
        return cls(timezone.coerce_datetime(interval.start), timezone.coerce_datetime(interval.end))

    def to_core(self) -> Interval:
        return Interval(in_utc(self.start), in_utc(self.end))


class TimeRestriction(NamedTuple):
    earliest: DateTime | None
    latest: DateTime | None
    catchup: bool


class DagRunInfo(NamedTuple):
    run_after: DateTime
    data_interval: DataInterval
    partition_date: DateTime | None = None
    partition_key: str | None = None

    @classmethod
    def exact(cls, at: DateTime) -> DagRunInfo:
        return cls.interval(at, at)

    @classmethod
    def interval(cls, start: DateTime, end: DateTime) -> DagRunInfo:
        return cls(end, DataInterval(start, end))

    @property
    def logical_date(self) -> DateTime:
        return self.data_interval.start


class Timetable:
    """Subclasses define `next_dagrun_info` and `infer_manual_data_interval`. Only workers call them."""

    description = ""
    periodic = True
    can_be_scheduled = True
    run_ordering: Sequence[str] = ("data_interval_end", "logical_date")
    active_runs_limit: int | None = None
    asset_condition: BaseAsset | None = None
    partitioned = False
    partitioned_at_runtime = False

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        raise NotImplementedError(f"{type(self).__name__} must define next_dagrun_info().")

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        last = last_dagrun_info.data_interval if last_dagrun_info else None
        return self.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)

    def iter_partition_dagrun_infos(self, *, earliest: datetime, latest: datetime) -> Iterable[DagRunInfo]:
        raise NotImplementedError(f"To be backfilled, {type(self).__name__} must define iter_partition_dagrun_infos().")

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        raise NotImplementedError(f"{type(self).__name__} must define infer_manual_data_interval().")

    def generate_run_id(self, *, run_type: Any, data_interval: DataInterval | None, **extra: Any) -> str:
        """Airflow 3 names a run after its `run_after`, and Airflow 2 after its `logical_date`."""
        moment = extra.get("run_after") or extra["logical_date"]
        return f"{run_type}__{moment.isoformat()}"

    def validate(self) -> None:
        """Raise `AirflowTimetableInvalid` if the arguments make no schedule."""

    def serialize(self) -> dict[str, Any]:
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls()

    @property
    def summary(self) -> str:
        return type(self).__name__

    @property
    def dataset_condition(self) -> BaseAsset | None:
        return self.asset_condition

    @dataset_condition.setter
    def dataset_condition(self, condition: BaseAsset | None) -> None:
        self.asset_condition = condition
