"""The entries of task instances' and assets' state stores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, delete, func, select

from downwind.core.journal import Key, Transition
from downwind.core.state_stores import Entry, TaskScope
from downwind.core.states import TaskState
from downwind.store.database import Transaction
from downwind.store.tables import asset_state, runs, task_state


class Shelf(NamedTuple):
    """The rows of one owner."""

    table: Table
    owner: dict[str, Any]

    def rows(self, key: str | None = None) -> list[ColumnElement[bool]]:
        wanted = self.owner if key is None else self.owner | {"key": key}
        return [self.table.c[name] == value for name, value in wanted.items()]


def of_instance(instance: Key) -> Shelf:
    return Shelf(task_state, instance._asdict())


def of_all_indexes(run: int, task_id: str) -> Shelf:
    return Shelf(task_state, {"run": run, "task_id": task_id})


def of_asset(asset_id: int) -> Shelf:
    return Shelf(asset_state, {"asset_id": asset_id})


def _entry(row: Mapping[Any, Any]) -> Entry:
    return Entry(**{name: row[name] for name in Entry.__struct_fields__ if name in row})


def get(tx: Transaction, shelf: Shelf, key: str) -> Entry | None:
    row = tx.execute(select(shelf.table).where(*shelf.rows(key))).mappings().first()
    return _entry(row) if row else None


def page(tx: Transaction, shelf: Shelf, limit: int | None = None, offset: int = 0) -> list[Entry]:
    query = select(shelf.table).where(*shelf.rows()).order_by(shelf.table.c.key).limit(limit).offset(offset)
    return [_entry(row) for row in tx.execute(query).mappings()]


def count(tx: Transaction, shelf: Shelf) -> int:
    return int(tx.execute(select(func.count()).select_from(shelf.table).where(*shelf.rows())).scalar_one())


def put(tx: Transaction, shelf: Shelf, entry: Entry) -> None:
    values = {name: getattr(entry, name) for name in Entry.__struct_fields__ if name in shelf.table.c}
    tx.upsert(shelf.table, [shelf.owner | values])


def remove(tx: Transaction, shelf: Shelf, key: str | None = None) -> None:
    """Without a key, all of them."""
    tx.execute(delete(shelf.table).where(*shelf.rows(key)))


def forget_succeeded(tx: Transaction, moves: Iterable[Transition]) -> None:
    for move in moves:
        if move.task_id and move.new == TaskState.SUCCESS:
            remove(tx, of_instance(Key(move.run, move.task_id, move.map_index)))


def expired(tx: Transaction) -> list[tuple[TaskScope, str]]:
    named = (runs.c.dag_id, runs.c.run_id, task_state.c.task_id, task_state.c.map_index, task_state.c.key)
    query = select(*named).join_from(task_state, runs).where(task_state.c.expires_at < tx.now).order_by(*named)
    return [(TaskScope(*scope), key) for *scope, key in tx.execute(query)]


def remove_expired(tx: Transaction) -> int:
    return tx.execute(delete(task_state).where(task_state.c.expires_at < tx.now)).rowcount
