"""Stepping through a cron expression in a time zone, by Airflow's rule for clock changes."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from msgspec import Struct

from downwind.core.errors import Invalid

PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}

Zone = str | int
"""An IANA name, or a fixed offset in seconds."""


def tzinfo_of(zone: Zone) -> tzinfo:
    if isinstance(zone, int):
        return timezone(timedelta(seconds=zone))
    return UTC if zone.upper() == "UTC" else ZoneInfo(zone)


def later_reading(wall: datetime, zone: tzinfo) -> datetime:
    """A time on the zone's clocks, in UTC. One that a clock change doubles or skips has two readings."""
    return max(wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))


class Cron(Struct, frozen=True, tag=True):
    expression: str
    zone: Zone = "UTC"

    def validate(self) -> None:
        from croniter import CroniterError

        try:
            self.after(datetime(2000, 1, 1, tzinfo=UTC))
        except CroniterError as error:
            raise Invalid(f"{self.expression!r} is no cron expression that ever comes due: {error}") from None

    def after(self, moment: datetime) -> datetime:
        return _step(self, moment.timestamp(), forward=True)

    def before(self, moment: datetime) -> datetime:
        return _step(self, moment.timestamp(), forward=False)

    def at_or_after(self, moment: datetime) -> datetime:
        following = self.after(moment)
        return moment if self.before(following) == moment else following

    def at_or_before(self, moment: datetime) -> datetime:
        preceding = self.before(moment)
        return moment if self.after(preceding) == moment else preceding


@lru_cache(maxsize=1024)
def _step(cron: Cron, timestamp: float, *, forward: bool) -> datetime:
    """Cached, as many DAGs share a schedule, and each plan steps again from the start date and the last run."""
    from croniter import croniter  # Slow to import, and a DAG without a schedule never needs it.

    zone, moment = tzinfo_of(cron.zone), datetime.fromtimestamp(timestamp, UTC)
    wall = moment.astimezone(zone).replace(tzinfo=None, fold=0)
    ticks = croniter(PRESETS.get(cron.expression, cron.expression), start_time=wall)
    tick = ticks.get_next(datetime) if forward else ticks.get_prev(datetime)
    if ticks.expanded[1] == ["*"]:
        return moment + (tick - wall)  # What runs every hour follows elapsed time.
    return later_reading(tick, zone)
