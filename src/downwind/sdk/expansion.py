"""What a task or group is expanded over, and the arguments that this gives each instance."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from downwind.core.spec import Combined, Fixed, Length
from downwind.sdk.templates import literal
from downwind.sdk.xcom_arg import ResolveMixin, XComArg, references

if TYPE_CHECKING:
    from downwind.sdk.task_node import AbstractOperator

_TEMPLATE = re.compile(r"\{[{%#]")


class Picked(NamedTuple):
    """The arguments of one instance."""

    values: dict[str, Any]
    data: set[str]
    """The names whose values a task returned. The DAG's author did not write those, so they are never rendered."""


class Expansion:
    value: Any

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        return references(self.value)

    def length(self) -> Length:
        raise NotImplementedError

    def pick(self, context: Mapping[str, Any]) -> Picked:
        index = context["ti"].map_index
        if index < 0:
            raise RuntimeError(f"The task {context['ti'].task_id!r} is mapped, so it only runs with a map index.")
        values, data = self._pick(index, context)
        outputs = {name: value.resolve(context) for name, value in values.items() if isinstance(value, XComArg)}
        return Picked(values | outputs, data | outputs.keys())

    def _pick(self, index: int, context: Mapping[str, Any]) -> Picked:
        raise NotImplementedError


class Product(Expansion):
    """`expand(a=..., b=...)`: every combination, with the last argument changing fastest."""

    def __init__(self, value: dict[str, Any]) -> None:
        if not value:
            raise TypeError("expand() needs at least one keyword argument to expand over.")
        for name, items in value.items():
            if not isinstance(items, XComArg | MappedArgument | Mapping | Sequence) or isinstance(items, str | bytes):
                raise ValueError(
                    f"expand() got an unexpected type {type(items).__name__!r} for keyword argument {name!r}. "
                    "Give it a list, a dict or a task's output, or move it to partial()."
                )
        self.value = value

    def length(self) -> Length:
        parts = tuple(
            items.length() if isinstance(items, XComArg) else Fixed(len(items)) for items in self.value.values()
        )
        return parts[0] if len(parts) == 1 else Combined("product", parts)

    def _pick(self, index: int, context: Mapping[str, Any]) -> Picked:
        data = {name for name, items in self.value.items() if isinstance(items, XComArg)}
        first = next(iter(self.value))
        values = {}
        for name, items in reversed(self.value.items()):
            items = items.resolve_items(context) if name in data else items
            # The first needs no length, which for a mapped upstream would be one more question.
            index, position = (0, index) if name == first else divmod(index, len(items))
            values[name] = (
                next(islice(items.items(), position, None)) if isinstance(items, Mapping) else items[position]
            )
        return Picked(dict(reversed(values.items())), data)


class Rows(Expansion):
    """`expand_kwargs([...])`: one dict of arguments for each instance."""

    def __init__(self, value: Any) -> None:
        rows = value if isinstance(value, Sequence) else [value] if isinstance(value, XComArg) else [None]
        if not all(isinstance(row, XComArg | Mapping) for row in rows):
            raise TypeError(f"expand_kwargs() takes a list of dicts or a task's output, not {value!r}.")
        self.value = value

    def length(self) -> Length:
        return self.value.length() if isinstance(self.value, XComArg) else Fixed(len(self.value))

    def _pick(self, index: int, context: Mapping[str, Any]) -> Picked:
        rows = self.value.resolve_items(context) if isinstance(self.value, XComArg) else self.value
        if not isinstance(rows, Sequence):
            raise ValueError(f"expand_kwargs() expects a list[dict], but the task returned {type(rows).__name__}.")
        written = rows[index]
        row = written.resolve(context) if isinstance(written, XComArg) else written
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            raise ValueError(f"expand_kwargs() expects a dict with string keys, but item {index} is {row!r}.")
        return Picked(dict(row), set() if rows is self.value and row is written else set(row))


class MappedArgument(ResolveMixin):
    """What the function of a mapped group gets in place of an argument that is expanded."""

    def __init__(self, expansion: Expansion, name: str, default: Any = ...) -> None:
        self._expansion, self._name, self._default = expansion, name, default

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        return self._expansion.iter_references()

    def resolve(self, context: Mapping[str, Any]) -> Any:
        value = self._expansion.pick(context).values.get(self._name, self._default)
        if value is ...:
            raise ValueError(f"Item {context['ti'].map_index} of the group's expand_kwargs() lacks {self._name!r}.")
        return value

    def __repr__(self) -> str:
        return f"MappedArgument({self._name!r})"


class Shield:
    """Keeps data from being rendered, wherever an operator's constructor has put it."""

    def __init__(self, data: list[Any], extensions: Sequence[str]) -> None:
        parts = list(_parts(data))
        self._ids = {id(part) for part in parts}
        texts = (part for part in parts if isinstance(part, str))
        self._suspects = [text for text in texts if _TEMPLATE.search(text) or text.endswith(tuple(extensions))]

    def covers(self, value: Any) -> bool:
        """It is data, or text into which data that reads as a template was pasted."""
        return id(value) in self._ids or (isinstance(value, str) and any(text in value for text in self._suspects))

    def wrap(self, value: Any) -> Any:
        if self.covers(value):
            return literal(value)
        if type(value) is dict:
            return {key: self.wrap(item) for key, item in value.items()}
        return type(value)(map(self.wrap, value)) if type(value) in (list, tuple) else value


def _parts(values: Any) -> Iterator[Any]:
    for value in values:
        if value is not None and not isinstance(value, int | float):
            yield value
            if isinstance(value, list | tuple | dict):
                yield from _parts(value.values() if isinstance(value, dict) else value)
