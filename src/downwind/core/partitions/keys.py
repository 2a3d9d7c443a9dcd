"""Where the partition keys of a DAG's runs come from."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from typing import Any

from msgspec import Struct

from downwind.core.assets import AssetLink, AssetRef
from downwind.core.cron import Cron, later_reading, tzinfo_of
from downwind.core.errors import Invalid
from downwind.core.schedules import Partition

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S"
_LONGEST_KEY = 250


def check_key(key: object) -> None:
    if not isinstance(key, str) or not key.strip() or len(key) > _LONGEST_KEY or "\0" in key:
        raise Invalid(f"A partition_key is text of up to {_LONGEST_KEY} characters, and not blank: {key!r:.60}.")


def on_clock(moment: datetime, zone: tzinfo) -> datetime:
    """When the zone's clocks show this time, whatever zone it came in. Around a clock change, the later reading."""
    return later_reading(moment, zone).astimezone(zone)


class Recipe(Struct, frozen=True, omit_defaults=True):
    """How to make a mapper, a window or a wait policy again."""

    kind: str
    arguments: dict[str, Any] = {}
    parts: dict[str, Recipe] = {}
    members: tuple[Recipe, ...] = ()
    is_own: bool = False
    """It is a user's class, and the rest only tells when that has changed."""

    @property
    def needs_worker(self) -> bool:
        return self.is_own or any(part.needs_worker for part in (*self.parts.values(), *self.members))


class AtRuntime(Struct, frozen=True, tag=True):
    """From whoever triggers the run, and the tasks may name keys of their own."""


class ByClock(Struct, frozen=True, tag=True):
    """From each tick of the schedule, or the one that is `offset` ticks away."""

    cron: Cron
    offset: int = 0
    key_format: str = TIME_FORMAT

    def date_for(self, tick: datetime) -> datetime:
        for _ in range(abs(self.offset)):
            tick = self.cron.after(tick) if self.offset > 0 else self.cron.before(tick)
        return tick

    def key_of(self, date: datetime) -> str:
        return date.astimezone(tzinfo_of(self.cron.zone)).strftime(self.key_format)

    def partition(self, date: datetime) -> Partition:
        return Partition(self.key_of(date), date)

    def date_of(self, key: str) -> datetime:
        parsed = datetime.strptime(key, self.key_format)
        return parsed.astimezone(UTC) if parsed.tzinfo else self.local(parsed)

    def local(self, moment: datetime) -> datetime:
        return later_reading(moment, tzinfo_of(self.cron.zone))


class ByAssets(Struct, frozen=True, tag=True):
    """From the keys of asset events, each put through its asset's mapper."""

    default: Recipe
    special: tuple[tuple[AssetRef, Recipe], ...] = ()

    def place_of(self, asset: AssetLink) -> int | None:
        """Which of the special mappers it has. The last one that names it counts."""
        uri = getattr(asset, "uri", None)
        for place, (ref, _) in reversed(list(enumerate(self.special))):
            if (ref.name and ref.name == asset.name) or (ref.uri and ref.uri == uri):
                return place
        return None

    def recipe_for(self, asset: AssetLink) -> Recipe:
        place = self.place_of(asset)
        return self.default if place is None else self.special[place][1]


class ByTimetable(Struct, frozen=True, tag=True):
    """From a user's own timetable, with each of its plans."""


Planned = ByClock | ByAssets | ByTimetable
"""What Airflow calls a partitioned timetable."""
Partitioning = AtRuntime | Planned


def bound(partitioning: Partitioning | None, moment: datetime) -> datetime:
    """An end of a range of partition dates, in UTC. A timetable with a time zone reads it on its own clocks."""
    return partitioning.local(moment) if isinstance(partitioning, ByClock) else moment.astimezone(UTC)


class Target(Struct, frozen=True, omit_defaults=True):
    """What one event does for one partition of a DAG that is scheduled on it."""

    key: str
    date: datetime | None = None
    """As the mapper reads it from the key."""
    carried_date: datetime | None = None
    """The event's own, which stands in if no mapper reads one."""
    needed: int = 1
    """How many different keys the partition needs of this asset."""
    window: int | None = None
    """How many keys there are to wait for, in a roll-up."""
    counts: bool = True
    """Whether the event's key is one of those."""


class Route(Struct, frozen=True, omit_defaults=True):
    event_id: int
    targets: tuple[Target, ...] = ()
    fault: tuple[str, str] | None = None
    """Why it has none: an event of the audit log, and a sentence."""
