"""Looking at what a home keeps."""

import contextlib
import os
from types import SimpleNamespace

from sqlalchemy import select

from downwind.settings import Settings
from downwind.store import tables, transfer
from downwind.store.database import Database
from tests.support import invariants


def opened(environ=os.environ):
    return contextlib.closing(Database(Settings(dict(environ))))


def violations(database):
    """For a kept database, into which Airflow's unfinished runs were imported as queued, with tasks under way."""
    return [found for found in invariants.violations(database) if not found.startswith("in_flight ")]


def contents(environ=os.environ):
    """Every row, and what the spilled files hold, but for the lease and for what `db` commands note of themselves."""
    with opened(environ) as database, database.read() as tx:
        found = {
            table.name: tx.execute(select(transfer.as_stored(table)).order_by(*table.primary_key.columns.keys())).all()
            for table in tables.metadata.sorted_tables
            if table is not tables.leadership
        }
        found["progress"] = tx.execute(select(*tables.leadership.c["has_changes", "logs_archived_to"])).all()
    found["audit_log"] = [row for row in found["audit_log"] if not row.event.startswith("cli_db_")]
    files = {path.name: path.read_bytes() for path in database.settings.xcom_folder.glob("*")}
    found["xcoms"] = [SimpleNamespace(**row._asdict() | {"file": files.get(row.file)}) for row in found["xcoms"]]
    return found | {"files": set(files.values())}
