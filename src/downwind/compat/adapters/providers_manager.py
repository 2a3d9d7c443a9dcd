"""Airflow's `ProvidersManager`, through which providers learn about themselves and each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from downwind.sdk import providers
from downwind.sdk.importing import import_string


class HookInfo(NamedTuple):
    hook_class_name: str
    connection_id_attribute_name: str
    package_name: str
    hook_name: str
    connection_type: str
    connection_testable: bool


class DialectInfo(NamedTuple):
    name: str
    dialect_class_name: str
    provider_name: str


class _Hooks(Mapping[str, HookInfo]):
    """Imports a hook only when its type of connection is looked up."""

    def __getitem__(self, conn_type: str) -> HookInfo:
        path = providers.hook_paths()[conn_type]
        hook = import_string(path)
        owners = (each for each, entry in providers.declared("connection-types") if entry["hook-class-name"] == path)
        return HookInfo(
            hook_class_name=path,
            connection_id_attribute_name=hook.conn_name_attr,
            package_name=next((owner.package for owner in owners), "downwind"),
            hook_name=getattr(hook, "hook_name", conn_type),
            connection_type=conn_type,
            connection_testable=hasattr(hook, "test_connection"),
        )

    def __contains__(self, conn_type: object) -> bool:
        return conn_type in providers.hook_paths()

    def __iter__(self) -> Iterator[str]:
        return iter(providers.hook_paths())

    def __len__(self) -> int:
        return len(providers.hook_paths())


def _listing(kind: str) -> property:
    return property(lambda self: sorted(entry for _, entry in providers.declared(kind)))


class ProvidersManager:
    extra_links_class_names = _listing("extra-links")
    filesystem_module_names = _listing("filesystems")
    notification = _listing("notifications")
    queue_class_names = _listing("queues")
    secrets_backend_class_names = _listing("secrets-backends")

    @property
    def providers(self) -> dict[str, providers.Provider]:
        return providers.installed()

    @property
    def hooks(self) -> Mapping[str, HookInfo]:
        return _Hooks()

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        return {
            entry["dialect-type"]: DialectInfo(entry["dialect-type"], entry["dialect-class-name"], provider.package)
            for provider, entry in providers.declared("dialects")
        }

    @property
    def taskflow_decorators(self) -> dict[str, Callable[..., Any]]:
        return {name: _on_call(path) for name, path in providers.decorator_paths().items()}

    @property
    def asset_factories(self) -> dict[str, Callable[..., Any]]:
        entries = (entry for _, entry in providers.declared("asset-uris") if entry.get("factory"))
        return {scheme: _on_call(entry["factory"]) for entry in entries for scheme in entry["schemes"]}

    def _ready_on_use(self) -> None:
        pass

    initialize_providers_configuration = initialize_providers_hooks = _ready_on_use
    initialize_providers_list = initialize_providers_queues = _ready_on_use


def _on_call(path: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: import_string(path)(*args, **kwargs)
