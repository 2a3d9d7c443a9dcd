"""Values that are worked out only if they are used."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from types import CodeType, FunctionType
from typing import Any

_PENDING = object()


class Lazy:
    """Stands in for the value where it cannot be unwrapped on the way, as in `f(**context)`."""

    __slots__ = ("_compute", "_value")

    def __init__(self, compute: Callable[[], Any]) -> None:
        self._compute = compute
        self._value = _PENDING

    @property
    def __wrapped__(self) -> Any:
        if self._value is _PENDING:
            self._value = self._compute()
        return self._value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return copy, (self.__wrapped__,)


def unwrap(value: Any) -> Any:
    return value.__wrapped__ if type(value) is Lazy else value


def _forward(name: str, function: Callable[..., Any]) -> None:
    setattr(Lazy, f"__{name}__", lambda self, *others: function(self.__wrapped__, *map(unwrap, others)))


for _name in ("eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "getitem", "contains"):
    _forward(_name, getattr(operator, _name))
for _function in (str, repr, bool, hash, format, len, iter, int, copy, deepcopy):
    _forward(_function.__name__, _function)
_forward("radd", lambda value, other: other + value)
_forward("rsub", lambda value, other: other - value)


def resolve_named(function: Callable[..., Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords to call it with. Those that its code spells out are real values, so that `is None` works on them."""
    waiting = [key for key, value in kwargs.items() if type(value) is Lazy]
    words = _words_of(inspect.unwrap(function)) if waiting else set()
    return {**kwargs, **{key: unwrap(kwargs[key]) for key in waiting if key in words}}


def _words_of(function: Any, depth: int = 2) -> set[object]:
    """With those of the functions that it calls by a global name, to which it may hand its context."""
    code = getattr(function, "__code__", None)
    callees = (function.__globals__.get(name) for name in code.co_names) if code and depth else ()
    return _words_in(code).union(*(_words_of(each, depth - 1) for each in callees if type(each) is FunctionType))


def _words_in(code: object) -> set[object]:
    if isinstance(code, CodeType):
        return {*code.co_varnames, *_words_in(code.co_consts)}
    return {word for item in code for word in _words_in(item)} if isinstance(code, tuple) else {code}


class View(Sequence[Any]):
    """A sequence that works out an item only when asked for it."""

    def __init__(self, item: Callable[[int], Any], length: Callable[[], int]) -> None:
        self._item, self._length = item, length

    def __len__(self) -> int:
        return self._length()

    def __iter__(self) -> Iterator[Any]:
        return map(self._item, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._item(position) for position in range(len(self))[index]]
        return self._item(range(len(self))[index] if index < 0 else index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return "<lazy sequence>"  # Showing the items would fetch them, and call the author's functions.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy may go to a virtualenv, where there is no one to ask."""
        return list, (list(self),)
