"""The part of a DAG that says when it runs. That depends on its generation, so it is worked out on demand."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any, cast

from pendulum import DateTime

from downwind.core.spec import Generation
from downwind.sdk import generation, timetables, timezone
from downwind.sdk.assets import BaseAsset
from downwind.sdk.config import settings
from downwind.sdk.dag_graph import TaskGraph
from downwind.sdk.generation import Evidence, Verdict
from downwind.sdk.notset import NOTSET
from downwind.sdk.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable
from downwind.sdk.timetables.built_in import is_delta
from downwind.sdk.timetables.planning import runs_after
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.settings.kinds import Setting

_BY_NAME: dict[str | None, type[Timetable]] = {
    None: timetables.NullTimetable,
    "@once": timetables.OnceTimetable,
    "@continuous": timetables.ContinuousTimetable,
}


class ScheduledGraph(TaskGraph):
    _zones: dict[Generation, tzinfo]
    _timetable: Timetable | None

    def __init__(self, schedule: Any, catchup: bool | None, evidence: list[Evidence]) -> None:
        super().__init__()
        self._catchup = catchup
        self._evidence = evidence
        self._settled: Verdict | None = None
        self._in_source: dict[str, list[Evidence]] = {}
        self.schedule = schedule

    def settle(self) -> None:
        """Fix the generation, once all of the DAG's code has run."""
        self._settled = self._timetable = None
        self._settled = self.verdict
        for task in self.tasks if self.generation == 2 else ():
            task._show_as_in_airflow_2()

    @property
    def verdict(self) -> Verdict:
        if self._settled:
            return self._settled
        of_tasks = (item for task in self.tasks for item in task._generation_clues)
        dag = cast("DAG", self)
        if dag.fileloc not in self._in_source:
            self._in_source[dag.fileloc] = generation.source_evidence(dag)
        return generation.judge([*self._evidence, *self._in_source[dag.fileloc], *of_tasks])

    @property
    def generation(self) -> Generation:
        return self.verdict.generation

    @property
    def timezone(self) -> tzinfo:
        return self._zones[3 if self._zones[2] is self._zones[3] else self.generation]

    @timezone.setter
    def timezone(self, zone: tzinfo) -> None:
        self._zones = {2: zone, 3: zone}

    def generation_flag(self, row: Setting[bool | None]) -> bool:
        return settings().generation_flag(row, self.verdict.only_valid_in)

    @property
    def schedule(self) -> Any:
        """As it was given. When it was not, Airflow 2 runs a DAG daily and Airflow 3 never."""
        if self._schedule is NOTSET:
            return timedelta(days=1) if self.generation == 2 else None
        return self._schedule

    @schedule.setter
    def schedule(self, value: Any) -> None:
        is_unset = value is NOTSET or value is None
        if not (is_unset or is_delta(value) or isinstance(value, Collection | BaseAsset | Timetable)):
            raise ValueError(
                f"{value!r} is not a valid schedule for {self.dag_id!r}. "
                "Use a cron expression, a timedelta, assets, an instance of a Timetable, or None."
            )
        is_list = isinstance(value, Collection) and not isinstance(value, str)
        if is_list and not all(isinstance(item, BaseAsset) for item in value):
            raise ValueError(
                f"A schedule that is a list must hold only assets, which that of {self.dag_id!r} does not."
            )
        self._schedule = value
        self._timetable = None

    @property
    def schedule_interval(self) -> Any:
        schedule = self.schedule
        return (
            schedule if schedule is None or isinstance(schedule, str) or is_delta(schedule) else self.timetable.summary
        )

    @schedule_interval.setter
    def schedule_interval(self, value: Any) -> None:
        self.schedule = value

    @property
    def timetable(self) -> Timetable:
        if self._timetable is None or not self._settled:
            self._timetable = self._make_timetable(self.schedule)
        return self._timetable

    @timetable.setter
    def timetable(self, value: Timetable) -> None:
        self.schedule = value

    def _make_timetable(self, schedule: Any) -> Timetable:
        if isinstance(schedule, Timetable):
            return schedule
        if schedule is None or schedule in ("@once", "@continuous"):
            return _BY_NAME[schedule]()
        if isinstance(schedule, str):
            intervals = self.generation_flag(Settings.cron_data_intervals)
            kind = timetables.CronDataIntervalTimetable if intervals else timetables.CronTriggerTimetable
            return kind(schedule, self.timezone)
        if is_delta(schedule):
            # Airflow 3 lets the setting for cron expressions govern these too.
            flags = (Settings.cron_data_intervals, Settings.delta_data_intervals)
            intervals = self.generation == 2 or any(map(self.generation_flag, flags))
            return (timetables.DeltaDataIntervalTimetable if intervals else timetables.DeltaTriggerTimetable)(schedule)
        return timetables.AssetTriggeredTimetable(schedule) if schedule else timetables.NullTimetable()

    @property
    def catchup(self) -> bool:
        return self.generation_flag(Settings.catchup_by_default) if self._catchup is None else self._catchup

    @catchup.setter
    def catchup(self, value: bool) -> None:
        self._catchup = value

    def time_restriction(self) -> TimeRestriction:
        """Runs are due from the earliest start of the DAG or a task, and end once every task has."""
        starts, ends = ([task._scheduling_date(name) for task in self.tasks] for name in ("start_date", "end_date"))
        earliest = min(filter(None, (timezone.convert_to_utc(self.start_date), *starts)), default=None)
        latest = self.end_date or (max(filter(None, ends), default=None) if all(ends) else None)
        return TimeRestriction(timezone.coerce_datetime(earliest), timezone.coerce_datetime(latest), self.catchup)

    def next_dagrun_info(
        self, last_automated_dagrun: DataInterval | datetime | None, *, restricted: bool = True
    ) -> DagRunInfo | None:
        last = last_automated_dagrun
        if isinstance(last, datetime):
            last = self.infer_automated_data_interval(last)
        restriction = self.time_restriction() if restricted else TimeRestriction(None, None, catchup=True)
        return self.timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)

    def iter_dagrun_infos_between(self, earliest: datetime | None, latest: datetime) -> Iterator[DagRunInfo]:
        start = timezone.coerce_datetime(earliest) or self.time_restriction().earliest
        if start is None:
            raise ValueError(f"The DAG {self.dag_id!r} has no start_date, so give the earliest date.")
        if self.timetable.partitioned:
            return iter(self.timetable.iter_partition_dagrun_infos(earliest=start, latest=latest))
        return runs_after(self.timetable, None, TimeRestriction(start, timezone.coerce_datetime(latest), catchup=True))

    def get_run_dates(self, start_date: datetime, end_date: datetime | None = None) -> list[DateTime]:
        return [info.logical_date for info in self.iter_dagrun_infos_between(start_date, end_date or timezone.utcnow())]

    def infer_automated_data_interval(self, logical_date: datetime) -> DataInterval:
        start, timetable = timezone.coerce_datetime(logical_date), self.timetable
        if isinstance(timetable, timetables.CronDataIntervalTimetable | timetables.DeltaDataIntervalTimetable):
            return DataInterval(start, timetable._get_next(start))
        return DataInterval.exact(start)

    def following_schedule(self, dttm: datetime) -> DateTime | None:
        if step := getattr(self.timetable, "_get_next", None):
            return cast(DateTime, step(dttm))
        info = self.next_dagrun_info(dttm, restricted=False) if self.timetable.periodic else None
        return info.logical_date if info else None

    def previous_schedule(self, dttm: datetime) -> DateTime | None:
        step = getattr(self.timetable, "_get_prev", None)
        return step(dttm) if step else None
