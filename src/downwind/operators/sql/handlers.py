"""Reading results from a DB-API cursor."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any


def fetch_all_handler(cursor: Any) -> Any:
    return None if cursor.description is None else cursor.fetchall()


def fetch_one_handler(cursor: Any) -> Any:
    return None if cursor.description is None else cursor.fetchone()


def return_single_query_results(sql: str | Iterable[str], return_last: bool, split_statements: bool | None) -> bool:
    """Whether `run` gives one statement's result, and not a list with an item for each."""
    return isinstance(sql, str) and (return_last or split_statements is False)


def cells(row: Any) -> list[Any]:
    """A row's values, whichever kind of cursor made it."""
    return list(row.values() if isinstance(row, Mapping) else row)


def parse_boolean(value: object) -> bool:
    word = str(value).lower()
    if word not in (*_TRUE, *_FALSE):
        raise ValueError(f"{value!r} is neither true ({', '.join(_TRUE)}) nor false ({', '.join(_FALSE)}).")
    return word in _TRUE


_TRUE = ("true", "t", "yes", "y", "on", "1")
_FALSE = ("false", "f", "no", "n", "off", "0")
