"""What a report must satisfy, beyond its types, before the scheduler acts on it.

User code fills reports in, and a worker sends each again until it is answered. So one that made a turn raise, or
stored what cannot be read back, would stop every DAG.
"""

from __future__ import annotations

from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from downwind.core.assets import AssetUpdate
from downwind.core.errors import Invalid
from downwind.core.limits import LARGEST_COUNT
from downwind.core.messages import Progress
from downwind.core.names import check_asset, check_xcom_key
from downwind.core.outcomes import Deferred, Failed, Rescheduled, Succeeded
from downwind.core.partitions.keys import check_key
from downwind.core.records import Error

_O = TypeVar("_O")
_YEARS = range(2, 9999)  # In any zone, these can be turned into UTC.
_MOST_USED = 2**53


def is_moment(moment: datetime) -> bool:
    return moment.tzinfo is not None and moment.year in _YEARS


def sound_outcome(outcome: _O) -> _O | Failed:
    """The outcome itself, or a failure that says what is wrong with it."""
    try:
        match outcome:
            case Succeeded():
                _check_success(outcome)
            case Rescheduled():
                _check_moments(outcome.at, outcome.watch.since if outcome.watch else None)
            case Deferred():
                _check_moments(outcome.timeout_at)
    except Invalid as refusal:
        return Failed(Error("ValueError", str(refusal)), retryable=False)
    return outcome


def sound_progress(progress: Progress) -> Progress:
    """It is only for display, so what cannot be stored is left out."""
    hostname, pid, usage = progress.hostname, progress.pid, progress.usage
    return replace(
        progress,
        hostname=hostname if hostname and hostname.isprintable() else None,
        pid=pid if pid and 0 < pid <= LARGEST_COUNT else None,
        usage=usage if usage and 0 <= usage.cpu_seconds < _MOST_USED and 0 <= usage.peak_memory < _MOST_USED else None,
    )


def _check_success(outcome: Succeeded) -> None:
    if not 0 <= (outcome.length or 0) <= LARGEST_COUNT:
        raise Invalid(f"No task can be mapped over {outcome.length} items.")
    for key, value in outcome.xcoms.items():
        check_xcom_key(key)
        if "\0" in value.text or "\0" in (value.file or ""):
            raise Invalid(f"The XCom {key!r} is not JSON.")
    for update in outcome.asset_updates:
        _check_update(update)


def _check_update(update: AssetUpdate) -> None:
    check_asset(update.asset.name or "", update.asset.uri or "")
    for name in (*update.aliases, getattr(update.asset, "group", "")):
        check_asset(name, "")
    if update.partition_key is not None:
        check_key(update.partition_key)


def _check_moments(*moments: datetime | None) -> None:
    for moment in moments:
        if moment and not is_moment(moment):
            raise Invalid(f"A task cannot wait until {moment}. Give a time with a zone, before the year 9999.")
