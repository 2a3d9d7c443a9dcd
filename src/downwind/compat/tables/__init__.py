"""Which object each `airflow.*` name stands for. Rows are text, so nothing is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from downwind.compat.tables import airflow2, airflow3, borrowed, dropped, homes, moved, moved_google, providers

PROVIDERS = "airflow.providers"
# Rows that apply while a database's hook is still ours and common.sql is already the official package.
ON_OFFICIAL_SQL = {
    f"{PROVIDERS}.postgres.hooks.postgres": {"PostgresHook": "downwind.compat.adapters.sql_hooks:PostgresHook"},
    f"{PROVIDERS}.sqlite.hooks.sqlite": {"SqliteHook": "downwind.compat.adapters.sql_hooks:SqliteHook"},
}
OLD_ARGUMENTS = {f"{PROVIDERS}.{module}": row for module, row in dropped.ARGUMENTS.items()}

_OURS = {
    **airflow3.MODULES,
    **airflow2.MODULES,
    **{f"{PROVIDERS}.{module}": names for module, names in providers.STANDARD.items()},
}
_BUILT_IN = {f"{PROVIDERS}.{module}": names for module, names in providers.BUILT_IN.items()}
_MOVED = {
    **{f"airflow.{module}": names for module, names in (moved.MOVED | moved_google.MOVED).items()},
    **{f"{PROVIDERS}.{module}": names for module, names in dropped.DROPPED.items()},
}


def rows(module: str, *, built_in: bool = True) -> dict[str, str]:
    """The names of a module, each with its `module:attribute`, or `module:` for a whole module.

    Without `built_in`, leaves out what an official provider has once it is installed.
    """
    sources = (borrowed.MODULES, _OURS, _BUILT_IN if built_in else {})
    words = (word for source in sources for word in source.get(module, "").split())
    return dict((*_moved_rows(_MOVED.get(module, "")), *map(_row, words)))


@cache
def modules() -> frozenset[str]:
    """Every module with rows, and the packages above it."""
    found: set[str] = set()
    for module in (*_OURS, *_BUILT_IN, *_MOVED):
        while module and module not in found:
            found.add(module)
            module = module.rpartition(".")[0]
    return frozenset(found)


@cache
def _homes() -> dict[str, str]:
    return {name: f"downwind.{module}" for module, names in homes.HOMES.items() for name in names.split()}


def _row(word: str) -> tuple[str, str]:
    name, _, original = word.partition("=")
    original = original or name
    return name, original if ":" in original else f"{_homes()[original]}:{original}"


def _moved_rows(text: str) -> Iterator[tuple[str, str]]:
    module = ""
    for word in text.split():
        name, _, original = word.partition("=")
        if "." in name:
            module = f"{PROVIDERS}.{name}"
        else:
            yield name, original if ":" in original else f"{module}:{original or name}"
