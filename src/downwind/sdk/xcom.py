"""Pushing and pulling XComs, through the user's own backend if there is one."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from types import SimpleNamespace
from typing import Any, overload

from downwind.core.asks import FindRuns, ListXComIndexes, PullXComs, PushXCom
from downwind.core.records import Stored, XComRecord
from downwind.core.spec import RETURN_KEY
from downwind.sdk import channel, serde, spill
from downwind.sdk.config import settings
from downwind.sdk.exceptions import AirflowConfigException
from downwind.sdk.importing import import_string
from downwind.sdk.lazy import View

XCOM_RETURN_KEY = RETURN_KEY
MAX_XCOM_SIZE = 49344
_PAGE = 500
_BYTES = "downwind.BackendBytes"
_BUILT_IN = ("BaseXCom", "XComObjectStorageBackend")


class BaseXCom:
    """A backend subclasses this, and overrides `serialize_value`, `deserialize_value` and `purge`."""

    XCOM_RETURN_KEY = RETURN_KEY

    # Maintenance DAGs name these columns as they load.
    dag_id = task_id = run_id = map_index = key = value = timestamp = execution_date = None

    @staticmethod
    def serialize_value(value: Any, **whose: Any) -> Any:
        return serde.serialize(value)

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        return serde.loads(result.value) if isinstance(result.value, bytes) else serde.deserialize(result.value)

    @staticmethod
    def purge(xcom: Any, *session: Any) -> None:
        """Remove what `serialize_value` stored elsewhere."""

    @classmethod
    def set(
        cls, key: str, value: Any, *, dag_id: str, task_id: str, run_id: str, map_index: int = -1, session: Any = None
    ) -> None:
        stored = encode(value, key=key, dag_id=dag_id, task_id=task_id, run_id=run_id, map_index=map_index)
        channel.ask(PushXCom(dag_id, run_id, task_id, map_index, key, stored))

    @classmethod
    def get_value(cls, *, ti_key: Any, key: str, session: Any = None) -> Any:
        return pull_one(ti_key.dag_id, ti_key.run_id, ti_key.task_id, key, ti_key.map_index)

    @classmethod
    def get_one(
        cls,
        execution_date: datetime | None = None,
        key: str | None = None,
        task_id: str | None = None,
        dag_id: str = "",
        include_prior_dates: bool = False,
        session: Any = None,
        *,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> Any:
        if run_id is None:
            runs = channel.ask(FindRuns((dag_id,), logical_dates=(execution_date,) if execution_date else ()))
            if not runs:
                return None
            run_id = runs[0].run_id
        rows = find(dag_id, run_id, task_id, key, map_index, include_prior_dates)
        return decode(newest(rows)) if rows else None

    @classmethod
    def get_all(cls, *, key: str, dag_id: str, task_id: str, run_id: str, include_prior_dates: bool = False) -> Any:
        return [decode(row) for row in find(dag_id, run_id, task_id, key, None, include_prior_dates)] or None

    @classmethod
    async def aset(cls, *args: Any, **kwargs: Any) -> Any:
        return await _off_loop(cls.set, *args, **kwargs)

    @classmethod
    async def aget_value(cls, *args: Any, **kwargs: Any) -> Any:
        return await _off_loop(cls.get_value, *args, **kwargs)

    @classmethod
    async def aget_one(cls, *args: Any, **kwargs: Any) -> Any:
        return await _off_loop(cls.get_one, *args, **kwargs)

    @classmethod
    async def aget_all(cls, *args: Any, **kwargs: Any) -> Any:
        return await _off_loop(cls.get_all, *args, **kwargs)

    @classmethod
    def delete(cls, key: str, task_id: str, dag_id: str, run_id: str, map_index: int | None = None) -> None:
        index = -1 if map_index is None else map_index
        if custom := _custom_backend():
            for row in find(dag_id, run_id, task_id, key, index):
                takes_session = "session" in inspect.signature(custom.purge).parameters
                custom.purge(_result(row), *[None] * takes_session)
        channel.ask(PushXCom(dag_id, run_id, task_id, index, key, None))


XCom = BaseXCom


async def _off_loop(work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    import asyncio

    return await asyncio.to_thread(work, *args, **kwargs)


def _custom_backend() -> type[BaseXCom] | None:
    name = settings().xcom_backend
    if not name or (name.startswith("airflow.") and name.endswith(_BUILT_IN[0])):
        return None
    try:
        kind = import_string(name)
    except ImportError as error:
        if name.endswith(_BUILT_IN[1]):  # We do what that provider's backend does, from the same settings.
            return None
        raise AirflowConfigException(f"[core] xcom_backend is {name!r}, which cannot be imported: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, BaseXCom)):
        raise AirflowConfigException(f"[core] xcom_backend is {name!r}, which is not a subclass of BaseXCom.")
    return kind


def resolve_xcom_backend() -> type[BaseXCom]:
    return _custom_backend() or BaseXCom


def encode(value: Any, **whose: Any) -> Stored:
    """`whose` is the key, dag_id, task_id, run_id and map_index."""
    custom = _custom_backend()
    if custom is None:
        return spill.store(serde.dumps(value))
    takes = inspect.signature(custom.serialize_value).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values()):
        whose = {name: item for name, item in whose.items() if name in takes}
    written = custom.serialize_value(list(value) if isinstance(value, LazyXComSequence) else value, **whose)
    if isinstance(written, bytes):  # As backends for Airflow 2 return, and expect back.
        written = serde.envelope(_BYTES, 1, written.decode(errors="surrogateescape"))
    return spill.store(serde.to_text(written), to_objects=False)


def _result(row: XComRecord) -> SimpleNamespace:
    value = json.loads(spill.load(row.value))
    if isinstance(value, dict) and value.get(serde.CLASSNAME) == _BYTES:
        value = value[serde.DATA].encode(errors="surrogateescape")
    return SimpleNamespace(**{name: getattr(row, name) for name in row.__struct_fields__} | {"value": value})


def decode(row: XComRecord) -> Any:
    custom = _custom_backend()
    return custom.deserialize_value(_result(row)) if custom else serde.loads(spill.load(row.value))


def _several(items: Any, single: type) -> tuple[Any, ...] | None:
    return None if items is None else (items,) if isinstance(items, single) else tuple(items)


def find(
    dag_id: str,
    run_id: str,
    task_ids: str | Iterable[str] | None,
    key: str | None,
    map_indexes: int | Iterable[int] | None,
    include_prior_dates: bool = False,
) -> list[XComRecord]:
    tasks, indexes = _several(task_ids, str), _several(map_indexes, int)
    return channel.ask(PullXComs(dag_id, run_id, tasks, key, indexes, include_prior_dates))


def newest(rows: Sequence[XComRecord]) -> XComRecord:
    """The last to be pushed in the latest run."""
    return max((row for row in rows if row.run_id == rows[0].run_id), key=lambda row: row.timestamp)


def pull_one(dag_id: str, run_id: str, task_id: str, key: str, map_index: int = -1, default: Any = None) -> Any:
    rows = find(dag_id, run_id, task_id, key, map_index)
    return decode(rows[0]) if rows else default


def pull_items(dag_id: str, run_id: str, task_id: str, key: str) -> Any:
    """As `pull_one`, but a list rebuilds only the items that are read."""
    rows = find(dag_id, run_id, task_id, key, -1)
    if not rows or _custom_backend():
        return decode(rows[0]) if rows else None
    text = spill.load(rows[0].value)
    items = serde.split_list(text)
    return (
        serde.loads(text)
        if items is None
        else View(lambda index: serde.loads(str(items[index], "utf-8")), items.__len__)
    )


class LazyXComSequence(Sequence[Any]):
    """What the instances of a mapped task pushed, in order of map index, fetched a page at a time."""

    def __init__(self, dag_id: str, run_id: str, task_id: str, key: str, indexes: Iterable[int] | None = None) -> None:
        self._source = ListXComIndexes(dag_id, run_id, task_id, key)
        self._indexes = _several(indexes, int)
        self._start = 0
        self._page: list[XComRecord] = []

    def _fetch(self, offset: int, limit: int) -> list[XComRecord]:
        of = self._source
        return channel.ask(PullXComs(of.dag_id, of.run_id, (of.task_id,), of.key, self._indexes, False, offset, limit))

    @cached_property
    def _length(self) -> int:
        held = channel.ask(self._source)
        return len(held if self._indexes is None else set(held).intersection(self._indexes))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        offset = 0
        while rows := self._fetch(offset, _PAGE):
            yield from map(decode, rows)
            if len(rows) < _PAGE:
                break
            offset += _PAGE

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(*index.indices(len(self)))]
        position = index + len(self) if index < 0 else index
        if position >= 0 and not 0 <= position - self._start < len(self._page):
            # An instance that is mapped over this wants one item. Whoever wants a second likely wants many.
            size = _PAGE if self._page else 1
            self._start = position - position % size
            self._page = self._fetch(self._start, size)
        if not 0 <= position - self._start < len(self._page):
            raise IndexError(f"The task {self._source.task_id!r} pushed no item {index}.")
        return decode(self._page[position - self._start])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple | LazyXComSequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy may go to a virtualenv or another process, where there is no one to ask."""
        return list, ([*self],)

    def __str__(self) -> str:
        return str([*self])

    def __repr__(self) -> str:
        return f"LazyXComSequence(task_id={self._source.task_id!r}, key={self._source.key!r})"
