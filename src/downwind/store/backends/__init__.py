"""How SQLite and PostgreSQL are each opened, locked and listened to, and which of them an address names."""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from downwind.settings import Settings
from downwind.store.backends.base import Backend, Listener, StoreError
from downwind.store.backends.postgres import SCHEMA, Postgres
from downwind.store.backends.sqlite import Sqlite

__all__ = [
    "SCHEMA",
    "Backend",
    "Listener",
    "Postgres",
    "Sqlite",
    "StoreError",
    "for_settings",
    "for_url",
    "may_exist",
    "parse_url",
]

_FILE = "downwind.db"


def may_exist(settings: Settings) -> bool:
    """False for a home in which Downwind has never kept anything."""
    return settings.database_url is not None or (settings.state_folder / _FILE).exists()


def for_settings(settings: Settings) -> Backend:
    if settings.database_url is None:
        return Sqlite(settings.state_folder / _FILE)
    return for_url(settings.database_url, settings.home, "DOWNWIND_DATABASE_URL")


def for_url(text: str, folder: Path, origin: str) -> Backend:
    """A relative path is under `folder`."""
    remedy = f"{origin} must look like postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:////PATH"
    url = parse_url(text, remedy)
    if url.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(url)
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Sqlite(folder / str(url.database))
    raise StoreError(f"{remedy}, not {url.set(query={}).render_as_string(hide_password=True)}.")


def parse_url(text: str, remedy: str) -> URL:
    """A bare `@` ends a password early, and errors would then show the rest of it as the host."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise StoreError(f"{remedy}.") from None
    if url.password is not None and "@" in f"{url.host}{url.database}":
        raise StoreError(f"{remedy}, with %40 for each @ in the password.")
    return url
