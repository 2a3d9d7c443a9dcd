"""`@task_group`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

from downwind.sdk.decorators.base import ExpandableFactory
from downwind.sdk.expansion import Expansion, MappedArgument, Product, Rows
from downwind.sdk.groups import MappedTaskGroup, TaskGroup
from downwind.sdk.mapping import refuse_repeats


class _TaskGroupFactory(ExpandableFactory):
    """A function under `@task_group`. Calling it gives what the function returns, or else the group."""

    def __init__(
        self, function: Callable[..., Any], tg_kwargs: dict[str, Any], partial_kwargs: dict[str, Any] | None = None
    ) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.tg_kwargs = {"add_suffix_on_collision": True, **tg_kwargs}
        self.tg_kwargs["group_id"] = tg_kwargs.get("group_id") or function.__name__
        self.partial_kwargs = partial_kwargs or {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._fill(TaskGroup(**self.tg_kwargs), args, kwargs)

    def override(self, **kwargs: Any) -> _TaskGroupFactory:
        return _TaskGroupFactory(self.function, self.tg_kwargs | kwargs, self.partial_kwargs)

    def partial(self, **kwargs: Any) -> _TaskGroupFactory:
        self._check_names("partial", kwargs)
        refuse_repeats(self.partial_kwargs, kwargs)
        return _TaskGroupFactory(self.function, self.tg_kwargs, self.partial_kwargs | kwargs)

    def expand(self, **kwargs: Any) -> Any:
        self._check_names("expand", kwargs)
        refuse_repeats(self.partial_kwargs, kwargs)
        return self._expand(Product(kwargs), kwargs)

    def expand_kwargs(self, kwargs: Any) -> Any:
        parameters = self.function_signature.parameters
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
            raise TypeError(f"expand_kwargs() needs {self.function.__name__}() to name each argument, with no * or **.")
        return self._expand(Rows(kwargs), [name for name in parameters if name not in self.partial_kwargs])

    def _expand(self, expansion: Expansion, names: Iterable[str]) -> Any:
        group = MappedTaskGroup(expand_input=expansion, **self.tg_kwargs)
        expansion.length()  # Raises here, with the author's line in the traceback, if it cannot be mapped over.
        defaults = {p.name: p.default for p in self.function_signature.parameters.values() if p.default is not p.empty}
        return self._fill(group, (), {name: MappedArgument(expansion, name, defaults.get(name, ...)) for name in names})

    def _fill(self, group: TaskGroup, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        group.tooltip = group.tooltip or self.function.__doc__ or ""
        group.doc_md = group.doc_md or self.function.__doc__
        with group:
            returned = self.function(*args, **self.partial_kwargs | kwargs)
        return group if returned is None else returned


def task_group(python_callable: Callable[..., Any] | str | None = None, **tg_kwargs: Any) -> Any:
    """Takes the arguments of `TaskGroup`. The id is the function's name unless `group_id=` is given by keyword."""
    if callable(python_callable):
        return _TaskGroupFactory(python_callable, tg_kwargs)
    return functools.partial(_TaskGroupFactory, tg_kwargs=tg_kwargs)
