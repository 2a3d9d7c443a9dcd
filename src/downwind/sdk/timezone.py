"""Airflow's helpers for dates and zones. A naive date is taken to be in `[core] default_timezone`."""

from __future__ import annotations

import datetime as dt
from typing import Any, overload

import pendulum
from pendulum import DateTime, FixedTimezone, Timezone
from pendulum.tz.local_timezone import get_local_timezone

from downwind.sdk.config import settings
from downwind.settings import SettingError

utc = pendulum.UTC


def parse_timezone(name: str | int) -> Timezone | FixedTimezone:
    return pendulum.timezone(name)


def local_timezone() -> Timezone | FixedTimezone:
    return get_local_timezone()


def default_timezone() -> Timezone | FixedTimezone:
    name = settings().default_timezone
    try:
        return local_timezone() if name == "system" else parse_timezone(name)
    except ValueError:
        raise SettingError(
            f"[core] default_timezone is {name!r}: write utc, system or a name like Europe/Paris."
        ) from None


def is_localized(value: dt.datetime) -> bool:
    return value.utcoffset() is not None


def is_naive(value: dt.datetime) -> bool:
    return value.utcoffset() is None


def utcnow() -> dt.datetime:
    return dt.datetime.now(utc)


def utc_epoch() -> dt.datetime:
    return dt.datetime.fromtimestamp(0, utc)


def datetime(*args: Any, **kwargs: Any) -> dt.datetime:
    return dt.datetime(*args, **{"tzinfo": default_timezone(), **kwargs})


def parse(string: str, timezone: Any = None, *, strict: bool = False) -> Any:
    return pendulum.parse(string, tz=timezone or default_timezone(), strict=strict)


def from_timestamp(timestamp: float, tz: str | Timezone | FixedTimezone = utc) -> DateTime:
    return pendulum.from_timestamp(timestamp).in_timezone(local_timezone() if str(tz).lower() == "local" else tz)


@overload
def make_aware(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime: ...
@overload
def make_aware(value: None, timezone: dt.tzinfo | None = None) -> None: ...
def make_aware(value: dt.datetime | None, timezone: dt.tzinfo | None = None) -> dt.datetime | None:
    """A time that a night of changing clocks has twice is taken as the second."""
    if value is None:
        return None
    if is_localized(value):
        raise ValueError(f"make_aware expects a naive datetime, got {value}")
    zone, value = timezone or default_timezone(), value.replace(fold=1)
    attach = getattr(zone, "localize", None) or getattr(zone, "convert", None)  # pytz's way, and pendulum's.
    return attach(value) if attach else value.replace(tzinfo=zone)


def make_naive(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime:
    if is_naive(value):
        raise ValueError(f"make_naive expects an aware datetime, got {value}")
    local = value.astimezone(timezone or default_timezone())
    return dt.datetime(*local.timetuple()[:6], local.microsecond)


@overload
def coerce_datetime(v: dt.datetime, tz: dt.tzinfo | None = None) -> DateTime: ...
@overload
def coerce_datetime(v: None, tz: dt.tzinfo | None = None) -> None: ...
def coerce_datetime(v: dt.datetime | None, tz: dt.tzinfo | None = None) -> DateTime | None:
    if v is None:
        return None
    if v.tzinfo is dt.UTC:  # As all of our records are. This is ten times quicker than pendulum's way.
        return DateTime(v.year, v.month, v.day, v.hour, v.minute, v.second, v.microsecond, utc)
    return pendulum.instance(v if v.tzinfo else make_aware(v, tz))


@overload
def convert_to_utc(value: dt.datetime) -> DateTime: ...
@overload
def convert_to_utc(value: None) -> None: ...
def convert_to_utc(value: dt.datetime | None) -> DateTime | None:
    if value is None:
        return None
    aware = value if is_localized(value) else pendulum.instance(value, default_timezone())
    return pendulum.instance(aware.astimezone(utc))


def td_format(td_object: dt.timedelta | float | None) -> str | None:
    """Such as `1d:2h:3M:4s`. A month is 30 days."""
    if td_object is None:
        return None
    total = td_object.total_seconds() if isinstance(td_object, dt.timedelta) else td_object
    parts, left = [], int(abs(total))
    for unit, size in (("y", 360 * 86400), ("m", 30 * 86400), ("d", 86400), ("h", 3600), ("M", 60), ("s", 1)):
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count}{unit}")
    return "-" * (total < 0) + ":".join(parts) if parts else "<1s"
