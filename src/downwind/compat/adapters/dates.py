"""Airflow 2's date helpers."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any

from downwind.core.cron import PRESETS
from downwind.sdk import timezone

cron_presets = dict(PRESETS)
parse_execution_date = timezone.parse


def days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    today = timezone.utcnow().replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
    return today - timedelta(days=n)


def date_range(
    start_date: datetime, end_date: datetime | None = None, num: int | None = None, delta: Any = None
) -> list[datetime]:
    """From the start to the end, or else to now, or `num` dates (backwards if negative). `delta` may be cron."""
    if not delta:
        return []
    if end_date and num:
        raise ValueError("Give date_range an end_date or a num, not both.")
    start = _aware(start_date)
    if num:
        return sorted(islice(_steps(start, delta, forwards=num > 0), abs(num)))
    end = _aware(end_date or timezone.utcnow())
    if end_date and start > end:
        raise ValueError(f"date_range's start_date, {start}, is after its end_date, {end}.")
    return list(takewhile(lambda date: date <= end, _steps(start, delta, forwards=True)))


def _aware(date: datetime) -> datetime:
    return timezone.make_aware(date) if timezone.is_naive(date) else date


def _steps(date: datetime, delta: Any, *, forwards: bool) -> Iterator[datetime]:
    from croniter import croniter

    while True:
        yield date
        if isinstance(delta, str):
            ticks = croniter(PRESETS.get(delta, delta), date.replace(tzinfo=None))
            date = timezone.make_aware((ticks.get_next if forwards else ticks.get_prev)(datetime), date.tzinfo)
        else:
            date = date + abs(delta) if forwards else date - abs(delta)
