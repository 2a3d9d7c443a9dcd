"""The context's views of asset events: those that a task sends, those of its inlets, and those that started its run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self, TypeVar

from downwind.core import assets as core
from downwind.core import wire
from downwind.core.asks import FindAssetEvents, GetAsset, GetTriggeringEvents
from downwind.core.errors import Invalid
from downwind.core.partitions.keys import check_key
from downwind.core.records import RunRecord
from downwind.core.states import RunType
from downwind.sdk import channel, timezone
from downwind.sdk.assets import Asset, AssetAlias
from downwind.sdk.dag_run import DagRun
from downwind.sdk.exceptions import AirflowNotFoundException
from downwind.sdk.log import task_log
from downwind.sdk.task_instance import TaskInstance

T = TypeVar("T")
_Identity = tuple[str, str | None]
"""An asset's name and URI, or an alias's name and None."""


def _links(things: Iterable[Any]) -> list[core.AssetLink]:
    """Inlets and outlets may also hold lineage objects, which are not ours."""
    return [thing.to_spec() for thing in things if hasattr(thing, "to_spec")]


def _identity(link: core.AssetSpec | core.AliasSpec) -> _Identity:
    return link.name, link.uri if isinstance(link, core.AssetSpec) else None


def _public(link: core.AssetSpec | core.AliasSpec) -> Any:
    return Asset.from_spec(link) if isinstance(link, core.AssetSpec) else AssetAlias(link.name)


def _link(key: Any, known: Iterable[core.AssetLink]) -> core.AssetLink:
    """In generation 2 a key may be text: an alias's name, or a URI."""
    if isinstance(key, str):
        alias = next((link for link in known if isinstance(link, core.AliasSpec) and link.name == key), None)
        return alias or _link(Asset(key), ())
    if isinstance(key, core.AssetLink):
        return key
    if not hasattr(key, "to_spec"):
        raise TypeError(f"Look events up by an Asset or an AssetAlias, not by {type(key).__name__}.")
    link: core.AssetLink = key.to_spec()
    return link


def _whole(key: Any, known: Sequence[core.AssetLink]) -> core.AssetSpec | core.AliasSpec:
    link = _link(key, known)
    if not isinstance(link, core.AssetRef):
        return link
    for asset in known:
        if isinstance(asset, core.AssetSpec) and link.name in (None, asset.name) and link.uri in (None, asset.uri):
            return asset
    if found := channel.ask(GetAsset(link)):
        return found
    raise AirflowNotFoundException(f"No DAG declares the asset {link.name or link.uri!r}.")


class _ByAsset(Mapping[Any, T]):
    def for_asset(self, *, name: str | None = None, uri: str | None = None) -> T:
        if not (name or uri):
            raise ValueError("Give the asset's `name`, its `uri`, or both.")
        return self[Asset(name=name, uri=uri) if name and uri else core.AssetRef(name, uri)]

    def for_asset_alias(self, *, name: str) -> T:
        return self[core.AliasSpec(name)]


# Events that a task sends.


class OutletEventAccessor:
    def __init__(self, key: core.AssetSpec | core.AliasSpec) -> None:
        self.key = key
        self.extra: dict[str, Any] = {}
        self.asset_alias_events: list[tuple[core.AssetSpec, dict[str, Any]]] = []
        self.partition_keys: set[str] = set()

    def add_partitions(self, keys: str | Iterable[str]) -> None:
        """Send an event for each of these, in place of one for the run's own partition."""
        if isinstance(self.key, core.AliasSpec):
            raise TypeError("add_partitions() is for an asset, and not for an alias.")
        self.partition_keys.update(_checked([keys] if isinstance(keys, str) else keys))

    def add(self, asset: Any = None, extra: dict[str, Any] | None = None, *, dataset: Any = None) -> None:
        """Send an event for this asset, through the alias that this belongs to."""
        target = _whole(asset or dataset, ())
        if isinstance(self.key, core.AliasSpec) and isinstance(target, core.AssetSpec):
            self.asset_alias_events.append((target, extra or {}))


