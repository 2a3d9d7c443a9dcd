"""Small values that providers import as they load."""

from __future__ import annotations

from dataclasses import dataclass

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
