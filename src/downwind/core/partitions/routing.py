"""Which partitions an event is for, and when a partition has all that it waits for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from downwind.core.assets import AssetEvent, AssetLink, Condition, awaited, links
from downwind.core.partitions.keys import ByAssets, Route, Target, check_key
from downwind.core.partitions.mappers import PartitionMapper, RollupMapper, all_keys
from downwind.core.partitions.recipes import made


class Arrival(NamedTuple):
    event: AssetEvent
    target: Target


def route(mapper: PartitionMapper, event: AssetEvent, most_keys: int) -> Route:
    """The scheduler calls this with a built-in mapper, and a worker with a user's own."""
    about = f"The key {event.partition_key!r} of the asset {event.asset.name!r}"
    limit = mapper.max_downstream_keys or most_keys
    try:
        keys = dict.fromkeys(all_keys(mapper, event.partition_key or ""))
        if len(keys) > limit:
            text = f"{about} maps to {len(keys)} keys, and the limit is {limit}. See max_downstream_keys."
            return Route(event.id, fault=("partition fan-out exceeded", text))
        return Route(event.id, tuple(_target(mapper, event, key) for key in keys))
    except Exception as error:
        text = f"{about} cannot be mapped by {type(mapper).__name__}: {type(error).__name__}: {error}"
        return Route(event.id, fault=("failed to map partition_key", text))


def _target(mapper: PartitionMapper, event: AssetEvent, key: str) -> Target:
    check_key(key)
    try:
        dates = _in_utc(mapper.to_partition_date(key)), _in_utc(mapper.carry_partition_date(event.partition_date))
    except Exception:  # A key that cannot be dated still gets its run.
        dates = None, None
    if not isinstance(mapper, RollupMapper):
        return Target(key, *dates)
    window = mapper.to_upstream(key)
    return Target(key, *dates, mapper.wait_policy.needed(len(window)), len(window), event.partition_key in window)


def _in_utc(moment: datetime | None) -> datetime | None:
    return datetime.fromtimestamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), UTC) if moment else None


def counted_keys(arrivals: Iterable[Arrival]) -> dict[int, set[str | None]]:
    """By asset id."""
    keys: dict[int, set[str | None]] = defaultdict(set)
    for event, target in arrivals:
        if target.counts:
            keys[event.asset_id].add(event.partition_key)
    return keys


def lacking(condition: Condition, arrivals: Sequence[Arrival]) -> list[AssetLink]:
    """The assets that a partition still waits for."""
    keys = counted_keys(arrivals)
    return awaited(condition, [event for event, target in arrivals if len(keys[event.asset_id]) >= target.needed])


def date_of(arrivals: Sequence[Arrival]) -> datetime | None:
    targets = [target for _, target in arrivals]
    return _agreed({one.date for one in targets if one.date} or {one.carried_date for one in targets})


def date_of_key(partitioning: ByAssets, condition: Condition, key: str) -> datetime | None:
    """For a run that is triggered by hand. Raises `ValueError` for a key that the mappers could not have given."""
    return _agreed({_in_utc(made(partitioning.recipe_for(link)).to_partition_date(key)) for link in links(condition)})


def _agreed(dates: set[datetime | None]) -> datetime | None:
    known = dates - {None}
    return known.pop() if len(known) == 1 else None
