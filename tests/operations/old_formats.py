"""Putting a kept database into a home, just as the release that wrote it would have left it there."""

import contextlib
import shutil
import sqlite3
from datetime import UTC, datetime, timedelta

from alembic import command
from sqlalchemy import Boolean, DateTime, MetaData

from downwind.settings import Settings
from downwind.store import backends, schema
from tests.operations.make_format import FORMATS, HOME, KEY

REVISIONS = sorted(path.parent.name for path in FORMATS.glob("*/database.sql"))


def install(revision, environ):
    """Returns its rows by table, as SQLite holds them. `environ` gets the key to its secrets."""
    environ["AIRFLOW__CORE__FERNET_KEY"] = KEY
    settings = Settings(dict(environ))
    settings.state_folder.mkdir(0o700, parents=True)
    shutil.copytree(FORMATS / revision / "xcom", settings.xcom_folder)
    dump = (FORMATS / revision / "database.sql").read_text("utf-8").replace(HOME, str(settings.home))
    path = ":memory:" if settings.database_url else settings.state_folder / "downwind.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; {dump}")
        database.row_factory = sqlite3.Row
        names = [row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = {name: [dict(row) for row in database.execute(f'SELECT * FROM "{name}"')] for name in names}
    if settings.database_url:
        _fill_postgres(backends.for_settings(settings), revision, rows)

    (settings.state_folder / "scheduler.id").write_text(rows["leadership"][0]["holder"])
    settings.dags_folder.mkdir(exist_ok=True)
    texts = {row["hash"]: row["text"] for row in rows["sources"]}
    for file in rows["dag_files"]:
        if not file["error"]:
            (settings.dags_folder / file["path"]).write_text(texts[file["source_hash"]], "utf-8")
    return rows


def moment(microseconds):
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)


def _fill_postgres(backend, revision, rows):
    def converted(column, value):
        convert = moment if isinstance(column.type, DateTime) else bool if isinstance(column.type, Boolean) else None
        return convert(value) if convert and value is not None else value

    with backend.writing() as connection:
        backend.lock_schema(connection)
        command.upgrade(schema.alembic_config(connection), revision)
        found = MetaData()
        found.reflect(connection)
        for table in found.sorted_tables:
            connection.execute(table.delete())
            own = [{name: converted(table.c[name], value) for name, value in row.items()} for row in rows[table.name]]
            connection.execute(table.insert(), own)
        for row in rows["sqlite_sequence"]:
            connection.exec_driver_sql("SELECT setval(pg_get_serial_sequence(%(name)s, 'id'), %(seq)s)", row)
    backend.engine.dispose()
