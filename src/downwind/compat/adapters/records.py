"""Small values and base classes that providers import as they load."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from downwind.sdk.notset import ArgNotSet


class SetDuringExecution(ArgNotSet):
    def __repr__(self) -> str:
        return "DYNAMIC (set during execution)"


SET_DURING_EXECUTION = SetDuringExecution()


@dataclass
class AssetDetails:
    id: str | None = None


@dataclass
class AssetAliasDetails:
    id: str | None = None


class AdvanceItem(NamedTuple):
    broker_payload: Any
    outcome: Any


class SharedStreamProducer(ABC):
    @abstractmethod
    def open_stream(self) -> AsyncIterator[tuple[Any, Any]]: ...

    @abstractmethod
    async def advance(self, batch: Sequence[AdvanceItem]) -> None: ...

    def get_advance_lane(self, broker_payload: Any) -> Hashable:
        return None

    async def aclose(self) -> None:
        return None
