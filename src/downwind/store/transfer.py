"""Giving one database the contents of another, of either kind. It covers whatever `tables` declares."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Integer, MetaData, Table, Text, delete, func, insert, literal_column, select, update
from sqlalchemy.exc import DataError

from downwind.settings.disks import sync
from downwind.store import tables, xcoms
from downwind.store.backends import StoreError
from downwind.store.columns import Json, Prose
from downwind.store.database import Transaction
from downwind.store.files import drafting
from downwind.store.tables import leadership, pools

_ROWS_AT_ONCE = 500
_LARGE = 70_000
_VACANT = dict.fromkeys(("holder", "renewed_at", "worker_seen_at", "standby_seen_at", "worker_key"))
_OWNERS_FIRST = [table for table in tables.metadata.sorted_tables if table is not leadership]


def replace(target: Transaction, source: Transaction) -> None:
    for table in reversed(_OWNERS_FIRST):
        target.execute(delete(table))
    for table in _OWNERS_FIRST:
        _copy_rows(target, source, as_stored(table))
        if tables.has_serial_id(table):
            # The ids of deleted rows stay used up.
            last_id = max(tx.database.backend.last_id(tx.connection, table) for tx in (source, target))
            target.database.backend.set_last_id(target.connection, table, last_id)
    # Writers queue on this row, so it stays. Whoever led on either database is deposed.
    theirs = source.execute(select(leadership)).one()
    target.execute(
        update(leadership).values(theirs._asdict() | _VACANT | {"fence": max(theirs.fence, target.fence) + 1})
    )
    target.database.graphs.clear()


def replace_with_files(target: Transaction, source: Transaction, packed: Traversable | None = None) -> list[str]:
    """The XCom files get new names, so that no two databases of a home can delete each other's.

    They are `packed` in a backup, or else in the home, where the source goes on using them. They are in place before
    the rows that name them commit, and the target's former ones go after that.

    Returns those that are missing. Each keeps its name, as it may yet turn up.
    """
    folder, named = target.settings.xcom_folder, spilled(source)
    files = packed or folder
    at_hand = {name for name in named if xcoms.file_of(target.settings, name) and xcoms.is_value(files / name)}
    xcoms.discard(target, spilled(target) - (named - at_hand if packed else named))
    replace(target, source)
    with ExitStack() as undo:
        for name, former in xcoms.rename_files(target, at_hand).items():
            undo.callback((folder / name).unlink, missing_ok=True)  # These may be what filled the disk.
            _duplicate(files / former, folder / name)
        undo.pop_all()
    return sorted(name for name in named - at_hand if not xcoms.is_at_hand(target.settings, name))


def _duplicate(original: Traversable, path: Path) -> None:
    """By a hard link if it can be, which takes no room, and keeps the owner that a `run_as_user` needs."""
    if isinstance(original, Path):
        with suppress(OSError):
            os.link(original, path)
        if path.exists():
            sync(path.parent)
            return
    with drafting(path) as draft, draft.open("wb") as file, original.open("rb") as value:
        shutil.copyfileobj(value, file)


def holds_data(tx: Transaction) -> bool:
    """Whether it has more than a new database does, which is one pool."""
    return count(tx, pools) > 1 or any(
        tx.execute(select(1).select_from(table).limit(1)).first() for table in _OWNERS_FIRST if table is not pools
    )


def count(tx: Transaction, table: Table) -> int:
    return int(tx.execute(select(func.count()).select_from(table)).scalar_one())


def spilled(tx: Transaction) -> set[str]:
    """The names of the files that hold XComs."""
    file = tables.xcoms.c.file
    return set(tx.execute(select(file).where(file.is_not(None))).scalars())


def as_stored(table: Table) -> Table:
    """JSON travels as text, which is quicker, and cannot change it."""
    columns = (Column(column.name, Text if isinstance(column.type, Json) else column.type) for column in table.c)
    return Table(table.name, MetaData(), *columns)


def _copy_rows(target: Transaction, source: Transaction, table: Table) -> None:
    for batch in _batches(source, table):
        try:
            target.execute(insert(table), batch)
        except DataError as error:  # SQLite takes values that PostgreSQL does not.
            raise StoreError(
                f"A row of the table {table.name} does not fit into {target.database.backend.name}: {error.orig}. "
                "Nothing was changed. Correct or delete that row, and try again."
            ) from None


def _batches(tx: Transaction, table: Table) -> Iterator[list[dict[str, Any]]]:
    """A large row comes alone, as an XCom may have many megabytes."""
    lengths = (func.coalesce(func.length(column), 0) for column in table.c if isinstance(column.type, Text | Prose))
    is_large = sum(lengths, start=literal_column("0", Integer)) > _LARGE
    names = table.c.keys()
    for chosen, at_once in ((~is_large, _ROWS_AT_ONCE), (is_large, 1)):
        with tx.execute(select(table).where(chosen).execution_options(yield_per=at_once)) as rows:
            for batch in rows.partitions(at_once):
                yield [dict(zip(names, row, strict=True)) for row in batch]
