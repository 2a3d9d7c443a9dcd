"""A task's output, standing in other tasks' arguments until they run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from downwind.core.spec import RETURN_KEY, Combined, Length, OutputOf
from downwind.sdk.edges import DependencyMixin
from downwind.sdk.exceptions import XComNotFound
from downwind.sdk.lazy import View
from downwind.sdk.notset import NOTSET
from downwind.sdk.setup_teardown import Scopable
from downwind.sdk.xcom import LazyXComSequence, pull_items, pull_one

if TYPE_CHECKING:
    from downwind.sdk.groups import TaskGroup
    from downwind.sdk.task_node import AbstractOperator


class ResolveMixin:
    """A value that is only known once the task runs."""

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        """The tasks, and the keys of their XComs, that it is made from."""
        raise NotImplementedError

    def resolve(self, context: Mapping[str, Any]) -> Any:
        raise NotImplementedError


def references(value: Any) -> Iterator[tuple[AbstractOperator, str]]:
    """The outputs in a value, however deep in lists and dicts."""
    if isinstance(value, ResolveMixin):
        yield from value.iter_references()
    elif isinstance(value, list | tuple | set | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, str):
                yield from references(item)


class XComArg(ResolveMixin, Scopable):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(PlainXComArg if cls is XComArg else cls)

    iter_xcom_references = staticmethod(references)

    @staticmethod
    def apply_upstream_relationship(op: DependencyMixin, arg: Any) -> None:
        op.set_upstream([task for task, _ in references(arg)])

    @property
    def roots(self) -> list[AbstractOperator]:
        return [task for task, _ in self.iter_references()]

    @property
    def leaves(self) -> list[AbstractOperator]:
        return self.roots

    def _enclosing_group(self) -> TaskGroup | None:
        return self.roots[0].task_group

    def _seen_from_outside(self, others: list[DependencyMixin]) -> DependencyMixin:
        first, *more = self.roots
        return self if more else first._seen_from_outside(others)

    def length(self) -> Length:
        """How many instances an expansion over this makes."""
        raise NotImplementedError

    def resolve_items(self, context: Mapping[str, Any]) -> Any:
        """For a reader of few items, as each instance of a mapping is, who should not pay for the rest."""
        return self.resolve(context)

    def map(self, f: Callable[[Any], Any]) -> MapXComArg:
        if getattr(f, "_airflow_is_task_decorator", False):
            raise ValueError("map() takes a plain function. To run a task for each item, call its expand().")
        return MapXComArg([self], f)

    def zip(self, *others: XComArg, fillvalue: Any = NOTSET) -> ZipXComArg:
        return ZipXComArg([self, *others], fillvalue)

    def concat(self, *others: XComArg) -> ConcatXComArg:
        return ConcatXComArg([self, *others])

    def __iter__(self) -> NoReturn:
        raise TypeError(
            f"{self!r} is not iterable: it has no value until its task runs. "
            "Pass it to expand(), or use multiple_outputs=True and index it by key."
        )


def _of_operator(name: str) -> Any:
    return property(lambda arg: getattr(arg.operator, name), lambda arg, value: setattr(arg.operator, name, value))


class PlainXComArg(XComArg):
    is_setup = _of_operator("is_setup")
    is_teardown = _of_operator("is_teardown")
    on_failure_fail_dagrun = _of_operator("on_failure_fail_dagrun")

    def __init__(self, operator: AbstractOperator, key: str = RETURN_KEY) -> None:
        self.operator = operator
        self.key = key

    def __getitem__(self, key: str) -> PlainXComArg:
        if not isinstance(key, str):
            raise ValueError(f"A task's output is indexed by the key of an XCom, a string, and not by {key!r}.")
        return PlainXComArg(self.operator, key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainXComArg) and (self.operator, self.key) == (other.operator, other.key)

    def __hash__(self) -> int:
        return hash((self.operator, self.key))

    def __repr__(self) -> str:
        return f"XComArg({self.operator!r})" if self.key == RETURN_KEY else f"XComArg({self.operator!r}, {self.key!r})"

    def __str__(self) -> str:
        """A template that pulls the value, so that an output works inside an f-string."""
        task = self.operator
        return f"{{{{ task_instance.xcom_pull(task_ids='{task.task_id}', dag_id='{task.dag_id}', key={self.key!r}) }}}}"

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        yield self.operator, self.key

    def length(self) -> Length:
        if self.key != RETURN_KEY:
            raise ValueError(
                f"Only a return value can be mapped over, and not the XCom {self.key!r} of {self.operator.task_id!r}. "
                "Return that value from a task of its own."
            )
        return OutputOf(self.operator.task_id)

    def resolve(self, context: Mapping[str, Any]) -> Any:
        """A task with several instances gives a lazy sequence, but within a mapped group each index sees its own."""
        ti, source = context["ti"], self.operator
        group = source.get_closest_mapped_task_group()
        together = group is not None and group is source.dag.get_task(ti.task_id).get_closest_mapped_task_group()
        if source.get_needs_expansion() and not together:
            return LazyXComSequence(ti.dag_id, ti.run_id, source.task_id, self.key)
        index = ti.map_index if together else -1
        value = pull_one(ti.dag_id, ti.run_id, source.task_id, self.key, index, NOTSET)
        if value is not NOTSET:
            return value
        if self.key == RETURN_KEY or source.multiple_outputs:
            return None
        raise XComNotFound(ti.dag_id, source.task_id, self.key)

    def resolve_items(self, context: Mapping[str, Any]) -> Any:
        if self.operator.get_needs_expansion():
            return self.resolve(context)
        return pull_items(context["ti"].dag_id, context["ti"].run_id, self.operator.task_id, self.key)


class _Derived(XComArg):
    verb: str

    def __init__(self, args: Sequence[XComArg]) -> None:
        for arg in args:
            if not isinstance(arg, XComArg):
                raise TypeError(f"{self.verb}() takes the outputs of tasks, not {arg!r}.")
        self.args = args
        self._lengths = tuple(arg.length() for arg in args)

    def __repr__(self) -> str:
        return f"{self.args[0]!r}.{self.verb}({', '.join(map(repr, self.args[1:]))})"

    def iter_references(self) -> Iterator[tuple[AbstractOperator, str]]:
        return references(list(self.args))

    def _parts(self, context: Mapping[str, Any]) -> list[Sequence[Any]]:
        return [self._sequence(arg.resolve_items(context)) for arg in self.args]

    def _sequence(self, value: Any) -> Sequence[Any]:
        if not isinstance(value, Sequence | dict):
            raise ValueError(f"{self.verb}() needs a list or a dict, but the task returned {type(value).__name__}.")
        return list(value.items()) if isinstance(value, dict) else value


class MapXComArg(_Derived):
    verb = "map"

    def __init__(self, args: Sequence[XComArg], function: Callable[[Any], Any]) -> None:
        super().__init__(args)
        self.function = function

    def length(self) -> Length:
        return self._lengths[0]

    def resolve(self, context: Mapping[str, Any]) -> Sequence[Any]:
        (items,) = self._parts(context)
        return View(lambda index: self.function(items[index]), items.__len__)


class ZipXComArg(_Derived):
    verb = "zip"

    def __init__(self, args: Sequence[XComArg], fillvalue: Any = NOTSET) -> None:
        super().__init__(args)
        self.fillvalue = fillvalue

    def length(self) -> Length:
        return Combined("shortest" if self.fillvalue is NOTSET else "longest", self._lengths)

    def resolve(self, context: Mapping[str, Any]) -> Sequence[Any]:
        parts = self._parts(context)

        def item(index: int) -> tuple[Any, ...]:
            if self.fillvalue is NOTSET:
                return tuple(part[index] for part in parts)
            if all(index >= len(part) for part in parts):
                raise IndexError(index)
            return tuple(part[index] if index < len(part) else self.fillvalue for part in parts)

        return View(item, lambda: (min if self.fillvalue is NOTSET else max)(map(len, parts)))


class ConcatXComArg(_Derived):
    verb = "concat"

    def length(self) -> Length:
        return Combined("sum", self._lengths)

    def _sequence(self, value: Any) -> Sequence[Any]:
        return super()._sequence(list(value) if isinstance(value, dict) else value)  # A dict gives its keys here.

    def resolve(self, context: Mapping[str, Any]) -> Sequence[Any]:
        parts = self._parts(context)

        def item(index: int) -> Any:
            for part in parts[:-1]:
                if index < len(part):
                    return part[index]
                index -= len(part)
            return parts[-1][index]

        return View(item, lambda: sum(map(len, parts)))
