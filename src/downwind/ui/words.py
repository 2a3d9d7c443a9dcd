"""States, spans of time and schedules, as a person would say them."""

from __future__ import annotations

import json
from datetime import timedelta
from typing import Any

from downwind.core.assets import AllOf, AnyOf, Condition, link_name
from downwind.core.schedule_words import in_words
from downwind.core.spec import DagSpec

NOTHING = "\N{EN DASH}"
STATES = {
    "failed": "Failed",
    "upstream_failed": "Upstream failed",
    "up_for_retry": "Up for retry",
    "awaiting_input": "Awaiting input",
    "running": "Running",
    "restarting": "Restarting",
    "up_for_reschedule": "Rescheduled",
    "deferred": "Deferred",
    "queued": "Queued",
    "scheduled": "Scheduled",
    "none": "Waiting",
    "success": "Success",
    "skipped": "Skipped",
    "removed": "Removed",
}
"""Of several tasks, the state that comes first here speaks for all."""

_LONGEST_VALUE = 20_000


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24} d {hours % 24} h"
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min {rest:02} s"


def relative(ahead: timedelta) -> str:
    seconds = abs(ahead.total_seconds())
    if seconds < 60:
        return "in a moment" if ahead > timedelta() else "just now"
    span = f"{seconds // 60:.0f} min" if seconds < 3600 else f"{seconds // 3600:.0f} h"
    if seconds >= 2 * 86400:
        span = counted(int(seconds // 86400), "day")
    return f"in {span}" if ahead > timedelta() else f"{span} ago"


def pretty(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False, default=str)
    more = len(text) - _LONGEST_VALUE
    return f"{text[:_LONGEST_VALUE]}\n… and {counted(more, 'more character')}" if more > 0 else text


def schedule(spec: DagSpec) -> str:
    parts = [in_words(spec.schedule), f"on {_condition(spec.asset_condition)}" if spec.asset_condition else None]
    text = ", or ".join(filter(None, parts)) or "on demand"
    return text[0].upper() + text[1:]


def _condition(condition: Condition, *, is_inner: bool = False) -> str:
    if not isinstance(condition, AllOf | AnyOf):
        return link_name(condition)
    joint = " and " if isinstance(condition, AllOf) else " or "
    text = joint.join(_condition(part, is_inner=True) for part in condition.parts)
    return f"({text})" if is_inner and len(condition.parts) > 1 else text
