"""Making a new database, and bringing an older one up to date."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from downwind.core.spec import DEFAULT_POOL
from downwind.settings import Settings
from downwind.store import tables
from downwind.store.backends import Backend, Sqlite, StoreError

if TYPE_CHECKING:
    from alembic.config import Config

REVISION = "0002"
"""The newest migration. Revisions are numbers of four digits, so they sort."""

_version = Table(  # As Alembic would make it.
    "schema_version",
    MetaData(naming_convention={"pk": "%(table_name)s_pkc"}),
    Column("version_num", String(32), primary_key=True),
)


def prepare(backend: Backend, settings: Settings, *, migrate: bool) -> None:
    with backend.engine.connect() as connection:
        if _revision(backend, connection) == REVISION:
            return
    if isinstance(backend, Sqlite):
        backend.set_up_journal()
    with backend.writing() as connection:
        backend.lock_schema(connection)
        found = _revision(backend, connection)
        if found is None:
            _create(connection, settings)
        elif found != REVISION and not migrate:
            raise StoreError(f"The database at {backend.name} is from an older Downwind. Start Downwind to upgrade it.")
        elif found != REVISION:
            upgrade(connection)


def alembic_config(connection: Connection) -> Config:
    from alembic.config import Config  # Slow to import, and needed only to migrate.

    config = Config(attributes={"connection": connection, "version_table": _version.name})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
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


def _create(connection: Connection, settings: Settings) -> None:
    tables.metadata.create_all(connection, checkfirst=False)
    _version.create(connection)
    connection.execute(insert(_version).values(version_num=REVISION))
    connection.execute(insert(tables.leadership).values(fence=0, has_changes=False))
    default_pool = {"name": DEFAULT_POOL, "slots": settings.default_pool_slots, "description": "Default pool"}
    connection.execute(insert(tables.pools).values(include_deferred=False, **default_pool))
