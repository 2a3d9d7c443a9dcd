"""Making a new database, and bringing an older one up to date."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from downwind.core.spec import DEFAULT_POOL
from downwind.settings import Settings
from downwind.store import tables
from downwind.store.backends import Backend, Sqlite, StoreError

if TYPE_CHECKING:
    from alembic.config import Config

log = logging.getLogger(__name__)

REVISION = "0002"
"""The newest migration. Revisions are numbers of four digits, so they sort."""

MIGRATIONS = Path(__file__).with_name("migrations")

_version = Table(  # As Alembic would make it.
    "schema_version",
    MetaData(naming_convention={"pk": "%(table_name)s_pkc"}),
    Column("version_num", String(32), primary_key=True),
)


def prepare(backend: Backend, settings: Settings, *, migrate: bool) -> None:
    if revision_of(backend) == REVISION:
        return
    if isinstance(backend, Sqlite):
        backend.set_up_journal()
    with backend.altering() as connection:
        found = _revision(backend, connection)  # Another process may have been first.
        if found is None:
            _create(connection, settings)
        elif found != REVISION and not migrate:
            caution = " That cannot be undone, so first back it up with the older release, or with pg_dump."
            raise StoreError(
                f"The database at {backend.name} is from an older Downwind. Upgrade it with `downwind db migrate`, "
                f"or by starting Downwind.{'' if isinstance(backend, Sqlite) else caution}"
            )
        elif found != REVISION:
            connection.execute(select(tables.leadership.c.fence).with_for_update())  # Wait for the write under way.
            if isinstance(backend, Sqlite):
                _keep_copy(backend, found)
            upgrade(connection)


def revision_of(backend: Backend) -> str | None:
    """None if it has no tables."""
    with backend.engine.connect() as connection:
        return _revision(backend, connection)


def alembic_config(connection: Connection) -> Config:
    from alembic.config import Config  # Slow to import, and needed only to migrate.

    config = Config(attributes={"connection": connection, "version_table": _version.name})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    from alembic import command

    command.upgrade(alembic_config(connection), REVISION)


def _revision(backend: Backend, connection: Connection) -> str | None:
    if not inspect(connection).has_table(_version.name, schema=backend.schema):
        return None
    found: str = connection.execute(select(_version.c.version_num)).scalar_one()
    if found > REVISION:
        raise StoreError(f"The database at {backend.name} was written by a newer Downwind. Upgrade Downwind to use it.")
    return found


def _keep_copy(backend: Sqlite, revision: str) -> None:
    """The release that wrote the database can use this copy as it is."""
    assert backend.path
    path = backend.path.with_stem(f"{backend.path.stem}-format-{revision}")
    try:
        backend.copy_to(path)
    except (OSError, backend.engine.dialect.loaded_dbapi.Error) as error:
        raise StoreError(f"The database was not upgraded, as it could not be copied to {path} first: {error}") from None
    log.warning(
        "Upgrading the database from format %s to %s. A copy of it as it was is in %s.", revision, REVISION, path
    )


def _create(connection: Connection, settings: Settings) -> None:
    tables.metadata.create_all(connection, checkfirst=False)
    _version.create(connection)
    connection.execute(insert(_version).values(version_num=REVISION))
    connection.execute(insert(tables.leadership).values(fence=0, has_changes=False))
    default_pool = {"name": DEFAULT_POOL, "slots": settings.default_pool_slots, "description": "Default pool"}
    connection.execute(insert(tables.pools).values(include_deferred=False, **default_pool))
