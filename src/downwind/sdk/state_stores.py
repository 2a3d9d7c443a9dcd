"""The context's `task_state_store` and `asset_state_store`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from downwind.core.asks import DeleteState, FindAssetEvents, GetState, SetState
from downwind.core.assets import AssetRef as Ref
from downwind.core.state_stores import TaskScope, Writer, default_expiry
from downwind.sdk import channel
from downwind.sdk.assets import Asset, AssetAlias, AssetRef
from downwind.sdk.config import settings
from downwind.sdk.log import task_log

NEVER_EXPIRE = timedelta.max


def _encoded(key: str, value: Any) -> str:
    if value is None:
        raise ValueError(f"Cannot set value as None. To remove {key!r}, call delete().")
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"A state store holds JSON values, and that of {key!r} is not one: {error}") from None
    if 0 < (limit := settings().state_value_bytes) < len(text):
        task_log.warning("%r has %d bytes, over [state_store] max_value_storage_bytes (%d).", key, len(text), limit)
    return text


class _Store:
    """Each call returns once its change is durable."""

    _writer: Writer | None = None

    @property
    def _owner(self) -> TaskScope | Ref:
        raise NotImplementedError

    def get(self, key: str, default: Any = None) -> Any:
        text = channel.ask(GetState(self._owner, key))
        return default if text is None else json.loads(text)

    async def aget(self, key: str, default: Any = None) -> Any:
        text = await channel.current().ask_async(GetState(self._owner, key))
        return default if text is None else json.loads(text)

    def delete(self, key: str) -> None:
        channel.ask(DeleteState(self._owner, key))

    async def adelete(self, key: str) -> None:
        await channel.current().ask_async(DeleteState(self._owner, key))

    def clear(self) -> None:
        channel.ask(DeleteState(self._owner, None))

    async def aclear(self) -> None:
        await channel.current().ask_async(DeleteState(self._owner, None))


class TaskStateStoreAccessor(_Store):
    def __init__(self, scope: TaskScope) -> None:
        self._scope = scope

    def __repr__(self) -> str:
        return f"<TaskStateStoreAccessor of {self._scope.task_id}>"

    @property
    def _owner(self) -> TaskScope:
        return self._scope

    def set(self, key: str, value: Any, *, retention: timedelta | None = None) -> None:
        channel.ask(self._setting(key, value, retention))

    async def aset(self, key: str, value: Any, *, retention: timedelta | None = None) -> None:
        await channel.current().ask_async(self._setting(key, value, retention))

    def _setting(self, key: str, value: Any, retention: timedelta | None) -> SetState:
        now = datetime.now(UTC)
        if retention is None:
            expiry = default_expiry(settings().state_retention_days, now)
        else:
            expiry = None if retention == NEVER_EXPIRE else now + retention
        return SetState(self._scope, key, _encoded(key, value), expiry)


class _AssetStore(_Store):
    def set(self, key: str, value: Any) -> None:
        channel.ask(SetState(self._owner, key, _encoded(key, value), writer=self._writer))

    async def aset(self, key: str, value: Any) -> None:
        await channel.current().ask_async(SetState(self._owner, key, _encoded(key, value), writer=self._writer))


class AssetStateStoreAccessor(_AssetStore):
    def __init__(self, *, name: str | None = None, uri: str | None = None, writer: Writer | None = None) -> None:
        if not (name or uri):
            raise ValueError("Give the asset's `name` or its `uri`.")
        self._asset, self._writer = Ref(name, uri), writer

    def __repr__(self) -> str:
        return f"<AssetStateStoreAccessor of {self._asset.name or self._asset.uri}>"

    @property
    def _owner(self) -> Ref:
        return self._asset


class AssetStateStoreAccessors(_AssetStore):
    """Index it by an asset. Where there is only one, it stands for that one's store."""

    def __init__(self, inlets: Sequence[Any], outlets: Sequence[Any] = (), writer: Writer | None = None) -> None:
        self._inlets, self._outlets, self._writer = inlets, outlets, writer

    def __repr__(self) -> str:
        return "<AssetStateStoreAccessors>"

    def __getitem__(self, asset: Any) -> AssetStateStoreAccessor:
        if not isinstance(asset, Asset | AssetRef):
            raise TypeError(f"Look a state store up by an Asset or an Asset.ref(), not by {type(asset).__name__}.")
        wanted: Any = asset.to_spec()
        for known in self._assets.values():
            if (known.name == wanted.name) if wanted.name else (known.uri == wanted.uri):
                return AssetStateStoreAccessor(name=known.name, uri=known.uri, writer=self._writer)
        raise KeyError(f"{asset!r} is not in this task's inlets or outlets")

    @property
    def _owner(self) -> Ref:
        if len(self._assets) != 1:
            raise ValueError(
                f"The task has {len(self._assets)} assets. Choose one: context['asset_state_store'][MY_ASSET]."
            )
        return next(iter(self._assets.values()))

    @cached_property
    def _assets(self) -> dict[str | None, Ref]:
        return {link.name or link.uri: Ref(link.name, link.uri) for link in self._links()}

    def _links(self) -> Iterator[Any]:
        for thing in (*self._inlets, *self._outlets):
            if isinstance(thing, Asset | AssetRef):
                yield thing.to_spec()
        for alias in self._inlets:
            if isinstance(alias, AssetAlias):
                yield from (event.asset for event in channel.ask(FindAssetEvents(alias.to_spec())))


def context_keys(ti: Any, task: Any) -> dict[str, _Store]:
    scope = (ti.dag_id, ti.run_id, ti.task_id, ti.map_index)
    keys: dict[str, _Store] = {"task_state_store": TaskStateStoreAccessor(TaskScope(*scope))}
    if any(isinstance(thing, Asset | AssetRef | AssetAlias) for thing in (*task.inlets, *task.outlets)):
        keys["asset_state_store"] = AssetStateStoreAccessors(task.inlets, task.outlets, Writer("task", *scope))
    return keys
