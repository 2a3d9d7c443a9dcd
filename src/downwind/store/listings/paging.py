"""A listing, and one page of it."""

from __future__ import annotations

import operator
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from sys import intern
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from sqlalchemy import ColumnElement, FromClause, Select, and_, false, func, literal, or_, select

from downwind.core import wire
from downwind.core.errors import Invalid
from downwind.store.database import Transaction
from downwind.store.listings.filters import Condition, Filter, storable

T = TypeVar("T")
Expression = ColumnElement[Any]
Fields = Mapping[str, Any]

LARGE_COUNT = 50_000
"""Paging by cursor counts no further, so that its cost does not grow with history."""
_SECONDS_COUNT_IS_KEPT = 10


class Wanted(msgspec.Struct):
    filters: dict[str, Any] = {}
    order_by: Sequence[str] = ()
    """Names, each with `-` before it to descend."""
    limit: int | None = None
    offset: int = 0
    cursor: str | None = None
    """From an earlier page. An empty one asks for the first page, with a cursor to the next."""
    visible: Collection[str] | None = None
    """If given, nothing of any other DAG is listed."""


@dataclass
class Page(Generic[T]):
    rows: list[T]
    total: int
    next_cursor: str | None = None
    previous_cursor: str | None = None


class _Key(NamedTuple):
    """One step of an ordering. On both databases, NULL sorts above every value."""

    column: Expression
    descends: bool

    @property
    def nullable(self) -> bool:
        return getattr(self.column, "nullable", True)

    def clause(self) -> Expression:
        if self.descends:
            return self.column.desc().nulls_first() if self.nullable else self.column.desc()
        return self.column.nulls_last() if self.nullable else self.column

    def beyond(self, value: Any) -> Condition:
        if value is None:
            return self.column.is_not(None) if self.descends else false()
        further: Condition = (operator.lt if self.descends else operator.gt)(self.column, value)
        return or_(further, self.column.is_(None)) if self.nullable and not self.descends else further


