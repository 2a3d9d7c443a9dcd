"""Assets, and the conditions on them that start a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct


class TriggerSpec(Struct, frozen=True):
    """How to rebuild a trigger: its class, and its keyword arguments encoded as an XCom is."""

    classpath: str
    kwargs: str


class AssetSpec(Struct, frozen=True, tag=True, omit_defaults=True):
    name: str
    uri: str
    group: str = "asset"
    extra: dict[str, Any] = {}
    watchers: tuple[TriggerSpec, ...] = ()


class AssetRef(Struct, frozen=True, tag=True, omit_defaults=True):
    """An asset that is declared elsewhere, by its name or its URI."""

    name: str | None = None
    uri: str | None = None


class AliasSpec(Struct, frozen=True, tag=True):
    name: str
    group: str = "asset"


class AllOf(Struct, frozen=True, tag=True):
    parts: tuple[Condition, ...]


class AnyOf(Struct, frozen=True, tag=True):
    parts: tuple[Condition, ...]


AssetLink = AssetSpec | AssetRef | AliasSpec
Condition = AssetSpec | AssetRef | AliasSpec | AllOf | AnyOf


class AssetUpdate(Struct, frozen=True, omit_defaults=True):
    """A task's word that it changed an asset."""

    asset: AssetSpec | AssetRef
    extra: dict[str, Any] = {}
    aliases: tuple[str, ...] = ()
    partition_key: str | None = None
    """Without one, the event has that of the task's run."""


class AssetEvent(Struct, kw_only=True):
    id: int
    asset_id: int
    asset: AssetSpec
    extra: dict[str, Any]
    timestamp: datetime
    aliases: tuple[str, ...] = ()
    source_dag_id: str | None = None
    source_run_id: str | None = None
    source_task_id: str | None = None
    source_map_index: int = -1
    partition_key: str | None = None
    partition_date: datetime | None = None


def links(condition: Condition) -> Iterator[AssetLink]:
    if isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from links(part)
    else:
        yield condition


def link_name(link: AssetLink) -> str:
    """A reference may have only a URI."""
    return link.name or getattr(link, "uri", None) or ""


def concerns(link: AssetLink, event: AssetEvent) -> bool:
    if isinstance(link, AliasSpec):
        return link.name in event.aliases
    return link.name in (None, event.asset.name) and link.uri in (None, event.asset.uri)


def awaited(condition: Condition, events: Sequence[AssetEvent]) -> list[AssetLink]:
    """What these events leave the condition still waiting for. It is met when that is nothing."""
    if not isinstance(condition, AllOf | AnyOf):
        return [] if any(concerns(condition, event) for event in events) else [condition]
    lacking = [awaited(part, events) for part in condition.parts]
    if isinstance(condition, AnyOf) and not all(lacking):
        return []
    return [link for part in lacking for link in part]
