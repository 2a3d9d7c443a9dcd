"""Airflow's built-in timetables."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from pendulum import DateTime

from downwind.core import schedules as core
from downwind.core.cron import PRESETS, Cron
from downwind.core.errors import Invalid
from downwind.sdk import timezone as zones
from downwind.sdk.assets import BaseAsset, condition_of
from downwind.sdk.exceptions import AirflowTimetableInvalid
from downwind.sdk.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable, in_utc, zone_of

Delta = Any
"""A `timedelta` or a `relativedelta`, which is slow to import."""

_NO_TIME = timedelta()


def is_delta(value: object) -> bool:
    return isinstance(value, timedelta) or type(value).__name__ == "relativedelta"


def _span(delta: Delta) -> core.Span:
    if isinstance(delta, timedelta):
        return timedelta(seconds=delta.total_seconds())
    if not is_delta(delta):
        raise AirflowTimetableInvalid(f"A timetable's step is a timedelta or a relativedelta, not {delta!r}.")
    steps = {name: value for name, value in vars(delta).items() if not name.startswith("_") and value is not None}
    fields = {name: value for name, value in steps.items() if value or not name.endswith("s")}  # `hour=0` counts.
    if delta.weekday is not None:
        fields["weekday"] = [delta.weekday.weekday, delta.weekday.n]
    return core.Relative(fields)


class BuiltIn(Timetable):
    def to_schedule(self) -> core.Schedule:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __getattr__(self, name: str) -> Any:
        """Airflow 3 makes its arguments public. A subclass is still free to use those names."""
        if name in ("expression", "timezone", "delta", "interval", "run_immediately") and f"_{name}" in vars(self):
            return vars(self)[f"_{name}"]
        return object.__getattribute__(self, name)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        earliest, latest, catchup = restriction
        bounds = core.Bounds(earliest and in_utc(earliest), latest and in_utc(latest), catchup)
        last = DataInterval(*last_automated_data_interval).to_core() if last_automated_data_interval else None
        plan = self._stepped().next(last, bounds, datetime.now(UTC))
        return (
            DagRunInfo(zones.coerce_datetime(plan.run_after), DataInterval.from_core(plan.interval)) if plan else None
        )

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return DataInterval.from_core(self._stepped().manual_interval(in_utc(run_after)))

    def _stepped(self) -> core.Schedule:
        """The schedule that plans are worked out from in this process."""
        return self.to_schedule()

    @property
    def summary(self) -> str:
        return str(self.to_schedule().summary())


class NullTimetable(BuiltIn):
    description = "Never, external triggers only"
    periodic = can_be_scheduled = False

    def to_schedule(self) -> core.Schedule:
        return core.Never()


class OnceTimetable(BuiltIn):
    description = "Once, as soon as possible"
    periodic = False

    def to_schedule(self) -> core.Schedule:
        return core.Once()


class ContinuousTimetable(BuiltIn):
    description = "As frequently as possible, but only one run at a time."
    periodic = False
    active_runs_limit = 1

    def to_schedule(self) -> core.Schedule:
        return core.Continuous()


class CronMixin:
    """Users' timetables call and override the private methods here, as they do in Airflow."""

    def __init__(self, cron: str, timezone: str | int | tzinfo) -> None:
        self._expression = PRESETS.get(cron, cron)
        self._timezone = zones.parse_timezone(zone_of(timezone))

    @property
    def summary(self) -> str:
        return self._expression

    def serialize(self) -> dict[str, Any]:
        return {"expression": self._expression, "timezone": zone_of(self._timezone)}

    def validate(self) -> None:
        if self._expression not in PRESETS.values():  # Which spares most DAGs the import of croniter.
            try:
                self._cron().validate()
            except Invalid as error:
                raise AirflowTimetableInvalid(str(error)) from None

    def _cron(self) -> Cron:
        return Cron(self._expression, zone_of(self._timezone))

    def _steered(self) -> Cron:
        return _Steered(self._expression, zone_of(self._timezone), self)

    def _get_next(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(self._cron().after(in_utc(current)))

    def _get_prev(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(self._cron().before(in_utc(current)))

    def _align_to_next(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(Cron.at_or_after(self._steered(), in_utc(current)))

    def _align_to_prev(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(Cron.at_or_before(self._steered(), in_utc(current)))


class _Steered(Cron, frozen=True):
    """Steps by a timetable's own methods, so that a subclass's overrides count."""

    timetable: Any = None

    def after(self, moment: datetime) -> datetime:
        return in_utc(self.timetable._get_next(zones.coerce_datetime(moment)))

    def before(self, moment: datetime) -> datetime:
        return in_utc(self.timetable._get_prev(zones.coerce_datetime(moment)))

    def at_or_after(self, moment: datetime) -> datetime:
        return in_utc(self.timetable._align_to_next(zones.coerce_datetime(moment)))

    def at_or_before(self, moment: datetime) -> datetime:
        return in_utc(self.timetable._align_to_prev(zones.coerce_datetime(moment)))


class CronDataIntervalTimetable(CronMixin, BuiltIn):
    def to_schedule(self) -> core.Schedule:
        return core.Intervals(self._cron())

    def _stepped(self) -> core.Schedule:
        return core.Intervals(self._steered())


class CronTriggerTimetable(CronMixin, BuiltIn):
    def __init__(
        self,
        cron: str,
        timezone: str | int | tzinfo,
        *,
        interval: Delta = _NO_TIME,
        run_immediately: bool | timedelta = False,
    ) -> None:
        super().__init__(cron, timezone)
        self._interval = interval
        self._run_immediately = run_immediately

    def to_schedule(self) -> core.Ticks:
        return core.Ticks(self._cron(), _span(self._interval), self._run_immediately)

    def _stepped(self) -> core.Schedule:
        return core.Ticks(self._steered(), _span(self._interval), self._run_immediately)


class MultipleCronTriggerTimetable(BuiltIn):
    def __init__(self, *crons: str, timezone: str | int | tzinfo, **options: Any) -> None:
        if not crons:
            raise ValueError("MultipleCronTriggerTimetable needs at least one cron expression.")
        self.timetables = [CronTriggerTimetable(cron, timezone, **options) for cron in crons]

    def to_schedule(self) -> core.Schedule:
        return core.SeveralTicks(tuple(timetable.to_schedule() for timetable in self.timetables))

    def validate(self) -> None:
        for timetable in self.timetables:
            timetable.validate()


class _DeltaTimetable(BuiltIn):
    def __init__(self, delta: Delta) -> None:
        self._delta = delta

    def validate(self) -> None:
        try:
            self._every().after(datetime(2000, 1, 1, tzinfo=UTC))
        except Invalid as error:
            raise AirflowTimetableInvalid(str(error)) from None

    def _every(self) -> core.Every:
        return core.Every(_span(self._delta))

    def _get_next(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(self._every().after(in_utc(current)))

    def _get_prev(self, current: datetime) -> DateTime:
        return zones.coerce_datetime(self._every().before(in_utc(current)))


class DeltaDataIntervalTimetable(_DeltaTimetable):
    def to_schedule(self) -> core.Schedule:
        return core.Intervals(self._every())


class DeltaTriggerTimetable(_DeltaTimetable):
    def __init__(self, delta: Delta, *, interval: Delta = _NO_TIME) -> None:
        super().__init__(delta)
        self._interval = interval

    def to_schedule(self) -> core.Schedule:
        return core.Ticks(self._every(), _span(self._interval))


class EventsTimetable(BuiltIn):
    def __init__(
        self,
        event_dates: Iterable[datetime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates = sorted(map(zones.coerce_datetime, event_dates))
        self.restrict_to_events = restrict_to_events
        self.description = description or ""

    def to_schedule(self) -> core.Schedule:
        return core.Dates(tuple(map(in_utc, self.event_dates)), self.restrict_to_events, self.description or None)


class AssetTriggeredTimetable(BuiltIn):
    description = "Triggered by assets"
    periodic = False

    def __init__(self, assets: BaseAsset | Iterable[BaseAsset] = (), *, datasets: Any = None) -> None:
        self.asset_condition = condition_of(datasets or assets)

    def to_schedule(self) -> core.Schedule:
        return core.Never()

    @property
    def summary(self) -> str:
        return "Asset"


class AssetOrTimeSchedule(AssetTriggeredTimetable):
    def __init__(
        self, *, timetable: Timetable, assets: BaseAsset | Iterable[BaseAsset] = (), datasets: Any = None
    ) -> None:
        super().__init__(assets, datasets=datasets)
        self.timetable = timetable
        self.description = f"Triggered by assets or {timetable.description or timetable.summary}"
        self.periodic, self.can_be_scheduled = timetable.periodic, timetable.can_be_scheduled
        self.active_runs_limit = timetable.active_runs_limit

    def next_dagrun_info(self, **arguments: Any) -> DagRunInfo | None:
        return self.timetable.next_dagrun_info(**arguments)

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        return self.timetable.infer_manual_data_interval(run_after=run_after)

    def validate(self) -> None:
        if not isinstance(self.timetable, Timetable) or self.timetable.asset_condition:
            raise AirflowTimetableInvalid(
                "The timetable= of an AssetOrTimeSchedule must be one that goes by time alone."
            )
        self.timetable.validate()

    @property
    def summary(self) -> str:
        return f"Asset or {self.timetable.summary}"
