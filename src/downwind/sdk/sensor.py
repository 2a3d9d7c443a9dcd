"""Sensors: tasks that check a condition again and again until it holds."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from downwind.core.asks import AwaitNews
from downwind.core.records import Watch
from downwind.sdk import channel
from downwind.sdk.config import settings
from downwind.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
)
from downwind.sdk.operator import BaseOperator

if TYPE_CHECKING:
    from downwind.sdk.context import Context
    from downwind.sdk.triggers import BaseTrigger

_MOST_DOUBLINGS = 64


class PokeReturnValue:
    """What `poke` may return in place of a bool, to leave a value as the sensor's result."""

    def __init__(self, is_done: bool, xcom_value: Any = None) -> None:
        self.is_done = is_done
        self.xcom_value = xcom_value

    def __bool__(self) -> bool:
        return bool(self.is_done)


class BaseSensorOperator(BaseOperator):
    """Calls `poke` until it returns something true.

    Between pokes, mode `poke` keeps its process and slot, and mode `reschedule` gives them up. `soft_fail` turns a
    timeout into a skip, `silent_fail` counts an error in `poke` as "not yet", and `never_fail` turns it into a skip.
    """

    ui_color = "#e6f1f2"
    valid_modes: Iterable[str] = ("poke", "reschedule")
    _is_sensor = True

    def __init__(
        self,
        *,
        poke_interval: timedelta | float = 60,
        timeout: timedelta | float | None = None,
        soft_fail: bool = False,
        mode: str = "poke",
        exponential_backoff: bool = False,
        max_wait: timedelta | float | None = None,
        silent_fail: bool = False,
        never_fail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if mode not in self.valid_modes:
            raise ValueError(f"The mode of sensor {self.task_id!r} is {mode!r}. Use one of {list(self.valid_modes)}.")
        if soft_fail and never_fail:
            raise ValueError(f"Sensor {self.task_id!r} has both soft_fail and never_fail. Choose one.")
        self.poke_interval = _seconds("poke_interval", poke_interval)
        self.timeout = _seconds("timeout", settings().sensor_timeout if timeout is None else timeout)
        self.max_wait = None if max_wait is None else timedelta(seconds=_seconds("max_wait", max_wait))
        self.mode = mode
        self.exponential_backoff = exponential_backoff
        self.soft_fail = soft_fail
        self.silent_fail = silent_fail
        self.never_fail = never_fail

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def poke(self, context: Context) -> bool | PokeReturnValue:
        raise AirflowException(f"{type(self).__name__} needs a poke(self, context) method.")

    def _news_to_watch(self, since: datetime) -> Watch | None:
        """What, in another DAG, is worth a poke ahead of time."""
        return None

    def _ready_at(self, context: Context) -> datetime | None:
        """When the condition will hold, if that is known."""
        return None

    def execute(self, context: Context) -> Any:
        started_at, earlier_pokes = datetime.now(UTC), 0
        if self.reschedule:
            record = context["ti"].record
            started_at, earlier_pokes = record.first_poke_at or started_at, record.reschedules
        origin = time.monotonic() - (datetime.now(UTC) - started_at).total_seconds()

        def elapsed() -> float:
            return time.monotonic() - origin

        for number in count(earlier_pokes + 1):
            # Taken before the poke, so that what happens during it is not missed.
            poked_at = datetime.now(UTC)
            if answer := self._guarded_poke(context):
                self.log.info("Success criteria met. Exiting.")
                return _result(answer)
            if elapsed() > self.timeout:
                self._time_out(elapsed())
            self._rest(context, self._get_next_poke_interval(started_at, elapsed, number), poked_at)
        return None

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> Any:
        try:
            return super().resume_execution(next_method, next_kwargs, context)
        except AirflowSkipException:
            raise
        except (AirflowException, TaskDeferralError) as error:
            self._skip_if_lenient(error)
            if isinstance(error, TaskDeferralTimeout) and self.dag.generation == 3:
                raise AirflowSensorTimeout(f"Sensor has timed out: {error}") from error
            raise

    def _poke_or_defer(self, context: Context, trigger: BaseTrigger) -> Any:
        """Leave the wait to a trigger, and go on in `execute_complete`, unless there is nothing to wait for."""
        if not (answer := self._guarded_poke(context)):
            self.defer(trigger=trigger, method_name="execute_complete", timeout=timedelta(seconds=self.timeout))
        return _result(answer)

    def _guarded_poke(self, context: Context) -> bool | PokeReturnValue:
        try:
            return self.poke(context)
        except AirflowSkipException:
            raise
        except (AirflowSensorTimeout, AirflowTaskTimeout, AirflowFailException) as error:
            self._skip_if_lenient(error)
            raise
        except Exception as error:
            if self.silent_fail:
                self.log.exception("The poke failed. It counts as not ready, because silent_fail is set.")
                return False
            if self.never_fail:
                self._skip_if_lenient(error)
            raise

    def _skip_if_lenient(self, error: BaseException) -> None:
        if self.soft_fail or self.never_fail:
            argument = "soft_fail" if self.soft_fail else "never_fail"
            raise AirflowSkipException(f"Skipping, because {argument} is set: {error}") from error

    def _time_out(self, elapsed: float) -> NoReturn:
        message = f"Sensor has timed out after {elapsed:.1f} seconds. Its timeout is {self.timeout:g}."
        raise AirflowSkipException(message) if self.soft_fail else AirflowSensorTimeout(message)

    def _rest(self, context: Context, seconds: float, poked_at: datetime) -> None:
        watch, ready_at, now = self._news_to_watch(poked_at), self._ready_at(context), datetime.now(UTC)
        if ready_at and ready_at > poked_at:
            seconds = min(seconds, max(ready_at.timestamp() - now.timestamp(), 0))
        if self.reschedule:
            raise AirflowRescheduleException(now + timedelta(seconds=seconds), watch=watch)
        if watch:
            channel.ask(AwaitNews(watch, seconds))
        else:
            time.sleep(seconds)

    def _get_next_poke_interval(
        self, started_at: datetime, run_duration: Callable[[], float], poke_count: int
    ) -> float:
        if not self.exponential_backoff:
            return self.poke_interval
        least = max(int(self.poke_interval * 2.0 ** min(poke_count - 2, _MOST_DOUBLINGS)), 1)
        # Sensors that began together drift apart, and do not all call the same service at once.
        jitter = zlib.crc32(f"{self.dag_id} {self.task_id} {started_at} {poke_count}".encode()) % least
        seconds = min(least + jitter, max(self.timeout - run_duration(), 0))
        return min(seconds, self.max_wait.total_seconds()) if self.max_wait else seconds


def _result(answer: object) -> Any:
    return answer.xcom_value if isinstance(answer, PokeReturnValue) else None


def _seconds(argument: str, value: object) -> float:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise ValueError(f"`{argument}` is {value!r}. Give a timedelta or a number of seconds that is not negative.")
    return float(seconds)


def wants_deferral(deferrable: bool | None) -> bool:
    """An operator's `deferrable` argument, or else the setting."""
    return settings().default_deferrable if deferrable is None else deferrable


_Sensor = TypeVar("_Sensor", bound=type[BaseSensorOperator])


def poke_mode_only(cls: _Sensor) -> _Sensor:
    """Mark a sensor that keeps state between pokes, and so cannot be rescheduled."""
    if not issubclass(cls, BaseSensorOperator):
        raise ValueError(f"poke_mode_only is for subclasses of BaseSensorOperator, and {cls.__name__} is not one.")

    def set_mode(sensor: BaseSensorOperator, mode: str) -> None:
        if mode != "poke":
            raise ValueError(f"Cannot set mode to {mode!r}: {type(sensor).__name__} works only in mode 'poke'.")

    cls.mode = property(lambda _: "poke", set_mode)  # type: ignore[assignment]
    return cls
