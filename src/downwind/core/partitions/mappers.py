"""From the key of an asset's event to the keys of the runs that it is for. DAG files use and subclass these."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any, ClassVar, Self

from downwind.core.partitions.windows import MinimumCount, WaitForAll, WaitPolicy, Window


class PartitionMapper:
    is_rollup: ClassVar[bool] = False
    expected_decoded_type: ClassVar[type] = str
    max_downstream_keys: int | None = None

    def __init__(self, *, max_downstream_keys: int | None = None) -> None:
        if max_downstream_keys is not None and not (isinstance(max_downstream_keys, int) and max_downstream_keys > 0):
            raise ValueError(f"max_downstream_keys must be a positive integer or None, not {max_downstream_keys!r}.")
        self.max_downstream_keys = max_downstream_keys

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        pair = ("decode_downstream", "encode_upstream")
        if len({getattr(cls, name) is getattr(PartitionMapper, name) for name in pair}) > 1:
            raise TypeError(f"{cls.__name__} must override both decode_downstream and encode_upstream, or neither.")

    def to_downstream(self, key: str) -> str | Iterable[str]:
        raise NotImplementedError(f"{type(self).__name__} must define to_downstream().")

    def decode_downstream(self, downstream_key: str) -> Any:
        return downstream_key

    def encode_upstream(self, decoded: Any) -> str:
        return str(decoded)

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return None

    def carry_partition_date(self, source_partition_date: datetime | None) -> datetime | None:
        return None

    def serialize(self) -> dict[str, Any]:
        """Its arguments, save those that are mappers, windows or policies themselves."""
        return {"max_downstream_keys": self.max_downstream_keys} if self.max_downstream_keys else {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)


def all_keys(mapper: PartitionMapper, key: str) -> list[str]:
    mapped = mapper.to_downstream(key)
    keys = list(mapped) if isinstance(mapped, Iterable) and not isinstance(mapped, str) else [mapped]
    if not all(isinstance(each, str) for each in keys):
        raise TypeError(f"{type(mapper).__name__} must give a str or several, and gave {mapped!r:.80}.")
    return keys


def one_key(mapper: PartitionMapper, key: str, whole: PartitionMapper) -> str:
    mapped = mapper.to_downstream(key)
    if not isinstance(mapped, str):
        raise TypeError(f"Within a {type(whole).__name__}, {type(mapper).__name__} must give a single key.")
    return mapped


class IdentityMapper(PartitionMapper):
    def to_downstream(self, key: str) -> str:
        return key

    def carry_partition_date(self, source_partition_date: datetime | None) -> datetime | None:
        return source_partition_date


class AllowedKeyMapper(PartitionMapper):
    def __init__(self, allowed_keys: Iterable[str], *, max_downstream_keys: int | None = None) -> None:
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.allowed_keys = list(allowed_keys)

    def to_downstream(self, key: str) -> str:
        if key not in self.allowed_keys:
            raise ValueError(f"{key!r} is not among the allowed keys {self.allowed_keys}.")
        return key

    def serialize(self) -> dict[str, Any]:
        return super().serialize() | {"allowed_keys": sorted(self.allowed_keys)}


class FixedKeyMapper(PartitionMapper):
    def __init__(self, downstream_key: str, *, max_downstream_keys: int | None = None) -> None:
        if not (isinstance(downstream_key, str) and downstream_key):
            raise ValueError(f"The key of a FixedKeyMapper must be a non-empty str, not {downstream_key!r}.")
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.downstream_key = downstream_key

    def to_downstream(self, key: str) -> str:
        return self.downstream_key

    def serialize(self) -> dict[str, Any]:
        return super().serialize() | {"downstream_key": self.downstream_key}


class _Several(PartitionMapper):
    def __init__(self, *mappers: PartitionMapper, max_downstream_keys: int | None = None) -> None:
        if len(mappers) < 2:
            raise TypeError(f"{type(self).__name__} needs at least two mappers.")
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.mappers = list(mappers)


class ChainMapper(_Several):
    def to_downstream(self, key: str) -> str | Iterable[str]:
        keys = [key]
        for mapper in self.mappers:
            keys = [mapped for each in keys for mapped in all_keys(mapper, each)]
        return keys[0] if len(keys) == 1 else keys

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.mappers[-1].to_partition_date(downstream_key)


class ProductMapper(_Several):
    """For a key of several segments, a mapper to each."""

    def __init__(self, *mappers: PartitionMapper, delimiter: str = "|", max_downstream_keys: int | None = None) -> None:
        super().__init__(*mappers, max_downstream_keys=max_downstream_keys)
        self.delimiter = delimiter

    def _pairs(self, key: str) -> list[tuple[PartitionMapper, str]]:
        segments = key.split(self.delimiter)
        return list(zip(self.mappers, segments, strict=True)) if len(segments) == len(self.mappers) else []

    def to_downstream(self, key: str) -> str:
        if not (pairs := self._pairs(key)):
            raise ValueError(f"{key!r} must have {len(self.mappers)} segments, parted by {self.delimiter!r}.")
        return self.delimiter.join(one_key(mapper, segment, self) for mapper, segment in pairs)

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        dates = [date for mapper, segment in self._pairs(downstream_key) if (date := mapper.to_partition_date(segment))]
        return dates[0] if len(dates) == 1 else None

    def serialize(self) -> dict[str, Any]:
        return super().serialize() | {"delimiter": self.delimiter}


class RollupMapper(PartitionMapper):
    """Many keys to one, whose run waits for the keys of its window."""

    is_rollup = True

    def __init__(
        self,
        *,
        upstream_mapper: PartitionMapper,
        window: Window,
        wait_policy: WaitPolicy | None = None,
        max_downstream_keys: int | None = None,
    ) -> None:
        gives, takes = upstream_mapper.expected_decoded_type, window.expected_decoded_type
        if gives is not takes and object not in (gives, takes):
            raise TypeError(
                f"{type(window).__name__} takes a {takes.__name__}, but {type(upstream_mapper).__name__} decodes a key "
                f"to a {gives.__name__}. Use a window and a mapper with the same expected_decoded_type."
            )
        if wait_policy is not None and type(wait_policy) not in (WaitForAll, MinimumCount):
            raise TypeError(f"wait_policy must be WaitForAll() or MinimumCount(n), not {type(wait_policy).__name__}.")
        super().__init__(max_downstream_keys=max_downstream_keys)
        self.upstream_mapper, self.window, self.wait_policy = upstream_mapper, window, wait_policy or WaitForAll()

    def to_downstream(self, key: str) -> str | Iterable[str]:
        return self.upstream_mapper.to_downstream(key)

    def to_upstream(self, downstream_key: str) -> frozenset[str]:
        members = self.window.to_upstream(self.upstream_mapper.decode_downstream(downstream_key))
        return frozenset(map(self.upstream_mapper.encode_upstream, members))

    def to_partition_date(self, downstream_key: str) -> datetime | None:
        return self.upstream_mapper.to_partition_date(downstream_key)
