import pytest
from sqlalchemy import inspect

from downwind.settings import Settings
from downwind.store import backends, schema
from downwind.store.backends import StoreError
from downwind.store.database import Database


def settings_for(home, url):
    return Settings({"DOWNWIND_HOME": str(home), "DOWNWIND_DATABASE_URL": url or ""})


def spelt(part):
    """The condition of a partial index comes as an object, whose repr is only its address."""
    return repr(part | {"dialect_options": {key: str(value) for key, value in part.get("dialect_options", {}).items()}})


def shape(backend):
    def parts(table):
        for kind in ("columns", "indexes", "foreign_keys", "unique_constraints", "check_constraints"):
            yield from getattr(found, f"get_{kind}")(table, schema=backend.schema)
        yield found.get_pk_constraint(table, schema=backend.schema)

    with backend.engine.connect() as connection:
        found = inspect(connection)
        tables = {table: sorted(map(spelt, parts(table))) for table in found.get_table_names(schema=backend.schema)}
    backend.engine.dispose()
    return tables


def test_the_migrations_build_the_schema_that_a_new_database_gets(tmp_path, database_url, request):
    fresh = Database(settings_for(tmp_path / "fresh", database_url))
    other_url = database_url and request.getfixturevalue("postgres").new_database()
    migrated = backends.for_settings(settings_for(tmp_path / "migrated", other_url))
    with migrated.writing() as connection:
        migrated.lock_schema(connection)
        schema.upgrade(connection)
    assert shape(migrated) == shape(fresh.backend)
    assert len(shape(migrated)) > 10


def test_a_database_from_a_newer_release_is_refused(tmp_path, database_url):
    database = Database(settings_for(tmp_path, database_url))
    with database.backend.writing() as connection:
        database.backend.lock_schema(connection)
        connection.exec_driver_sql("UPDATE schema_version SET version_num = '9999'")
    database.close()
    with pytest.raises(StoreError, match="newer Downwind"):
        Database(settings_for(tmp_path, database_url))
