"""What Downwind's built-ins and the installed providers declare: hooks, `@task` decorators and default settings."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from downwind.sdk.importing import import_string

# By their public paths, which lead to the official class once its package is installed.
_BUILT_IN_HOOKS = {
    "fs": "downwind.operators.files.FSHook",
    "package_index": "downwind.operators.environments.PackageIndexHook",
    "http": "airflow.providers.http.hooks.http.HttpHook",
    "postgres": "airflow.providers.postgres.hooks.postgres.PostgresHook",
    "smtp": "airflow.providers.smtp.hooks.smtp.SmtpHook",
    "sqlite": "airflow.providers.sqlite.hooks.sqlite.SqliteHook",
}
_BUILT_IN_DECORATORS = {
    "sql": "airflow.providers.common.sql.decorators.sql.sql_task",
    "stub": "downwind.operators.decorators.stub",
} | {
    name: f"downwind.operators.decorators.{name}_task"
    for name in (
        *("bash", "python", "sensor", "short_circuit", "virtualenv", "external_python"),
        *("branch", "branch_virtualenv", "branch_external_python"),
    )
}
_ALWAYS_BUILT_IN = "apache-airflow-providers-standard"


@dataclass(frozen=True)
class Provider:
    package: str
    version: str
    data: dict[str, Any]


@cache
def installed() -> dict[str, Provider]:
    """By package name. One that cannot describe itself is left out, with a warning, and harms no other."""
    from importlib.metadata import entry_points

    found: dict[str, Provider] = {}
    for entry in entry_points(group="apache_airflow_provider"):
        assert entry.dist is not None
        package = entry.dist.name.lower().replace("_", "-")
        if package in found or package == _ALWAYS_BUILT_IN:
            continue
        try:
            found[package] = Provider(package, entry.dist.version, entry.load()())
        except Exception as error:
            logging.getLogger(__name__).warning("The provider %s is left out, as it does not load: %r", package, error)
    return dict(sorted(found.items()))


def declared(kind: str) -> Iterator[tuple[Provider, Any]]:
    """Each entry of a list that providers publish, such as `connection-types` or `filesystems`."""
    return ((provider, entry) for provider in installed().values() for entry in provider.data.get(kind) or ())


def hook_paths() -> dict[str, str]:
    """The import path of the hook for each type of connection."""
    entries = (entry for _, entry in declared("connection-types"))
    return {entry["connection-type"]: entry["hook-class-name"] for entry in entries} | _BUILT_IN_HOOKS


def hook_class(conn_type: str) -> type[Any] | None:
    path = _BUILT_IN_HOOKS.get(conn_type) or hook_paths().get(conn_type)  # A built-in one spares the search.
    return import_string(path) if path else None


def decorator_paths() -> dict[str, str]:
    return {entry["name"]: entry["class-name"] for _, entry in declared("task-decorators")} | _BUILT_IN_DECORATORS


def task_decorator(name: str) -> Callable[..., Any] | None:
    """What `@task.NAME` stands for."""
    path = _BUILT_IN_DECORATORS.get(name) or decorator_paths().get(name)
    return import_string(path) if path else None


def config_default(section: str, key: str) -> str | None:
    return config_defaults().get(section, {}).get(key)


@cache
def config_defaults() -> dict[str, dict[str, str]]:
    defaults: dict[str, dict[str, str]] = {}
    for provider in installed().values():
        for section, description in (provider.data.get("config") or {}).items():
            for key, option in description["options"].items():
                if option.get("default") is not None:
                    defaults.setdefault(section, {})[key] = str(option["default"])
    return defaults
