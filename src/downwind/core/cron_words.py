"""A cron expression in English. The words come from what croniter makes of it, so they say what will really run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from downwind.core.cron import PRESETS

_ALL = ["*"]
_MOST_TIMES_LISTED = 6
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", "l": "last"}


@lru_cache(maxsize=4096)
def in_words(expression: str) -> str:
    """Empty for one with seconds, as in Airflow, and for one with a random field."""
    from croniter import croniter

    fields = PRESETS.get(expression, expression).lower().split()
    if len(fields) > 5 or any(field.startswith("r") for field in fields):
        return ""
    ticks: Any = croniter(" ".join(fields))
    minutes, hours, days, months, weekdays = (_ALL if "*" in values else values for values in ticks.expanded)
    on = (_days(days, is_nearest="w" in "".join(fields[2:3])), _weekdays(weekdays, ticks.nth_weekday_of_month))
    parts = (
        _times(minutes, hours),
        " or ".join(filter(None, on)),
        "" if months == _ALL else f"in {_listed(months, lambda month: _MONTHS[month - 1])}",
    )
    return ", ".join(filter(None, parts))


def _times(minutes: list[Any], hours: list[Any]) -> str:
    if _ALL not in (minutes, hours) and len(minutes) * len(hours) <= _MOST_TIMES_LISTED:
        return f"At {_joined([f'{hour:02}:{minute:02}' for hour in hours for minute in minutes])}"
    some_hours = _every(hours, 24, "hour") or f"hour{'s' * (len(hours) > 1)} {_listed(hours)}"
    if often := _every(minutes, 60, "minute"):
        return often.capitalize() + ("" if hours == _ALL else f", during hour{'s' * (len(hours) > 1)} {_listed(hours)}")
    if not some_hours.startswith("every"):
        return f"At minute{'s' * (len(minutes) > 1)} {_listed(minutes)} of {some_hours}"
    if minutes == [0]:
        return some_hours.capitalize()
    return f"At minute{'s' * (len(minutes) > 1)} {_listed(minutes)}, {some_hours}"


def _every(values: list[Any], cycle: int, unit: str) -> str | None:
    """Only a step that divides the cycle is even: `*/7` leaves four minutes between 56 and 0."""
    step, rest = (1, 0) if values == _ALL else divmod(cycle, len(values))
    if values != _ALL and (rest or step == cycle or values != list(range(0, cycle, step))):
        return None
    return f"every {unit}" if step == 1 else f"every {step} {unit}s"


def _days(days: list[Any], *, is_nearest: bool) -> str:
    if days == _ALL:
        return ""
    numbers = [day for day in days if day != "l"]
    named = [f"day{'s' * (len(numbers) > 1)} {_listed(numbers)}"] if numbers else []
    return f"on {'the weekday nearest ' * is_nearest}{_joined(named + ['the last day'] * ('l' in days))} of the month"


def _weekdays(weekdays: list[Any], nth: dict[Any, set[Any]]) -> str:
    if nth:
        pairs = sorted((str(count), day, _ORDINALS[count]) for day, counts in nth.items() for count in counts)
        return f"on {_joined([f'the {ordinal} {_WEEKDAYS[day]}' for _, day, ordinal in pairs])} of the month"
    return "" if weekdays == _ALL else f"on {_listed(weekdays, _WEEKDAYS.__getitem__)}"


def _listed(numbers: Sequence[int], name: Callable[[int], str] = str) -> str:
    """Three or more in a row are given by their ends."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    spans = ([f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run) for run in runs)
    return _joined([word for span in spans for word in span])


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
