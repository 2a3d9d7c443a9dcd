"""Waiting for a moment. In every mode, the wait ends at that moment and not at the next poke."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import AsyncIterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from downwind.sdk import timezone
from downwind.sdk.sensor import BaseSensorOperator, wants_deferral
from downwind.sdk.triggers import BaseTrigger, TaskSuccessEvent, TriggerEvent

if TYPE_CHECKING:
    from downwind.sdk.context import Context

# A sleep does not notice that the clock was set, or that the machine was suspended.
_LONGEST_SLEEP = 30


class DateTimeTrigger(BaseTrigger):
    """Fires with the moment when it has come or, with `end_from_trigger`, ends the task then."""

    def __init__(
        self,
        moment: dt.datetime | None = None,
        *,
        target_time: dt.datetime | str | None = None,
        end_from_trigger: bool = False,
    ) -> None:
        super().__init__()
        if (moment is None) == (target_time is None):
            raise TypeError("DateTimeTrigger needs exactly one of moment and target_time.")
        if moment is not None and not isinstance(moment, dt.datetime):
            raise TypeError(f"`moment` must be a datetime, but is of type {type(moment).__name__}.")
        if moment is not None and moment.tzinfo is None:
            raise ValueError("`moment` has no time zone. Give it one, such as tzinfo=UTC.")
        self.moment = as_moment(moment or target_time)
        self.end_from_trigger = end_from_trigger

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.DateTimeTrigger", {"moment": self.moment, "end_from_trigger": self.end_from_trigger}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while (left := self.moment.timestamp() - time.time()) > 0:
            await asyncio.sleep(min(left, _LONGEST_SLEEP))
        yield TaskSuccessEvent() if self.end_from_trigger else TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    """Fires `delta` after it was made."""

    def __init__(self, delta: dt.timedelta, *, end_from_trigger: bool = False) -> None:
        super().__init__(timezone.utcnow() + delta, end_from_trigger=end_from_trigger)


class _ClockSensor(BaseSensorOperator):
    """`start_from_trigger` defers as `deferrable` does: a task starts too quickly here to be worth leaving out."""

    def __init__(
        self,
        *,
        deferrable: bool | None = None,
        start_from_trigger: bool = False,
        end_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.deferrable = start_from_trigger or wants_deferral(deferrable)
        self.end_from_trigger = end_from_trigger

    def _ready_at(self, context: Context) -> dt.datetime:
        raise NotImplementedError

    def poke(self, context: Context) -> bool:
        moment = self._ready_at(context)
        self.log.info("Checking whether %s has come", moment)
        return timezone.utcnow() >= moment

    def execute(self, context: Context) -> Any:
        if self.deferrable:
            self.defer(trigger=self._trigger(context), method_name="execute_complete")
        return super().execute(context)

    def execute_complete(self, context: Context, event: Any = None) -> None:
        return None

    def _trigger(self, context: Context) -> DateTimeTrigger:
        return DateTimeTrigger(self._ready_at(context), end_from_trigger=self.end_from_trigger)


class DateTimeSensor(_ClockSensor):
    """Waits until `target_time`, a datetime or a template that gives one."""

    template_fields: Sequence[str] = ("target_time",)

    def __init__(self, *, target_time: str | dt.datetime, deferrable: bool = False, **kwargs: Any) -> None:
        super().__init__(deferrable=deferrable, **kwargs)
        self.target_time = target_time

    def _ready_at(self, context: Context) -> dt.datetime:
        return as_moment(self.target_time)


class TimeSensor(_ClockSensor):
    """Waits until a time of the present day, in the DAG's zone."""

    def __init__(self, *, target_time: dt.time, **kwargs: Any) -> None:
        if not isinstance(target_time, dt.time):
            raise TypeError(f"`target_time` must be a datetime.time, but is of type {type(target_time).__name__}.")
        super().__init__(**kwargs)
        self.target_time = target_time

    @cached_property
    def target_datetime(self) -> dt.datetime:
        zone = self.dag.timezone
        return timezone.convert_to_utc(dt.datetime.combine(dt.datetime.now(zone), self.target_time, zone))

    def _ready_at(self, context: Context) -> dt.datetime:
        return self.target_datetime


class TimeDeltaSensor(_ClockSensor):
    """Waits until `delta` after the end of the run's data interval. A number is minutes."""

    template_fields: Sequence[str] = ("delta",)

    def __init__(self, *, delta: dt.timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def _ready_at(self, context: Context) -> dt.datetime:
        base: dt.datetime = context.get("data_interval_end") or context["dag_run"].run_after
        return base + _duration(self.delta)

    def execute(self, context: Context) -> Any:
        if not self.deferrable:
            return super().execute(context)
        self._poke_or_defer(context, self._trigger(context))
        return True


class WaitSensor(_ClockSensor):
    """Waits for `time_to_wait` from when it starts, whatever its timeout. A number is minutes."""

    template_fields: Sequence[str] = ("time_to_wait",)

    def __init__(self, time_to_wait: dt.timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait

    def execute(self, context: Context) -> None:
        duration = _duration(self.time_to_wait)
        if self.deferrable:
            self.defer(trigger=TimeDeltaTrigger(duration, end_from_trigger=True), method_name="execute_complete")
        time.sleep(max(duration.total_seconds(), 0))


class _AlwaysDeferred(_ClockSensor):
    def execute(self, context: Context) -> Any:
        self.deferrable = True
        return super().execute(context)


class DateTimeSensorAsync(_AlwaysDeferred, DateTimeSensor):
    pass


class TimeSensorAsync(_AlwaysDeferred, TimeSensor):
    pass


class TimeDeltaSensorAsync(_AlwaysDeferred, TimeDeltaSensor):
    pass


def as_moment(value: object) -> dt.datetime:
    """A datetime, or text that gives one, in UTC."""
    try:
        moment = timezone.parse(value) if isinstance(value, str) else value
    except (ValueError, OverflowError):
        moment = None
    if not isinstance(moment, dt.datetime):
        raise ValueError(f"{value!r} is not a date and time. Write one like 2024-03-15T06:30:00+00:00.")
    return timezone.convert_to_utc(moment)


def _duration(value: dt.timedelta | float | str) -> dt.timedelta:
    return dt.timedelta(minutes=int(value)) if isinstance(value, int | float | str) else value
