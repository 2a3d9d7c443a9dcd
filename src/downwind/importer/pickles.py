"""Reading plain data out of a pickle without unpickling it.

Airflow 2 pickles every run's conf, and XComs if it is told to. Nearly all of those hold only what JSON can, and the
opcodes that build such values are few. Any other opcode, as are all that import or call something, ends the reading.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from pickletools import genops
from typing import Any

_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8", "NONE"),
}
_MAKERS: dict[str, Callable[[], object]] = {
    "NEWTRUE": lambda: True,
    "NEWFALSE": bool,
    "EMPTY_LIST": list,
    "EMPTY_TUPLE": list,
    "EMPTY_DICT": dict,
}
_ITEMS_TAKEN = {"APPEND": 1, "SETITEM": 2, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LARGEST_GROWTH = 1000


def is_pickle(data: bytes) -> bool:
    return data.startswith(b"\x80")


def as_json(data: bytes) -> str:
    """Raises `ValueError` unless it is all dicts, lists, tuples, text, numbers, booleans and None."""
    try:
        pieces, room = [], _LARGEST_GROWTH * len(data)
        for piece in json.JSONEncoder().iterencode(_build(data)):
            pieces.append(piece)
            if (room := room - len(piece)) < 0:  # A pickle can name one list many times over.
                raise ValueError("it is too large")
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not plain data") from None
    return "".join(pieces)


def _build(data: bytes) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in genops(data):
        match opcode.name:
            case name if name in _LITERALS:
                stack.append(argument)
            case name if name in _MAKERS:
                stack.append(_MAKERS[name]())
            case "MARK":
                marks.append(len(stack))
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "APPENDS" | "SETITEMS" | "TUPLE":
                _gather(opcode.name, stack, marks.pop())
            case name if name in _ITEMS_TAKEN:
                _gather(name, stack, len(stack) - _ITEMS_TAKEN[name])
            case name if name not in ("PROTO", "FRAME", "STOP"):
                raise ValueError("it holds an object")
    return stack.pop()


def _gather(name: str, stack: list[Any], start: int) -> None:
    items, stack[start:] = stack[start:], []
    if name.startswith("TUPLE"):
        stack.append(items)
    elif name.startswith("APPEND"):
        stack[-1].extend(items)
    else:
        stack[-1].update(zip(items[::2], items[1::2], strict=True))
