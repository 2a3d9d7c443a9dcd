"""The fsspec filesystem behind each protocol and Connection: a provider's where one serves it, else fsspec's own."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import fsspec

from downwind.sdk import providers
from downwind.sdk.exceptions import AirflowOptionalProviderFeatureException
from downwind.sdk.log import task_log

_LOCAL = ("", "file", "local")
_PROVIDERS = {
    **dict.fromkeys(("s3", "s3a", "s3n"), "'amazon[s3fs]'"),
    **dict.fromkeys(("gs", "gcs"), "google"),
    **dict.fromkeys(("abfs", "abfss", "adl"), "microsoft.azure"),
}


@cache
def _provided(scheme: str) -> Callable[..., Any] | None:
    """Some of these modules take a second to import, and some need a package that was not installed."""
    for _, name in providers.declared("filesystems"):
        try:
            module = import_module(name)
        except (ImportError, AirflowOptionalProviderFeatureException) as error:
            task_log.warning("The filesystems of %s are left out, as it does not load: %r", name, error)
            continue
        if scheme in module.schemes:
            build: Callable[..., Any] = module.get_fs
            return build
    return None


def has_fs(scheme: str) -> bool:
    return scheme in _LOCAL or scheme in fsspec.available_protocols() or _provided(scheme) is not None


def get_fs(scheme: str, conn_id: str | None = None, storage_options: dict[str, Any] | None = None) -> Any:
    options = storage_options or {}
    if scheme in _LOCAL:
        return fsspec.filesystem("file", **options)
    if build := _provided(scheme):
        return build(conn_id, options) if options or len(inspect.signature(build).parameters) > 1 else build(conn_id)
    if conn_id:
        raise ValueError(
            f"No installed provider can open {scheme}:// with the Connection {conn_id!r}. "
            f"Install one with `downwind providers add {_PROVIDERS.get(scheme, 'NAME')}`."
        )
    return fsspec.filesystem(scheme, **options)


class ObjectStore:
    def __init__(
        self, protocol: str, conn_id: str | None, fs: Any = None, storage_options: dict[str, Any] | None = None
    ) -> None:
        self.protocol = protocol
        self.conn_id = conn_id
        self.storage_options = storage_options
        self._fs = fs

    @property
    def fs(self) -> Any:
        """Made on first use, so that naming a path in a DAG file reads no Connection."""
        if self._fs is None:
            self._fs = get_fs(self.protocol, self.conn_id, self.storage_options)
        return self._fs


_attached: dict[str, ObjectStore] = {}


def attach(
    protocol: str | None = None,
    conn_id: str | None = None,
    alias: str | None = None,
    fs: Any = None,
    storage_options: dict[str, Any] | None = None,
) -> ObjectStore:
    """The store for this protocol and Connection. Given `fs`, paths use that filesystem from now on."""
    name = alias or f"{protocol}-{conn_id}-{storage_options or ''}"
    if fs is not None or name not in _attached:
        if not protocol:
            raise ValueError(f"No store is attached as {alias!r}. Give its protocol too.")
        _attached[name] = ObjectStore(protocol, conn_id, fs, storage_options)
    return _attached[name]
