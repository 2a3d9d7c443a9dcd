"""How `default_args` reach the constructor of every operator class."""

from __future__ import annotations

import functools
import inspect
from abc import ABCMeta
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from downwind.sdk.params import ParamsDict
from downwind.sdk.scope import surroundings

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.groups import TaskGroup

F = TypeVar("F", bound=Callable[..., Any])


def get_merged_defaults(
    dag: DAG | None,
    task_group: TaskGroup | None,
    task_params: Mapping[str, Any] | None,
    task_default_args: Mapping[str, Any] | None,
) -> tuple[dict[str, Any], ParamsDict]:
    """A task's default arguments and params: its own over its group's over its DAG's."""
    if not isinstance(task_default_args or {}, Mapping):
        raise TypeError(f"default_args must be a mapping, not {type(task_default_args).__name__}.")
    defaults = {
        **(dag.default_args if dag else {}),
        **(task_group.default_args if task_group else {}),
        **(task_default_args or {}),
    }
    params = ParamsDict(dag.params if dag else None)
    for more in (task_params, defaults.pop("params", None)):
        if more:
            params.update(ParamsDict(more))
    return defaults, params


class Constructor:
    """The arguments that one `__init__` names."""

    def __init__(self, init: Callable[..., None]) -> None:
        _self, *parameters = inspect.signature(init).parameters.values()
        self.named = {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        self.positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        self.takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)

    def complete(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Add to `kwargs` the defaults that this constructor names, and what those it calls need to find theirs."""
        dag, group = surroundings(kwargs.get("dag"), kwargs.get("task_group"))
        defaults, params = get_merged_defaults(dag, group, kwargs.pop("params", None), kwargs.pop("default_args", None))
        taken = self.positional[: len(args)]
        for name, value in defaults.items():
            if name in self.named and name not in taken:
                kwargs.setdefault(name, value)
        for name, value in (
            ("dag", dag),
            ("task_group", group),
            ("params", params or None),
            ("default_args", defaults),
        ):
            if value is not None and (self.takes_any or name in self.named) and name not in taken:
                kwargs[name] = value


@functools.cache
def constructor_of(init: Callable[..., None]) -> Constructor:
    return Constructor(init)


def named_arguments(operator_class: type) -> dict[str, inspect.Parameter]:
    """Every argument that a class or one of its bases names. The subclass's default wins."""
    inits = (
        inspect.unwrap(vars(base)["__init__"]) for base in reversed(operator_class.__mro__) if "__init__" in vars(base)
    )
    return {name: p for init in inits if inspect.isfunction(init) for name, p in constructor_of(init).named.items()}


def _with_defaults(init: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(init)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        constructor_of(init).complete(args, kwargs)
        outermost = "_begun" not in self.__dict__
        self.__dict__["_begun"] = True
        init(self, *args, **kwargs)
        if outermost:
            self._finish_construction()

    _WRAPPERS.add(__init__)
    return __init__


_WRAPPERS: set[object] = set()


class BaseOperatorMeta(ABCMeta):
    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **kwargs: Any) -> Any:
        made: Any = super().__new__(cls, name, bases, namespace, **kwargs)
        if made.__init__ not in _WRAPPERS:
            made.__init__ = _with_defaults(made.__init__)
        return made


def apply_defaults(func: F) -> F:
    """Airflow 1.10 needed this on each `__init__`. The metaclass does its work now."""
    return func