class OutletEventAccessors(_ByAsset[OutletEventAccessor]):
    def __init__(self, outlets: Iterable[Any] = ()) -> None:
        self._outlets = outlets
        self._touched: dict[_Identity, OutletEventAccessor] = {}

    def __getitem__(self, key: Any) -> OutletEventAccessor:
        link = _whole(key, _links(self._outlets))
        return self._touched.setdefault(_identity(link), OutletEventAccessor(link))

    def __iter__(self) -> Iterator[Any]:
        return (_public(accessor.key) for accessor in self._touched.values())

    def __len__(self) -> int:
        return len(self._touched)

    def record(self, metadata: Any) -> None:
        self[metadata.asset].extra.update(metadata.extra or {})
        if metadata.alias:
            self[metadata.alias].add(metadata.asset, metadata.extra)

    def updates(self, outlets: Iterable[Any]) -> tuple[core.AssetUpdate, ...]:
        """One for each outlet that is an asset, and one for each distinct event sent through those that are aliases."""
        links = _links(outlets)
        direct = [one for link in links if not isinstance(link, core.AliasSpec) for one in self._direct(link)]
        return (*direct, *self._through({link.name for link in links if isinstance(link, core.AliasSpec)}))

    def sent_through(self, outlets: Iterable[Any]) -> list[Asset]:
        """The assets that the task added to the aliases among these."""
        aliases = (self[link] for link in _links(outlets) if isinstance(link, core.AliasSpec))
        return [Asset.from_spec(asset) for alias in aliases for asset, _ in alias.asset_alias_events]

    def _direct(self, link: core.AssetSpec | core.AssetRef) -> list[core.AssetUpdate]:
        for (name, uri), accessor in self._touched.items():
            if uri is not None and link.name in (None, name) and link.uri in (None, uri):
                extra, keys = _as_json(accessor.extra), _checked(accessor.partition_keys)
                return [core.AssetUpdate(link, extra, partition_key=key) for key in sorted(keys) or (None,)]
        return [core.AssetUpdate(link)]

    def _through(self, aliases: set[str]) -> Iterable[core.AssetUpdate]:
        merged: dict[tuple[_Identity, bytes], core.AssetUpdate] = {}
        for accessor in self._touched.values():
            alias = accessor.key.name
            if accessor.asset_alias_events and alias not in aliases:
                task_log.warning("The alias %r is not in the task's outlets, so its events were not sent.", alias)
                continue
            for asset, given in accessor.asset_alias_events:
                extra = _as_json(given)
                key = (_identity(asset), wire.encode(sorted(extra.items())))
                earlier = merged[key].aliases if key in merged else ()
                merged[key] = core.AssetUpdate(asset, extra, tuple(dict.fromkeys((*earlier, alias))))
        return merged.values()


def _checked(keys: Iterable[str]) -> list[str]:
    given = list(keys)
    try:
        for key in given:
            check_key(key)
    except Invalid as error:
        raise ValueError(str(error)) from None
    return given


def _as_json(extra: Any) -> dict[str, Any]:
    """Checked here, where it can still fail the task that is at fault."""
    try:
        plain: dict[str, Any] = wire.decode(wire.encode(extra), dict[str, Any])
    except Exception as error:
        raise TypeError(f"The extra of an asset event must be a dict of JSON values: {error}") from None
    return plain


# Events that have happened.


class AssetEvent:
    def __init__(self, record: core.AssetEvent) -> None:
        self.id = record.id
        self.asset_id = self.dataset_id = record.asset_id
        self.asset = self.dataset = Asset.from_spec(record.asset)
        self.uri = record.asset.uri
        self.extra = record.extra
        self.timestamp = record.timestamp
        self.source_aliases = [AssetAlias(name) for name in record.aliases]
        self.source_dag_id = record.source_dag_id
        self.source_run_id = record.source_run_id
        self.source_task_id = record.source_task_id
        self.source_map_index = record.source_map_index
        self.partition_key = record.partition_key

    def __repr__(self) -> str:
        return f"AssetEvent(uri={self.uri!r}, extra={self.extra!r}, timestamp={self.timestamp.isoformat()!r})"

    @cached_property
    def source_dag_run(self) -> DagRun | None:
        runs = DagRun.find(self.source_dag_id, self.source_run_id) if self.source_dag_id and self.source_run_id else []
        return next(iter(runs), None)

    @cached_property
    def source_task_instance(self) -> TaskInstance | None:
        run, task_id = self.source_dag_run, self.source_task_id
        return run.get_task_instance(task_id, map_index=self.source_map_index) if run and task_id else None


