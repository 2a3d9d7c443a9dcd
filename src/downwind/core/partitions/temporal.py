"""The mappers for keys that are times."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, tzinfo
from typing import Any, ClassVar

from downwind.core.cron import Zone, tzinfo_of
from downwind.core.partitions import windows
from downwind.core.partitions.keys import TIME_FORMAT, on_clock
from downwind.core.partitions.mappers import PartitionMapper, one_key


def _named(zone: tzinfo | Zone) -> Zone:
    if not isinstance(zone, tzinfo):
        return zone
    return getattr(zone, "key", None) or int((zone.utcoffset(None) or timedelta()).total_seconds())


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


class BaseTemporalMapper(PartitionMapper):
    expected_decoded_type = datetime
    default_output_format: ClassVar[str]

    def __init__(
        self,
        *,
        timezone: tzinfo | Zone = "UTC",
        input_format: str = TIME_FORMAT,
        output_format: str | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        self._timezone = tzinfo_of(_named(timezone))
        self.input_format, self.output_format = input_format, output_format or self.default_output_format

    def normalize(self, dt: datetime) -> datetime:
        """The start of the period that it is in."""
        raise NotImplementedError(f"{type(self).__name__} must define normalize().")

    def format(self, dt: datetime) -> str:
        return dt.strftime(self.output_format)

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self._timezone) if moment.tzinfo else on_clock(moment, self._timezone)

    def to_downstream(self, key: str) -> str:
        return self.format(self.normalize(self._local(datetime.strptime(key, self.input_format))))

    def decode_downstream(self, downstream_key: str) -> datetime:
        return datetime.strptime(downstream_key, self.output_format)

    def encode_upstream(self, decoded: datetime) -> str:
        return self._local(decoded).strftime(self.input_format)

    def to_partition_date(self, downstream_key: str) -> datetime:
        return self._local(self.normalize(self.decode_downstream(downstream_key)))

    def serialize(self) -> dict[str, Any]:
        formats = {"input_format": self.input_format, "output_format": self.output_format}
        return super().serialize() | formats | {"timezone": _named(self._timezone)}

    def _numbers(self, key: str, *fields: str) -> list[int]:
        """Some fields of a key whose format `strptime` cannot read."""
        pieces = re.split(r"(%\w|\{quarter\})", self.output_format)
        shapes = {"%Y": r"(\d{4})", "{quarter}": "([1-4])"}
        pattern = "".join(
            shapes.get(piece, r"(\d\d|\w+?)") if place % 2 else re.escape(piece) for place, piece in enumerate(pieces)
        )
        match = re.fullmatch(pattern, key)
        found = dict(zip(pieces[1::2], match.groups(), strict=True)) if match else {}
        if not found.keys() >= set(fields):
            raise ValueError(f"{key!r} must match the output_format {self.output_format!r}, and that hold {fields}.")
        return [int(found[field]) for field in fields]


class StartOfHourMapper(BaseTemporalMapper):
    default_output_format = "%Y-%m-%dT%H"

    def normalize(self, dt: datetime) -> datetime:
        return dt.replace(minute=0, second=0, microsecond=0)


class StartOfDayMapper(BaseTemporalMapper):
    default_output_format = "%Y-%m-%d"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt)


class StartOfWeekMapper(BaseTemporalMapper):
    default_output_format = "%Y-%m-%d (W%V)"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt - timedelta(days=dt.weekday()))

    def decode_downstream(self, downstream_key: str) -> datetime:
        year, month, day = self._numbers(downstream_key, "%Y", "%m", "%d")
        return datetime(year, month, day)


class StartOfMonthMapper(BaseTemporalMapper):
    default_output_format = "%Y-%m"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt).replace(day=1)


class StartOfQuarterMapper(BaseTemporalMapper):
    default_output_format = "%Y-Q{quarter}"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt).replace(month=dt.month - (dt.month - 1) % 3, day=1)

    def format(self, dt: datetime) -> str:
        return super().format(dt).replace("{quarter}", str((dt.month + 2) // 3))

    def decode_downstream(self, downstream_key: str) -> datetime:
        year, quarter = self._numbers(downstream_key, "%Y", "{quarter}")
        return datetime(year, 3 * quarter - 2, 1)


class StartOfYearMapper(BaseTemporalMapper):
    default_output_format = "%Y"

    def normalize(self, dt: datetime) -> datetime:
        return _midnight(dt).replace(month=1, day=1)


_FINER: dict[type, type[PartitionMapper]] = {
    windows.DayWindow: StartOfHourMapper,
    windows.WeekWindow: StartOfDayMapper,
    windows.MonthWindow: StartOfDayMapper,
    windows.QuarterWindow: StartOfMonthMapper,
    windows.YearWindow: StartOfMonthMapper,
}


class FanOutMapper(PartitionMapper):
    """One key to all those of its window."""

    def __init__(
        self,
        *,
        upstream_mapper: PartitionMapper,
        window: windows.Window,
        downstream_mapper: PartitionMapper | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        if downstream_mapper is None and type(window) not in _FINER:
            raise ValueError(f"With a {type(window).__name__}, FanOutMapper needs a downstream_mapper.")
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.upstream_mapper, self.window = upstream_mapper, window
        self.downstream_mapper = downstream_mapper or _FINER[type(window)]()

    def to_downstream(self, key: str) -> list[str]:
        period = self.upstream_mapper.decode_downstream(one_key(self.upstream_mapper, key, self))
        spell = getattr(self.downstream_mapper, "format", _spelt)
        return [spell(member) for member in self.window.to_upstream(period)]

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.downstream_mapper.to_partition_date(downstream_key)


def _spelt(member: object) -> str:
    return member.isoformat() if isinstance(member, datetime) else str(member)
