"""What hooks report that they read and wrote, and the entities that a task may name as inlets and outlets."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from downwind.compat.adapters.providers_manager import ProvidersManager
from downwind.sdk.assets import Asset
from downwind.sdk.config import conf
from downwind.sdk.log import LoggingMixin


@dataclass
class AssetLineageInfo:
    asset: Asset
    count: int
    context: object


@dataclass
class ExtraLineageInfo:
    key: str
    value: Any
    count: int
    context: object


@dataclass
class HookLineage:
    inputs: list[AssetLineageInfo] = field(default_factory=list)
    outputs: list[AssetLineageInfo] = field(default_factory=list)
    extra: list[ExtraLineageInfo] = field(default_factory=list)


class HookLineageCollector(LoggingMixin):
    """Counts a repeated report in place of keeping it twice. `context` is the hook or path that reports."""

    def __init__(self) -> None:
        self._inputs: dict[object, AssetLineageInfo] = {}
        self._outputs: dict[object, AssetLineageInfo] = {}
        self._extra: dict[object, ExtraLineageInfo] = {}

    def create_asset(
        self,
        *,
        scheme: str | None = None,
        asset_kwargs: dict[str, Any] | None = None,
        asset_extra: dict[str, Any] | None = None,
        **identity: Any,
    ) -> Asset | None:
        """From a `uri` or `name`, or else by the provider that knows the scheme."""
        if identity.get("uri") or identity.get("name"):
            return Asset(**{key: value for key, value in identity.items() if value}, extra=asset_extra or {})
        factory = ProvidersManager().asset_factories.get(scheme or "")
        try:
            return factory(**(asset_kwargs or {}), extra=asset_extra) if factory else None
        except Exception as error:  # Lineage never fails a task.
            self.log.debug("No lineage for a %s asset: %r", scheme, error)
            return None

    def add_input_asset(self, context: object, scheme: str | None = None, **description: Any) -> None:
        self._add_asset(self._inputs, context, self.create_asset(scheme=scheme, **description))

    def add_output_asset(self, context: object, scheme: str | None = None, **description: Any) -> None:
        self._add_asset(self._outputs, context, self.create_asset(scheme=scheme, **description))

    def add_extra(self, context: object, key: str, value: Any) -> None:
        if key and value and len(self._extra) < conf.getint("lineage", "max_extras_per_collector", fallback=200):
            identity = (id(context), key, repr(value))
            self._extra.setdefault(identity, ExtraLineageInfo(key, value, 0, context)).count += 1

    @property
    def collected_assets(self) -> HookLineage:
        return HookLineage([*self._inputs.values()], [*self._outputs.values()], [*self._extra.values()])

    @property
    def has_collected(self) -> bool:
        return bool(self._inputs or self._outputs or self._extra)

    @staticmethod
    def _add_asset(seen: dict[object, AssetLineageInfo], context: object, asset: Asset | None) -> None:
        if asset is not None and len(seen) < conf.getint("lineage", "max_assets_per_collector", fallback=100):
            seen.setdefault((id(context), asset.uri, repr(asset.extra)), AssetLineageInfo(asset, 0, context)).count += 1


class NoOpCollector(HookLineageCollector):
    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        pass

    add_input_asset = add_output_asset = add_extra = _ignore


class HookLineageReader(LoggingMixin):
    def __init__(self) -> None:
        self.lineage_collector = get_hook_lineage_collector()

    def retrieve_hook_lineage(self) -> HookLineage:
        return self.lineage_collector.collected_assets


@cache
def get_hook_lineage_collector() -> HookLineageCollector:
    """Collects only if a plugin has a reader for it."""
    from downwind.sdk import plugins

    has_reader = any(getattr(plugin, "hook_lineage_readers", None) for plugin in plugins.load())
    return HookLineageCollector() if has_reader else NoOpCollector()


@dataclass
class File:
    template_fields: ClassVar = ("url",)
    url: str
    type_hint: str | None = None


@dataclass(kw_only=True)
class Tag:
    template_fields: ClassVar = ("tag_name",)
    tag_name: str


@dataclass(kw_only=True)
class User:
    template_fields: ClassVar = ("email", "first_name", "last_name")
    email: str
    first_name: str | None = None
    last_name: str | None = None


@dataclass(kw_only=True)
class Column:
    template_fields: ClassVar = ("name", "data_type", "description", "tags")
    name: str
    data_type: str
    description: str | None = None
    tags: list[Tag] = field(default_factory=list)


@dataclass(kw_only=True)
class Table:
    template_fields: ClassVar = ("cluster", "database", "name", "description", "columns", "owners", "tags", "extra")
    cluster: str
    database: str
    name: str
    description: str | None = None
    type_hint: str | None = None
    columns: list[Column] = field(default_factory=list)
    owners: list[User] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