class InletEventsAccessor(Sequence[AssetEvent]):
    """Oldest first. They are fetched when first read, so the filters can be chained before that."""

    def __init__(self, link: core.AssetLink) -> None:
        self._question = FindAssetEvents(link)

    def _where(self, field: str, value: Any) -> Self:
        setattr(self._question, field, value)
        vars(self).pop("_events", None)
        return self

    def after(self, after: str | datetime) -> Self:
        return self._where("after", _moment(after))

    def before(self, before: str | datetime) -> Self:
        return self._where("before", _moment(before))

    def ascending(self, ascending: bool = True) -> Self:
        return self._where("ascending", ascending)

    def limit(self, limit: int) -> Self:
        return self._where("limit", limit)

    @cached_property
    def _events(self) -> list[AssetEvent]:
        return [AssetEvent(record) for record in channel.ask(self._question)]

    def __len__(self) -> int:
        return len(self._events)

    def __getitem__(self, index: Any) -> Any:
        return self._events[index]


def _moment(given: str | datetime) -> datetime:
    return timezone.convert_to_utc(timezone.parse(given) if isinstance(given, str) else given)


class InletEventsAccessors(_ByAsset[InletEventsAccessor]):
    def __init__(self, inlets: Sequence[Any]) -> None:
        self._inlets = inlets

    def __getitem__(self, key: Any) -> InletEventsAccessor:
        known = _links(self._inlets)
        link = _whole(self._inlets[key] if isinstance(key, int) else key, known)
        name, uri = _identity(link)
        if not any(each.name in (None, name) and getattr(each, "uri", None) in (None, uri) for each in known):
            raise KeyError(f"{name!r} is not among the task's inlets.")
        return InletEventsAccessor(link)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._inlets)

    def __len__(self) -> int:
        return len(self._inlets)


def consumed_by(run: RunRecord) -> list[AssetEvent]:
    if run.run_type is not RunType.ASSET_TRIGGERED:
        return []
    return [AssetEvent(record) for record in channel.ask(GetTriggeringEvents(run.dag_id, run.run_id))]


class TriggeringAssetEventsAccessor(_ByAsset[list[AssetEvent]]):
    """An asset that had no part in starting the run has no events."""

    def __init__(self, run: DagRun) -> None:
        self._run = run

    @cached_property
    def _groups(self) -> dict[_Identity, tuple[Any, list[AssetEvent]]]:
        groups: dict[_Identity, tuple[Any, list[AssetEvent]]] = {}
        for event in self._run.consumed_asset_events:
            for source in (event.asset, *event.source_aliases):
                groups.setdefault(_identity(source.to_spec()), (source, []))[1].append(event)
        return groups

    def __getitem__(self, key: Any) -> list[AssetEvent]:
        known = _links(self)
        link = _link(key, known)
        for (name, uri), (_, events) in self._groups.items():
            same_kind = (uri is None) == isinstance(link, core.AliasSpec)
            if same_kind and link.name in (None, name) and getattr(link, "uri", None) in (None, uri):
                return events
        return []

    def __contains__(self, key: object) -> bool:
        return bool(self[key])

    def __iter__(self) -> Iterator[Any]:
        return (source for source, _ in self._groups.values())

    def __len__(self) -> int:
        return len(self._groups)

    def __repr__(self) -> str:
        return f"TriggeringAssetEventsAccessor({dict(self._groups)})"

    def by_uri(self) -> dict[str, list[AssetEvent]]:
        """As generation 2 has them."""
        events = defaultdict(list)
        for event in self._run.consumed_asset_events:
            events[event.uri].append(event)
        return events
