"""XComs. A large value lives in a file, which goes once its row has gone for good."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, delete, or_, select, update

from downwind.core.asks import ListXComIndexes, PullXComs
from downwind.core.journal import Key
from downwind.core.records import Stored, XComRecord
from downwind.settings import Settings
from downwind.store.database import Transaction
from downwind.store.instances import by_key, key_values
from downwind.store.tables import runs, xcoms

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

_PLAIN_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)
_OF_DAG = (
    select(runs.c.dag_id, runs.c.run_id, *xcoms.c["task_id", "map_index", "key", "text", "file", "timestamp"])
    .join_from(xcoms, runs)
    .where(runs.c.dag_id == bindparam("dag_id"))
)
_OF_RUN = _OF_DAG.where(runs.c.run_id == bindparam("run_id"))
_IN_ORDER = (xcoms.c.task_id, xcoms.c.map_index, xcoms.c.key)
_OF_TASK = _OF_RUN.where(xcoms.c.task_id == bindparam("task_id"), xcoms.c.key == bindparam("key"))
_OF_TASK_IN_ORDER = _OF_TASK.order_by(xcoms.c.map_index)
_OF_INSTANCE = _OF_TASK.where(xcoms.c.map_index == bindparam("map_index"))
_INDEXES = _OF_TASK_IN_ORDER.with_only_columns(xcoms.c.map_index)
_WIPE = delete(xcoms).where(*by_key(xcoms)).returning(xcoms.c.file)
_DELETE = _WIPE.where(xcoms.c.key == bindparam("of_key"))


def file_of(settings: Settings, name: str) -> Path | None:
    """Where a spilled value is. A task chose the name, so any but a plain one is nowhere."""
    return settings.xcom_folder / name if _PLAIN_NAME.fullmatch(name) else None


def is_value(file: Traversable) -> bool:
    """A task under another user may write in the folder, and must not lead us to a file that only we can read."""
    return file.is_file() and not (isinstance(file, Path) and file.is_symlink())


def is_at_hand(settings: Settings, name: str) -> bool:
    return bool((path := file_of(settings, name)) and is_value(path))


def pull(tx: Transaction, wanted: PullXComs) -> list[XComRecord]:
    query, values = _pull_query(wanted)
    return [
        XComRecord(
            dag_id=dag_id, run_id=run_id, task_id=task, map_index=index, key=key, value=Stored(text, file), timestamp=at
        )
        for dag_id, run_id, task, index, key, text, file, at in tx.execute(query, values)
    ]


def _pull_query(wanted: PullXComs) -> tuple[Select[Any], dict[str, Any]]:
    values: dict[str, Any] = {"dag_id": wanted.dag_id, "run_id": wanted.run_id}
    one_task = wanted.task_ids is not None and len(wanted.task_ids) == 1 and wanted.key is not None
    if wanted.task_ids and one_task and not (wanted.include_prior_dates or wanted.offset):
        # Passing a value to the next task asks one of these two, so they are built once.
        values |= {"task_id": wanted.task_ids[0], "key": wanted.key}
        if wanted.map_indexes is None and wanted.limit is None:
            return _OF_TASK_IN_ORDER, values
        if wanted.map_indexes is not None and len(wanted.map_indexes) == 1:
            return _OF_INSTANCE, values | {"map_index": wanted.map_indexes[0]}
    query = _OF_RUN
    if wanted.include_prior_dates:
        own = runs.alias()
        date = select(own.c.logical_date).where(own.c.dag_id == wanted.dag_id, own.c.run_id == wanted.run_id)
        query = _OF_DAG.where(or_(runs.c.run_id == bindparam("run_id"), runs.c.logical_date <= date.scalar_subquery()))
        query = query.order_by(runs.c.logical_date.desc())
    if wanted.task_ids is not None:
        query = query.where(xcoms.c.task_id.in_(wanted.task_ids))
    if wanted.key is not None:
        query = query.where(xcoms.c.key == wanted.key)
    if wanted.map_indexes is not None:
        query = query.where(xcoms.c.map_index.in_(wanted.map_indexes))
    return query.order_by(*_IN_ORDER).offset(wanted.offset).limit(wanted.limit), values


def indexes(tx: Transaction, wanted: ListXComIndexes) -> list[int]:
    values = {"dag_id": wanted.dag_id, "run_id": wanted.run_id, "task_id": wanted.task_id, "key": wanted.key}
    return list(tx.execute(_INDEXES, values).scalars())


def put(tx: Transaction, values: Mapping[Key, Mapping[str, Stored]]) -> None:
    rows = [
        owner._asdict() | {"key": key, "text": value.text, "file": value.file, "timestamp": tx.now}
        for owner, by_name in values.items()
        for key, value in by_name.items()
    ]
    tx.upsert(xcoms, rows)


def replace(tx: Transaction, owner: Key, key: str, value: Stored | None) -> None:
    files = tx.execute(_DELETE, key_values(owner) | {"of_key": key}).scalars()
    discard(tx, (name for name in files if value is None or name != value.file))
    if value:
        put(tx, {owner: {key: value}})


def wipe(tx: Transaction, owners: Collection[Key]) -> None:
    for owner in owners:
        discard(tx, tx.execute(_WIPE, key_values(owner)).scalars())


def wipe_run(tx: Transaction, run: int) -> None:
    discard(tx, tx.execute(delete(xcoms).where(xcoms.c.run == run).returning(xcoms.c.file)).scalars())


def rename_files(tx: Transaction, names: Collection[str]) -> dict[str, str]:
    """Make the rows with these names name files that do not exist yet. Returns each new name with its former one."""
    rows = tx.execute(select(xcoms.c.file, xcoms.c.key, *xcoms.c[Key._fields]).where(xcoms.c.file.is_not(None))).all()
    renamed = {f"{os.urandom(16).hex()}.json": row for row in rows if row.file in names}
    tx.execute_each(
        update(xcoms).where(*by_key(xcoms), xcoms.c.key == bindparam("of_key")),
        [key_values(Key(*owner)) | {"of_key": key, "file": name} for name, (_, key, *owner) in renamed.items()],
    )
    return {name: row.file for name, row in renamed.items()}


def discard(tx: Transaction, names: Iterable[str | None]) -> None:
    for name in names:
        if name and (path := file_of(tx.settings, name)):
            tx.after_commit.append(partial(path.unlink, missing_ok=True))
