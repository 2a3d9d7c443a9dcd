"""A schedule as a person would say it."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterable
from datetime import timedelta

from downwind.core.cron import PRESETS, Cron
from downwind.core.schedules import Continuous, Custom, Every, Intervals, Once, Schedule, SeveralTicks, Ticks

_DAYS = [calendar.day_name[day - 1] for day in range(8)]  # In cron, both 0 and 7 are Sunday.
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def in_words(plan: Schedule) -> str | None:
    match plan:
        case Ticks(rule=rule) | Intervals(rule=rule):
            return _cron(rule) if isinstance(rule, Cron) else _every(rule)
        case SeveralTicks():
            return "; ".join(str(in_words(part)) for part in plan.parts)
        case Once():
            return "once"
        case Continuous():
            return "continuously"
        case Custom():
            return plan.description or plan.name
    return plan.summary()


def _every(rule: Every) -> str:
    if not isinstance(rule.span, timedelta):
        fields = {name: value for name, value in rule.span.fields.items() if value}
        if all(name.endswith("s") for name in fields):
            return f"every {_and(_so_many(value, name[:-1]) for name, value in fields.items())}"
        return f"every {', '.join(f'{name}={value}' for name, value in fields.items())}"
    seconds = rule.span.total_seconds()
    unit, size = next((pair for pair in _UNITS if seconds % pair[1] == 0), _UNITS[-1])
    return f"every {_so_many(seconds / size, unit)}"


def _so_many(number: float, unit: str) -> str:
    return unit if number == 1 else f"{number:g} {unit}s"


def _and(items: Iterable[str]) -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _cron(rule: Cron) -> str:
    """An expression that has no short, exact wording is left as it is."""
    fields = PRESETS.get(rule.expression, rule.expression).lower().split()
    times = _times(*fields[:2]) if len(fields) == 5 else None
    days = _days(*fields[2:]) if times else None
    if not times or not days:
        return f"cron {rule.expression}"
    zone = rule.zone if isinstance(rule.zone, str) else f"UTC{rule.zone / 3600:+g}"
    if times.startswith("at"):
        return f"{days} {times} {zone}"
    return times if days == "daily" else f"{times}, {days}"


def _numbers(field: str) -> list[int]:
    return [int(part) for part in field.split(",")] if re.fullmatch(r"\d+(,\d+){0,3}", field) else []


def _step(field: str, whole: int) -> int | None:
    """Only one that divides the whole comes at even intervals."""
    found = re.fullmatch(r"\*(?:/([1-9]\d*))?", field)
    return step if found and whole % (step := int(found[1] or 1)) == 0 else None


def _times(minute: str, hour: str) -> str | None:
    minutes, hours = _numbers(minute), _numbers(hour)
    if minutes and hours and len(minutes) * len(hours) <= 4:
        return f"at {_and(f'{h:02}:{m:02}' for h in hours for m in minutes)}"
    if hour == "*" and (step := _step(minute, 60)):
        return f"every {_so_many(step, 'minute')}"
    if minutes and (step := _step(hour, 24)):
        return f"every {_so_many(step, 'hour')}" + f" at {_and(f':{m:02}' for m in minutes)}" * (minutes != [0])
    return None


def _days(day: str, month: str, weekday: str) -> str | None:
    for number, name in enumerate(_DAYS[:7]):
        weekday = weekday.replace(name[:3].lower(), str(number))
    if (day, month) == ("*", "*"):
        listed = _and(f"{_DAYS[number]}s" for number in _numbers(weekday))
        return {"*": "daily", "1-5": "weekdays"}.get(weekday) or listed
    if weekday != "*" or not _numbers(day):
        return None
    if month in ("*", "*/3"):
        return f"{'monthly' if month == '*' else 'quarterly'} on day {_and(map(str, _numbers(day)))}"
    return f"yearly on {day} {calendar.month_name[int(month)]}" if month.isdigit() and day.isdigit() else None
