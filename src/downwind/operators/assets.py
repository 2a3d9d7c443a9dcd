"""Waiting, inside a run, for events of an asset."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from downwind.sdk.asset_events import AssetEvent, InletEventsAccessors
from downwind.sdk.refusals import Unsupported
from downwind.sdk.sensor import BaseSensorOperator, PokeReturnValue

if TYPE_CHECKING:
    from downwind.sdk.context import Context


@dataclass(frozen=True, kw_only=True)
class AssetEventTimeBound:
    """One of the run's dates, moved by `offset`."""

    offset: timedelta = timedelta()
    _date: ClassVar[str]

    def resolve(self, context: Context) -> datetime | str:
        date: datetime | None = getattr(context["dag_run"], self._date)
        if date is None:
            raise ValueError(f"{type(self).__name__} needs a run with a {self._date}. RunAfter suits every run.")
        return date + self.offset


class RunStart(AssetEventTimeBound):
    _date = "start_date"


class RunAfter(AssetEventTimeBound):
    _date = "run_after"


class LogicalDate(AssetEventTimeBound):
    _date = "logical_date"


class DataIntervalStart(AssetEventTimeBound):
    _date = "data_interval_start"


class DataIntervalEnd(AssetEventTimeBound):
    _date = "data_interval_end"


class AssetEventSensor(BaseSensorOperator):
    """Waits for at least, or exactly, `expected_count` events between `after` and `before`, and returns them."""

    template_fields: Sequence[str] = ("after", "before")

    def __init__(
        self,
        *,
        asset: Any,
        after: Any = None,
        before: Any = None,
        ascending: bool = True,
        limit: int | None = None,
        partition_key: str | None = None,
        partition_key_regexp_pattern: str | None = None,
        extra: dict[str, str] | None = None,
        expected_count: int = 1,
        count_policy: str = "minimum",
        process_result: Callable[[list[AssetEvent]], list[Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if partition_key is not None or partition_key_regexp_pattern is not None or extra:
            raise Unsupported("filtering asset events by partition_key or extra", "Filter them in process_result.")
        if after is None and before is None:
            raise ValueError("AssetEventSensor needs `after` or `before`, or any old event would satisfy it.")
        if count_policy not in ("minimum", "exact") or expected_count < 0:
            raise ValueError("count_policy must be minimum or exact, and expected_count must not be negative.")
        least = 1 if process_result else max(expected_count + (count_policy == "exact"), 1)
        if limit is not None and limit < least:
            raise ValueError(f"`limit` must be at least {least}, or the events could not be counted.")
        if asset not in self.inlets:
            self.inlets = [*self.inlets, asset]
        self.asset = asset
        self.after = after
        self.before = before
        self.ascending = ascending
        self.limit = limit
        self.expected_count = expected_count
        self.count_policy = count_policy
        self.process_result = process_result

    def poke(self, context: Context) -> PokeReturnValue:
        query = InletEventsAccessors([self.asset])[0].ascending(self.ascending)
        for name in ("after", "before", "limit"):
            if (value := getattr(self, name)) is not None:
                getattr(query, name)(value)
        events = (self.process_result or list)(list(query))
        self.log.info("Found %s events, and expect %s (%s)", len(events), self.expected_count, self.count_policy)
        surplus = len(events) - self.expected_count
        done = surplus == 0 if self.count_policy == "exact" else surplus >= 0
        return PokeReturnValue(done, [_plain(each) if isinstance(each, AssetEvent) else each for each in events])


def _plain(event: AssetEvent) -> dict[str, Any]:
    source = ("source_dag_id", "source_run_id", "source_task_id", "source_map_index")
    return {
        **{name: getattr(event, name) for name in ("id", "extra", "partition_key", *source)},
        "timestamp": event.timestamp.isoformat().replace("+00:00", "Z"),
        "asset": {name: getattr(event.asset, name) for name in ("name", "uri", "group", "extra")},
    }
