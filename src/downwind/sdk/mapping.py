"""Mapped tasks: `partial(...).expand(...)`, and the operator that each instance becomes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from downwind.sdk.defaults import constructor_of, get_merged_defaults, named_arguments
from downwind.sdk.expansion import Expansion, Picked, Product, Rows, Shield
from downwind.sdk.groups import nested_expansion
from downwind.sdk.params import ParamsDict
from downwind.sdk.scope import surroundings
from downwind.sdk.task_arguments import CALLBACKS, as_list
from downwind.sdk.task_node import AbstractOperator

if TYPE_CHECKING:
    from downwind.sdk.operator import BaseOperator

_COMMON = constructor_of(AbstractOperator.__init__).named
_PLACE = {"task_id", "dag", "task_group", "params", "default_args"}
_PER_INSTANCE = {"params", "do_xcom_push", "multiple_outputs", "pre_execute", "post_execute", "logger_name", "email"}
_PER_INSTANCE |= {"doc", "doc_md", "doc_json", "doc_yaml", "doc_rst", "task_display_name", "resources"}
"""Of the arguments that all operators take, those that may differ between instances. The scheduler reads the rest."""
_OF_THE_CLASS = (
    *("template_fields", "template_ext", "template_fields_renderers", "operator_extra_links", "ui_color", "ui_fgcolor"),
    *("start_from_trigger", "start_trigger_args", "_is_empty", "_is_sensor"),
)


def refuse_repeats(given: Iterable[str], more: Iterable[str]) -> None:
    if repeated := sorted(set(given).intersection(more)):
        raise TypeError(
            f"The argument {', '.join(repeated)} is already specified. Give it once, in partial() or expanded."
        )


def refuse_unknown(call: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(given).difference(known)):
        raise TypeError(f"{call}() got an unexpected keyword argument: {', '.join(map(repr, unknown))}.")


class OperatorPartial:
    """An operator class, with the arguments that all instances of a mapped task share."""

    def __init__(self, operator_class: type[BaseOperator], /, *, task_id: str, **kwargs: Any) -> None:
        refuse_unknown(
            f"{operator_class.__name__}.partial", kwargs, [*named_arguments(operator_class), "provide_context"]
        )
        dag, group = surroundings(kwargs.get("dag"), kwargs.get("task_group"))
        self.operator_class = operator_class
        self.kwargs = {**kwargs, "task_id": task_id, "dag": dag, "task_group": group}

    def __repr__(self) -> str:
        return f"{self.operator_class.__name__}.partial(task_id={self.kwargs['task_id']!r})"

    def expand(self, **mapped_kwargs: Any) -> MappedOperator:
        named = named_arguments(self.operator_class)
        refuse_unknown(f"{self.operator_class.__name__}.expand", mapped_kwargs, named)
        refuse_repeats(self.kwargs.keys() - {"params"}, mapped_kwargs)
        # An operator that names one of these itself may mean something else by it.
        if fixed := [name for name in mapped_kwargs if name not in _PER_INSTANCE and named[name] is _COMMON.get(name)]:
            raise TypeError(f"{', '.join(fixed)} cannot differ between a task's instances. Move it to partial().")
        return MappedOperator(self.operator_class, self.kwargs, Product(mapped_kwargs))

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> MappedOperator:
        return MappedOperator(self.operator_class, self.kwargs, Rows(kwargs), strict=strict)


class MappedOperator(AbstractOperator):
    """The operator's own constructor runs only when an instance does, as only then are its arguments known."""

    is_mapped = True

    def __init__(
        self,
        operator_class: type[BaseOperator],
        kwargs: Mapping[str, Any],
        expansion: Expansion,
        *,
        strict: bool = False,
    ) -> None:
        self._operator_class, self.expand_input, self._strict = operator_class, expansion, strict
        self._changes: dict[str, Any] = {}
        for name in _OF_THE_CLASS:
            if not isinstance(value := getattr(operator_class, name), property):
                setattr(self, name, value)
        dag, group = surroundings(kwargs.get("dag"), kwargs.get("task_group"))
        self._defaults, params = get_merged_defaults(dag, group, kwargs.get("params"), kwargs.get("default_args"))
        self.partial_kwargs = {name: value for name, value in kwargs.items() if name not in _PLACE}
        super().__init__(kwargs["task_id"], dag=dag, task_group=group, params=params, **self._common_arguments())
        if outer := self.get_closest_mapped_task_group():
            raise nested_expansion(self.task_id, outer)
        expansion.length()  # Raises here, with the author's line in the traceback, if it cannot be mapped over.
        self._follow_outputs_in([expansion.value, *(self.partial_kwargs.get(field) for field in self.template_fields)])
        self._lists_at_first = {name: list(getattr(self, name)) for name in (*CALLBACKS, "inlets", "outlets")}
        self._wired = True

    def _common_arguments(self) -> dict[str, Any]:
        named = named_arguments(self._operator_class)
        of_subclass = {
            name: named[name].default
            for name, common in _COMMON.items()
            if named[name].default not in (common.default, common.empty, None)
        }
        arguments = of_subclass | self._defaults | self.partial_kwargs
        return {name: value for name, value in arguments.items() if name in _COMMON and name not in _PLACE}

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._wired and name not in _PLACE and not name.startswith("_"):
            self._changes[name] = getattr(self, name)  # Such as a cluster policy's. Each instance gets them too.

    @property
    def operator_class(self) -> type[BaseOperator]:
        return self._operator_class

    def iter_mapped_dependencies(self) -> Iterator[AbstractOperator]:
        return (task for task, _ in self.expand_input.iter_references())

    def resolve_template_files(self) -> None:
        """Its template fields have no values yet."""

    def for_execution(self, context: Mapping[str, Any]) -> BaseOperator:
        picked = self.expand_input.pick(context)
        task = self.unmap(picked.values)
        self._shield(task, picked)
        return task

    def unmap(self, resolve: Mapping[str, Any]) -> BaseOperator:
        """The plain operator with these values for the expanded arguments."""
        task = self._operator_class.__new__(self._operator_class)
        task.__dict__["_stands_in"] = True
        params = ParamsDict(self.params)
        arguments = self._arguments(resolve)
        params.update(arguments.pop("params", None) or {})
        place: dict[str, Any] = {"task_id": self.task_id, "dag": self._dag, "task_group": self.task_group}
        self._operator_class.__init__(task, **arguments | place, params=params, default_args=self._defaults)
        shared = ("task_id", "upstream_task_ids", "downstream_task_ids", "start_date", "end_date")
        grown = (name for name, first in self._lists_at_first.items() if as_list(getattr(self, name)) != first)
        for name, value in ({name: getattr(self, name) for name in (*shared, *grown)} | self._changes).items():
            if name not in resolve and name not in self.template_fields:
                setattr(task, name, value)
        return task

    def _arguments(self, expanded: Mapping[str, Any]) -> dict[str, Any]:
        if self._strict:
            refuse_repeats(self.partial_kwargs, expanded)
        return {**self.partial_kwargs, **expanded}

    def _shield(self, task: BaseOperator, picked: Picked) -> None:
        if not picked.data:
            return
        shield = Shield([picked.values[name] for name in picked.data], task.template_ext)
        data_fields = task._data_fields = set()
        for field in task.template_fields:
            value = getattr(task, field, None)
            if shield.covers(value) or (field in picked.data and field not in ("op_args", "op_kwargs")):
                data_fields.add(field)
            elif value and isinstance(value, dict | list | tuple):
                setattr(task, field, shield.wrap(value))
