"""Task instances as rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import Any

from msgspec import convert, defstruct
from msgspec.structs import asdict, fields
from sqlalchemy import ColumnElement, Table, and_, bindparam, delete, func, literal_column, select, update

from downwind.core import wire
from downwind.core.journal import Journal, Key
from downwind.core.records import TASK_SETTINGS, Instance, Usage
from downwind.core.states import TaskState
from downwind.store.database import Transaction
from downwind.store.tables import input_requests, past_tries, task_instances

_WITH_COLUMNS = tuple(name for name in Instance.__struct_fields__ if name in task_instances.c)
_PLAIN = tuple(name for name in _WITH_COLUMNS if name != "state")
_MOVING = tuple(name for name in _PLAIN if name not in (*Key._fields, *TASK_SETTINGS))
_Details = defstruct(
    "_Details",  # The fields that have no column of their own.
    [(field.name, field.type, field.default) for field in fields(Instance) if field.name not in task_instances.c],
    omit_defaults=True,
)
_details_of = attrgetter(*_Details.__struct_fields__)


def by_key(table: Table) -> list[ColumnElement[bool]]:
    """The conditions that `key_values` fills in."""
    return [table.c[name] == bindparam(f"of_{name}") for name in Key._fields]


def key_values(key: Key) -> dict[str, Any]:
    return {"of_run": key.run, "of_task_id": key.task_id, "of_map_index": key.map_index}


def columns(table: Table = task_instances) -> list[ColumnElement[Any]]:
    """What `from_row` reads."""
    return [table.c[name] for name in (*_WITH_COLUMNS, "details")]


_rendered = task_instances.c.rendered_fields
_MOVE = (
    update(task_instances)
    .where(*by_key(task_instances))
    .values(rendered_fields=func.coalesce(bindparam("rendered", type_=_rendered.type), _rendered))
)
_DROPS = [delete(table).where(*by_key(table)) for table in (task_instances, past_tries, input_requests)]
_GET = select(*columns()).where(*by_key(task_instances))
_OF_RUN = select(*columns()).where(task_instances.c.run == bindparam("run"))


def from_row(row: Mapping[Any, Any]) -> Instance:
    details = asdict(wire.decode(row["details"], _Details))
    return convert(details | {name: row[name] for name in _WITH_COLUMNS}, Instance)


def usage_in(details: str) -> Usage | None:
    usage: Usage | None = wire.decode(details, _Details).usage
    return usage


def _values(instance: Instance, names: tuple[str, ...]) -> dict[str, Any]:
    details = wire.encode(_Details(*_details_of(instance))).decode()
    return {name: getattr(instance, name) for name in names} | {"state": instance.state.value, "details": details}


def in_states(states: Collection[Any]) -> ColumnElement[bool]:
    among = task_instances.c.state.in_([str(state) for state in states])
    # The second is spelt as in its partial index, or that goes unused.
    return among if TaskState.SUCCESS in states else and_(among, task_instances.c.state != literal_column("'success'"))


def get(tx: Transaction, key: Key) -> Instance | None:
    row = tx.execute(_GET, key_values(key)).mappings().first()
    return None if row is None else from_row(row)


def of_run(
    tx: Transaction,
    run: int,
    *,
    task_ids: Collection[str] | None = None,
    map_index: int | None = None,
    states: Collection[TaskState] | None = None,
) -> list[Instance]:
    query = _OF_RUN
    if task_ids is not None:
        query = query.where(task_instances.c.task_id.in_(task_ids))
    if map_index is not None:
        query = query.where(task_instances.c.map_index == map_index)
    if states is not None:
        query = query.where(task_instances.c.state.in_([state.value for state in states]))
    found = [from_row(row) for row in tx.execute(query, {"run": run}).mappings()]
    return sorted(found, key=attrgetter("task_id", "map_index"))


def forget_workers(tx: Transaction) -> None:
    """Then no worker, in whichever home, can vouch that a launch which is stored as running never began."""
    query = select(task_instances.c.run, *columns()).where(in_states([TaskState.RUNNING]))
    for row in tx.execute(query).mappings().all():
        instance = from_row(row)
        instance.worker_id = None
        key = Key(row["run"], instance.task_id, instance.map_index)
        tx.execute(_MOVE, key_values(key) | _values(instance, _MOVING) | {"rendered": None})


def save(tx: Transaction, journal: Journal) -> None:
    past = {(key, instance.try_number): instance for key, instance in journal.past_tries}
    tx.upsert(past_tries, [{"run": key.run} | _values(one, _PLAIN) for (key, _), one in past.items()])
    for drop in _DROPS if journal.dropped else ():  # An instance that comes back counts its tries afresh.
        tx.execute_each(drop, [key_values(key) for key in journal.dropped])
    rendered = journal.rendered_fields
    whole = [
        {"run": key.run, "rendered_fields": None} | _values(instance, _PLAIN)
        for key, instance in journal.written.items()
    ]
    tx.upsert(task_instances, whole)
    moved = [
        key_values(key) | _values(instance, _MOVING) | {"rendered": rendered.get(key)}
        for key, instance in journal.changed.items()
        if journal.written.get(key) is not instance
    ]
    tx.execute_each(_MOVE, moved)
