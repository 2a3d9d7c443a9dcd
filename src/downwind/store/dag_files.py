"""The files of the DAGs folder, as they were last parsed."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import bindparam, delete, insert, select, update

from downwind.store.database import Transaction
from downwind.store.tables import dag_files

_GET = select(dag_files).where(dag_files.c.path == bindparam("path"))
_ADD = insert(dag_files)
_UPDATE = update(dag_files).where(dag_files.c.id == bindparam("file"))


class FileRecord(Struct, kw_only=True):
    id: int = 0
    path: str
    skipped: str | None = None
    source_hash: str | None = None
    error: str | None = None
    contested: tuple[str, ...] = ()
    parsed_at: datetime | None = None
    seconds: float | None = None


def get(tx: Transaction, path: str) -> FileRecord | None:
    row = tx.execute(_GET, {"path": path}).first()
    return None if row is None else FileRecord(**row._mapping)


def every(tx: Transaction, *, broken: bool = False) -> list[FileRecord]:
    query = select(dag_files).order_by(dag_files.c.id)
    if broken:
        query = query.where(dag_files.c.error.is_not(None))
    return [FileRecord(**row._mapping) for row in tx.execute(query)]


def save(tx: Transaction, file: FileRecord) -> None:
    values = asdict(file)
    if known := values.pop("id"):
        tx.execute(_UPDATE, {"file": known, **values})
    else:
        tx.execute(_ADD, values)


def forget(tx: Transaction, paths: Collection[str]) -> None:
    tx.execute_each(delete(dag_files).where(dag_files.c.path == bindparam("gone")), [{"gone": path} for path in paths])
