"""The keys that make up one coarser key, and how many of them a roll-up waits for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar, Self


class Window:
    class Direction(StrEnum):
        BACKWARD = "backward"
        FORWARD = "forward"

    expected_decoded_type: ClassVar[type] = str
    direction = Direction.FORWARD

    def __init__(self, *, direction: Direction | str = Direction.FORWARD) -> None:
        self.direction = self.Direction(direction)

    def to_upstream(self, decoded_downstream: Any, /) -> Iterable[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define to_upstream().")

    def serialize(self) -> dict[str, Any]:
        return {"direction": self.direction.value}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)


class _Period(Window):
    """Forward, it begins at the given moment. Backward, it ends there."""

    expected_decoded_type = datetime

    def _places(self, count: int) -> range:
        return range(count) if self.direction is self.Direction.FORWARD else range(1 - count, 1)

    def _months_from(self, start: datetime, months: int) -> datetime:
        if start.day != 1:
            raise ValueError(f"{type(self).__name__} must begin on day 1 of a month, and {start.isoformat()} is not.")
        year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
        return start.replace(year=year, month=month + 1)


class HourWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        return [start + timedelta(minutes=place) for place in self._places(60)]


class DayWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        return [start + timedelta(hours=place) for place in self._places(24)]


class WeekWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        return [start + timedelta(days=place) for place in self._places(7)]


class MonthWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        other_end = self._months_from(start, 1 if self.direction is self.Direction.FORWARD else -1)
        return [start + timedelta(days=place) for place in self._places(abs(other_end - start).days)]


class QuarterWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        return [self._months_from(start, place) for place in self._places(3)]


class YearWindow(_Period):
    def to_upstream(self, start: datetime, /) -> Iterable[datetime]:
        return [self._months_from(start, place) for place in self._places(12)]


class SegmentWindow(Window):
    def __init__(self, segments: Iterable[str]) -> None:
        given = list(segments)
        if not given or not all(isinstance(segment, str) and segment for segment in given):
            raise ValueError(f"SegmentWindow needs at least one segment, each a non-empty str, and got {given!r}.")
        self._segments = sorted(set(given))

    def to_upstream(self, decoded_downstream: Any, /) -> Iterable[str]:
        return self._segments

    def serialize(self) -> dict[str, Any]:
        return {"segments": self._segments}


class WaitPolicy:
    def needed(self, window: int) -> int:
        return window

    def serialize(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class WaitForAll(WaitPolicy):
    pass


@dataclass(frozen=True)
class MinimumCount(WaitPolicy):
    """At least `n` keys or, if that is negative, all but so many."""

    n: int

    def __post_init__(self) -> None:
        if not isinstance(self.n, int) or self.n == 0:
            raise ValueError(f"MinimumCount({self.n!r}) needs a whole number other than 0. For all, use WaitForAll().")

    def needed(self, window: int) -> int:
        return self.n if self.n > 0 else max(window + self.n, 0)
