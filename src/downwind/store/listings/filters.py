"""The kinds of filter that listings are made of."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Annotated, Any, NamedTuple

from msgspec import Meta
from sqlalchemy import ColumnElement, Float, FunctionElement, Select, and_, false, func, or_, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from downwind.core.addresses import DEFAULT_BUNDLE, SEPARATOR
from downwind.core.limits import LARGEST_COUNT
from downwind.store.columns import Moment

Condition = ColumnElement[bool]

NO_NUL = r"^[^\x00]*$"
Text = Annotated[str, Meta(pattern=NO_NUL)]
"""What both databases can hold."""
Int = Annotated[int, Meta(ge=-LARGEST_COUNT - 1, le=LARGEST_COUNT)]
Pattern = Annotated[str, Meta(pattern=NO_NUL, max_length=500)]

MOST_VALUES = 2000
_BOUNDS = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}


class Filter(NamedTuple):
    kind: Any
    """The type of the value that it takes."""
    condition: Callable[[Any], Condition]


def several(kind: Any) -> Any:
    return Annotated[list[kind], Meta(max_length=MOST_VALUES)]


def storable(column: ColumnElement[Any]) -> Any:
    """The type of the values that a column can be compared with."""
    if isinstance(column.type, Moment):
        return Annotated[datetime, Meta(tz=True)]
    plain = getattr(column.type, "impl_instance", column.type).python_type
    return {str: Text, int: Int}.get(plain, plain)


def equal(column: ColumnElement[Any], kind: Any = Text) -> Filter:
    return Filter(kind, partial(operator.eq, column))


def among(column: ColumnElement[Any], kind: Any = Text) -> Filter:
    return Filter(several(kind), column.in_)


def only(value: Any, kind: Any = Text) -> Filter:
    """For a field that is the same in every row."""
    return Filter(kind, lambda wanted: true() if wanted == value else false())


def in_bundle(file: ColumnElement[Any]) -> Filter:
    """For a column of `Address`es. They are compared in parts, as SQLite's LIKE ignores case."""

    def condition(name: str) -> Condition:
        named = (func.substr(file, 1, len(start)) == start for start in (f"{name}{SEPARATOR}", f"{name}@"))
        has_name = func.coalesce(file, "").contains(SEPARATOR)
        return or_(and_(has_name, or_(*named)), ~has_name if name == DEFAULT_BUNDLE else false())

    return Filter(Text, condition)


def at_commit(file: ColumnElement[Any]) -> Filter:
    return Filter(Text, lambda commit: file.contains(f"@{commit}{SEPARATOR}", autoescape=True))


def whether(condition: Condition) -> Filter:
    return Filter(bool, lambda wanted: condition if wanted else ~condition)


def ranged(name: str, column: ColumnElement[Any], kind: Any = datetime) -> dict[str, Filter]:
    return {f"{name}_{bound}": Filter(kind, partial(compare, column)) for bound, compare in _BOUNDS.items()}


def searched(name: str, column: ColumnElement[Any]) -> dict[str, Filter]:
    return {
        f"{name}_pattern": Filter(Pattern, partial(contains, column)),
        f"{name}_prefix_pattern": Filter(Pattern, partial(_begins, column)),
    }


def through(link: ColumnElement[Any], related: Select[Any], filters: Mapping[str, Filter]) -> dict[str, Filter]:
    """Filters on another table, as filters on the rows that `link` to it."""

    def lifted(inner: Filter, value: Any) -> Condition:
        return link.in_(related.where(inner.condition(value)).correlate(None))

    return {name: Filter(inner.kind, partial(lifted, inner)) for name, inner in filters.items()}


def contains(column: ColumnElement[Any], pattern: str) -> Condition:
    """In any case. `%` and `_` are SQL's wildcards."""
    likes = [term.replace("\\", "\\\\") for term in _terms(pattern)]
    return or_(*(column.ilike(f"%{like}%", escape="\\") for like in likes)) if likes else true()


def _begins(column: ColumnElement[Any], pattern: str) -> Condition:
    terms = _terms(pattern)
    return (
        or_(*(and_(column >= term, func.substr(column, 1, len(term)) == term) for term in terms)) if terms else true()
    )


def _terms(pattern: str) -> list[str]:
    """`|` parts alternatives, and `~` alone matches everything."""
    return [] if pattern == "~" else [term.strip() for term in pattern.split("|") if term.strip()]


class Seconds(FunctionElement[float]):
    """From one moment to another."""

    type = Float()
    inherit_cache = True


@compiles(Seconds)
def _seconds(element: Seconds, compiler: SQLCompiler, **options: Any) -> str:
    start, end = (compiler.process(moment, **options) for moment in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"(({end} - {start}) / 1e6)"
    return f"date_part('epoch', {end} - {start})"
