"""Tasks that go by the day of the week, the time of day, or whether their run is the latest."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from downwind.core.states import RunType
from downwind.sdk import timezone
from downwind.sdk.branching import BaseBranchOperator, Choice
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.sensor import BaseSensorOperator
from downwind.sdk.timetables import DataInterval, TimeRestriction

if TYPE_CHECKING:
    from downwind.sdk.context import Context

Bound = dt.datetime | dt.time | None


class WeekDay(IntEnum):
    MONDAY = 1
    TUESDAY = 2
    WEDNESDAY = 3
    THURSDAY = 4
    FRIDAY = 5
    SATURDAY = 6
    SUNDAY = 7

    @classmethod
    def get_weekday_number(cls, week_day_str: str) -> WeekDay:
        if str(week_day_str).upper() not in cls.__members__:
            raise AttributeError(f"Invalid Week Day passed: {week_day_str!r}. Write its whole name, such as Monday.")
        return cls[week_day_str.upper()]

    @classmethod
    def convert(cls, day: str | WeekDay) -> WeekDay:
        return day if isinstance(day, WeekDay) else cls.get_weekday_number(day)

    @classmethod
    def validate_week_day(cls, week_day: Days) -> set[int]:
        if not isinstance(week_day, Iterable | WeekDay):
            raise TypeError(f"`week_day` is {week_day!r}. Give a day's name, a WeekDay, or a collection of them.")
        return set(map(cls.convert, [week_day] if isinstance(week_day, str | WeekDay) else week_day))


Days = str | WeekDay | Iterable[str | WeekDay]


class _EitherOr(BaseBranchOperator):
    """Judges the present moment or, with `use_task_logical_date`, the run's date."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: Choice,
        follow_task_ids_if_false: Choice,
        use_task_logical_date: bool = False,
        use_task_execution_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.use_task_logical_date = use_task_logical_date or use_task_execution_date or use_task_execution_day

    def choose_branch(self, context: Context) -> Choice:
        holds = self._holds(run_date(context) if self.use_task_logical_date else timezone.utcnow())
        return self.follow_task_ids_if_true if holds else self.follow_task_ids_if_false

    def _holds(self, moment: dt.datetime) -> bool:
        raise NotImplementedError


class BranchDateTimeOperator(_EitherOr):
    """Branches on whether the moment lies between two datetimes or times of day, in the DAG's zone."""

    def __init__(self, *, target_lower: Bound, target_upper: Bound, **kwargs: Any) -> None:
        if target_lower is None and target_upper is None:
            raise AirflowException("Both target_lower and target_upper are None. Give at least one.")
        super().__init__(**kwargs)
        self.target_lower = target_lower
        self.target_upper = target_upper

    def _holds(self, moment: dt.datetime) -> bool:
        bounds = target_times_as_dates(moment, self.target_lower, self.target_upper)
        lower, upper = (timezone.coerce_datetime(bound, self.dag.timezone) for bound in bounds)
        return (lower is None or lower <= moment) and (upper is None or moment <= upper)


class BranchDayOfWeekOperator(_EitherOr):
    def __init__(self, *, week_day: Days, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self._days = WeekDay.validate_week_day(week_day)

    def _holds(self, moment: dt.datetime) -> bool:
        # As in Airflow, today is the DAG's, and a run's date is UTC's.
        day = moment if self.use_task_logical_date else moment.astimezone(self.dag.timezone)
        return day.isoweekday() in self._days


class DayOfWeekSensor(BaseSensorOperator):
    """Waits for one of these days of the week, in UTC."""

    def __init__(
        self,
        *,
        week_day: Days,
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self.use_task_logical_date = use_task_logical_date or use_task_execution_day
        self._days = WeekDay.validate_week_day(week_day)

    def poke(self, context: Context) -> bool:
        day = WeekDay((run_date(context) if self.use_task_logical_date else timezone.utcnow()).isoweekday())
        self.log.info("Waiting for %s. It is %s.", self.week_day, day.name.title())
        return day in self._days

    def _ready_at(self, context: Context) -> dt.datetime:
        return dt.datetime.combine(timezone.utcnow() + dt.timedelta(days=1), dt.time(), dt.UTC)


class LatestOnlyOperator(BaseBranchOperator):
    """Skips the tasks directly after it if the schedule has since had a later run. A manual run always goes on."""

    ui_color = "#e9ffdb"

    def choose_branch(self, context: Context) -> Choice:
        if self._is_latest(context):
            return sorted(self.downstream_task_ids)
        self.log.info("This is not the latest run, so the tasks after this one are skipped.")
        return []

    def _is_latest(self, context: Context) -> bool:
        run, date = context["dag_run"].record, run_date(context)
        if run.run_type is RunType.MANUAL:
            return True
        start, end = (
            timezone.coerce_datetime(edge or date) for edge in (run.data_interval_start, run.data_interval_end)
        )
        following = self.dag.timetable.next_dagrun_info(
            last_automated_data_interval=DataInterval(start, end), restriction=TimeRestriction(end, None, True)
        )
        return following is None or bool(start < timezone.utcnow() <= following.data_interval.end)


def target_times_as_dates(base_date: dt.datetime, lower: Bound, upper: Bound) -> tuple[Any, Any]:
    """Put times of day on `base_date`. A window that ends before it begins ends on the next day."""
    start, end = (
        dt.datetime.combine(base_date, each) if isinstance(each, dt.time) else each for each in (lower, upper)
    )
    if start and end and (isinstance(lower, dt.time) or isinstance(upper, dt.time)) and end < start:
        end += dt.timedelta(days=1)
    return start, end


def run_date(context: Context) -> dt.datetime:
    date: dt.datetime = context.get("logical_date") or context["dag_run"].run_after
    return date