@dataclass(kw_only=True)
class Listing(Generic[T]):
    table: FromClause
    """What is counted. Filters name no other table, save in subqueries."""
    query: Select[Any]
    read: Callable[[Fields], T]
    identity: Sequence[Expression]
    """Unique to a row. It ends every ordering, which keeps pages from overlapping."""
    filters: Mapping[str, Filter]
    orders: Mapping[str, Expression | Sequence[Expression]]
    default_order: Sequence[str] = ()
    within: Callable[[Collection[str]], Condition] | None = None
    """Keeps to the rows of some DAGs."""
    led_by: Mapping[FromClause | None, Select[Any]] = field(default_factory=dict)
    """The query to use instead when the ordering begins with a column of this other table."""
    front: Callable[[Wanted], Condition | None] | None = None
    """Picks rows that come before all others, and that an index has in order. If they fill the page, none is sorted."""
    has_cursors: bool = False
    _large_counts: dict[tuple[str, str], tuple[int, float]] = field(default_factory=dict)

    def page(self, tx: Transaction, wanted: Wanted) -> Page[T]:
        conditions, keys = self._conditions(wanted), self._keys(wanted.order_by or self.default_order)
        query = self.led_by.get(getattr(keys[0].column, "table", None), self.query).where(*conditions)
        if wanted.cursor is not None:
            counted = select(literal(1)).select_from(self.table).where(*conditions).limit(LARGE_COUNT)
            total = tx.execute(select(func.count()).select_from(counted.subquery())).scalar_one()
            return self._page_by_cursor(tx, query, keys, wanted, total)
        query = query.order_by(*(key.clause() for key in keys)).limit(wanted.limit).offset(wanted.offset or None)
        rows = [self.read(row) for row in self._fetch_front(tx, query, wanted) or _fetch(tx, query)]
        if (rows or not wanted.offset) and (wanted.limit is None or len(rows) < wanted.limit):
            return Page(rows, wanted.offset + len(rows))
        return Page(rows, self._count(tx, conditions, repr((wanted.filters, wanted.visible))))

    def every(self, tx: Transaction, **filters: Any) -> list[T]:
        return self.page(tx, Wanted(filters)).rows

    def first(self, tx: Transaction, **filters: Any) -> T | None:
        return next(iter(self.every(tx, **filters)), None)

    def _fetch_front(self, tx: Transaction, query: Select[Any], wanted: Wanted) -> list[Fields] | None:
        front = self.front(wanted) if self.front and wanted.limit else None
        rows = [] if front is None else _fetch(tx, query.where(front))
        return rows if len(rows) == wanted.limit else None

    def _count(self, tx: Transaction, conditions: list[Condition], asked: str) -> int:
        """Counting much of history costs many times what a page does, so it is not done again for each page."""
        key, now = (tx.database.backend.name, asked), time.monotonic()
        total, good_until = self._large_counts.get(key, (0, 0))
        if now >= good_until:
            total = tx.execute(select(func.count()).select_from(self.table).where(*conditions)).scalar_one()
            if total >= LARGE_COUNT:
                fresh = {other: kept for other, kept in self._large_counts.items() if now < kept[1]}
                self._large_counts = fresh | {key: (total, now + _SECONDS_COUNT_IS_KEPT)}
        return total

    def _conditions(self, wanted: Wanted) -> list[Condition]:
        given = {name: value for name, value in wanted.filters.items() if value is not None}
        conditions = [self.filters[name].condition(value) for name, value in given.items()]
        if self.within and wanted.visible is not None:
            conditions.append(self.within(wanted.visible))
        return conditions

    def _keys(self, order_by: Sequence[str]) -> list[_Key]:
        keys: dict[Expression, bool] = {}
        for word in order_by:
            found = self.orders[_order_name(word, self.orders)]
            for column in found if isinstance(found, Sequence) else [found]:
                keys.setdefault(column, word.startswith("-"))
        descends = next(iter(keys.values()), False)
        for column in self.identity:
            keys.setdefault(column, descends)
        return [_Key(*pair) for pair in keys.items()]

    def _page_by_cursor(
        self, tx: Transaction, query: Select[Any], keys: list[_Key], wanted: Wanted, total: int
    ) -> Page[T]:
        backwards, edge = _read_cursor(wanted.cursor, keys) if wanted.cursor else (False, None)
        keys = [_Key(key.column, key.descends != backwards) for key in keys]
        marks = [key.column.label(f"key_{place}") for place, key in enumerate(keys)]
        query = query.add_columns(*marks).order_by(*(key.clause() for key in keys))
        if edge:
            query = query.where(_after(keys, edge))
        fetched = _fetch(tx, query.limit(None if wanted.limit is None else wanted.limit + 1))
        rows = fetched[: wanted.limit]

        def cursor(row: Fields, backwards: bool) -> str:
            return urlsafe_b64encode(wire.encode([backwards, *(row[mark.name] for mark in marks)])).decode()

        onward = cursor(rows[-1], backwards) if rows and len(fetched) > len(rows) else None
        back = cursor(rows[0], not backwards) if rows and edge else None
        found = [self.read(row) for row in rows]
        return Page(found[::-1], total, back, onward) if backwards else Page(found, total, onward, back)


def arranged(rows: Iterable[T], order_by: Sequence[str], names: Collection[str]) -> list[T]:
    """Order, by their attributes, rows that are in no table."""
    ordered = list(rows)
    for word in reversed(order_by):
        value_of = operator.attrgetter(_order_name(word, names))
        ordered.sort(key=lambda row: (value_of(row) is None, value_of(row)), reverse=word.startswith("-"))
    return ordered


def _fetch(tx: Transaction, query: Select[Any]) -> list[Fields]:
    """As plain dicts, which are read several times faster than SQLAlchemy's mappings."""
    result = tx.execute(query)
    names = [intern(name) for name in map(str, result.keys())]  # They come as a subclass of str, which is a slow key.
    return [dict(zip(names, row, strict=True)) for row in result.all()]


def _order_name(word: str, names: Collection[str]) -> str:
    if (name := word.removeprefix("-")) not in names:
        raise Invalid(f"order_by cannot be {word!r}. Choose from {', '.join(names)}.")
    return name


def _after(keys: Sequence[_Key], edge: Sequence[Any]) -> Condition:
    key, value = keys[0], edge[0]
    if len(keys) == 1:
        return key.beyond(value)
    return or_(key.beyond(value), and_(key.column == value, _after(keys[1:], edge[1:])))


def _read_cursor(cursor: str, keys: Sequence[_Key]) -> tuple[bool, list[Any]]:
    shape = tuple[bool, *(storable(key.column) | None for key in keys)]  # type: ignore[misc,valid-type]
    try:
        backwards, *edge = msgspec.json.decode(urlsafe_b64decode(cursor), type=shape)
    except (ValueError, msgspec.MsgspecError):
        raise Invalid("The cursor is not one that this listing gave for this order_by.") from None
    return backwards, edge
