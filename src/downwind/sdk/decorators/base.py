"""What every form of `@task` is built on."""

from __future__ import annotations

import copy
import functools
import inspect
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from downwind.sdk.assets import Asset
from downwind.sdk.calling import determine_kwargs, is_async_callable, signature_of
from downwind.sdk.context import KNOWN_CONTEXT_KEYS
from downwind.sdk.expansion import Expansion, Picked, Product, Rows
from downwind.sdk.ids import stem_of
from downwind.sdk.mapping import MappedOperator, refuse_repeats, refuse_unknown
from downwind.sdk.operator import BaseOperator
from downwind.sdk.scope import surroundings
from downwind.sdk.task_node import AbstractOperator
from downwind.sdk.templates import literal
from downwind.sdk.xcom_arg import PlainXComArg

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.groups import TaskGroup

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def get_unique_task_id(task_id: str, dag: DAG | None = None, task_group: TaskGroup | None = None) -> str:
    """`load`, then `load__1`, `load__2` and so on."""
    dag, group = surroundings(dag, task_group)
    if dag is None or group is None or not dag.has_task(group.child_id(task_id)):
        return task_id
    return f"{stem_of(task_id)}__{group.used_group_ids.next_number(group.child_id(task_id))}"


class DecoratedOperator(BaseOperator):
    """Goes in front of the operator that does the work: `class Decorated(DecoratedOperator, DockerOperator)`."""

    template_fields: Sequence[str] = ("op_args", "op_kwargs")
    template_fields_renderers: ClassVar[dict[str, str]] = {"op_args": "py", "op_kwargs": "py"}
    shallow_copy_attrs: Sequence[str] = ("python_callable",)

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        task_id: str,
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if not self._stands_in:
            task_id = get_unique_task_id(task_id, kwargs.get("dag"), kwargs.get("task_group"))
        self.python_callable = python_callable
        self.op_args: Any = op_args or []
        self.op_kwargs: Any = _complete_call(python_callable, self.op_args, op_kwargs or {}, kwargs.get("default_args"))
        passed_on = dict(kwargs_to_upstream or {})
        if "op_kwargs" in passed_on:
            passed_on["op_kwargs"] = self.op_kwargs
        super().__init__(task_id=task_id, **passed_on, **kwargs)

    @property
    def is_async(self) -> bool:
        return is_async_callable(self.python_callable)

    def execute(self, context: Any) -> Any:
        """Assets among the function's arguments are its inlets, and those that it returns are its outlets."""
        self.add_inlets(_assets([*self.op_args, *self.op_kwargs.values()]))
        value = super().execute(context)
        self.add_outlets(_assets(value if isinstance(value, list) else [value]))
        return value

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return determine_kwargs(self.python_callable, self.op_args, context)

    def get_python_source(self) -> str:
        from downwind.sdk.decorators.source import source_of

        return source_of(self.python_callable, self.operator_name)


def _assets(values: Collection[Any]) -> list[Asset]:
    kinds = {kind for kind in set(map(type, values)) if issubclass(kind, Asset)}  # `isinstance` would wake lazy values.
    return [value for value in values if type(value) in kinds] if kinds else []


def _complete_call(
    function: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any], defaults: Mapping[str, Any] | None
) -> dict[str, Any]:
    """The keyword arguments, with those that `default_args` supply. A call that cannot work is refused now."""
    signature, name = signature_of(function), getattr(function, "__name__", function)
    try:
        bound = signature.bind_partial(*args, **kwargs).arguments
    except TypeError as error:
        raise TypeError(f"The task {name}() cannot take these arguments: {error}.") from None
    unbound = [p for p in signature.parameters.values() if p.name not in bound and p.kind not in _VARIADIC]
    kwargs = {**kwargs, **{p.name: defaults[p.name] for p in unbound if defaults and p.name in defaults}}
    if missing := [p.name for p in unbound if p.default is p.empty and p.name not in (*kwargs, *KNOWN_CONTEXT_KEYS)]:
        raise TypeError(f"The task {name}() is missing a required argument: {', '.join(missing)}.")
    return kwargs


class DecoratedMappedOperator(MappedOperator):
    """What is expanded are the arguments of the function, and not those of the operator."""

    @property
    def python_callable(self) -> Any:
        return self.partial_kwargs["python_callable"]

    @property
    def op_kwargs_expand_input(self) -> Expansion:
        return self.expand_input

    def _arguments(self, expanded: Mapping[str, Any]) -> dict[str, Any]:
        shared = self.partial_kwargs.get("op_kwargs") or {}
        if self._strict:
            refuse_repeats(shared, expanded)
        return {**self.partial_kwargs, "op_kwargs": {**shared, **expanded}}

    def _shield(self, task: Any, picked: Picked) -> None:
        task.op_kwargs = {
            name: literal(value) if name in picked.data else value for name, value in task.op_kwargs.items()
        }


class ExpandableFactory:
    function: Callable[..., Any]

    @functools.cached_property
    def function_signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def _check_names(self, call: str, names: Iterable[str]) -> None:
        parameters = self.function_signature.parameters
        if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            refuse_unknown(f"{self.function.__name__}.{call}", names, parameters)


class _TaskDecorator(ExpandableFactory):
    """A function under `@task`. Calling it adds a task to the DAG, and gives that task's output."""

    _airflow_is_task_decorator = True
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    returns_dag_result = False

    def __init__(
        self,
        function: Callable[..., Any],
        operator_class: type[BaseOperator],
        multiple_outputs: bool | None = None,
        kwargs: dict[str, Any] | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"@task takes keyword arguments only, as in @task(task_id={function!r}).")
        functools.update_wrapper(self, function)
        self.function, self.operator_class = function, operator_class
        if "self" in self.function_signature.parameters:
            raise TypeError(f"@task does not support methods, such as {function.__qualname__}. Use a function.")
        self.multiple_outputs = _returns_mapping(function) if multiple_outputs is None else multiple_outputs
        self.kwargs = dict(kwargs or {})
        if "task_id" not in self.kwargs:
            self.kwargs["task_id"] = function.__name__

    def __repr__(self) -> str:
        return f"<@task {self.kwargs['task_id']}>"

    def __call__(self, *args: Any, **kwargs: Any) -> PlainXComArg:
        options = self._options()
        options["op_kwargs"] = {**options.get("op_kwargs", {}), **kwargs}
        return self._mark(self.operator_class(op_args=args, **options))

    def override(self, **kwargs: Any) -> Self:
        """The same function with other arguments for its operator."""
        twin = copy.copy(self)
        twin.multiple_outputs = kwargs.pop("multiple_outputs", self.multiple_outputs)
        twin.kwargs = self.kwargs | kwargs
        return twin

    def partial(self, **kwargs: Any) -> Self:
        return self.override(op_kwargs=self._check_arguments("partial", kwargs) | kwargs)

    def expand(self, **map_kwargs: Any) -> PlainXComArg:
        self._check_arguments("expand", map_kwargs)
        return self._expand(Product(map_kwargs), strict=False)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> PlainXComArg:
        return self._expand(Rows(kwargs), strict=strict)

    def _check_arguments(self, call: str, kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Returns those given so far."""
        self._check_names(call, kwargs)
        given: dict[str, Any] = self.kwargs.get("op_kwargs", {})
        refuse_repeats(given, kwargs)
        return given

    def _expand(self, expansion: Expansion, *, strict: bool) -> PlainXComArg:
        options = self._options()
        options["task_id"] = get_unique_task_id(options["task_id"], options.get("dag"), options.get("task_group"))
        return self._mark(DecoratedMappedOperator(self.operator_class, options, expansion, strict=strict))

    def _options(self) -> dict[str, Any]:
        if self.is_teardown and "trigger_rule" in self.kwargs:
            raise ValueError(
                f"The teardown {self.kwargs['task_id']!r} has a trigger rule of its own. Remove trigger_rule=."
            )
        options = {name: value for name, value in self.kwargs.items() if name != "on_failure_fail_dagrun"}
        return options | {"python_callable": self.function, "multiple_outputs": self.multiple_outputs}

    def _mark(self, task: AbstractOperator) -> PlainXComArg:
        if self.is_setup:
            task.as_setup()
        if self.is_teardown:
            task.as_teardown()
        if self.kwargs.get("on_failure_fail_dagrun", self.on_failure_fail_dagrun):
            task.on_failure_fail_dagrun = True
        if self.returns_dag_result:
            task.returns_dag_result = True
        if self.function.__doc__ and not any((task.doc, task.doc_md, task.doc_json, task.doc_yaml, task.doc_rst)):
            task.doc_md = self.function.__doc__
        return task.output


def _returns_mapping(function: Callable[..., Any]) -> bool:
    returned = getattr(function, "__annotations__", {}).get("return")
    if isinstance(returned, str):  # The other annotations may name what is not imported, so only this one is read.
        try:
            returned = eval(returned, getattr(inspect.unwrap(function), "__globals__", {}))
        except (NameError, AttributeError, SyntaxError, TypeError):
            return False
    if typing.get_origin(returned) is typing.Annotated:
        returned = typing.get_args(returned)[0]
    kind = typing.get_origin(returned) or returned
    return isinstance(kind, type) and issubclass(kind, Mapping)


class TaskDecorator(Protocol):
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


Task = _TaskDecorator


def task_decorator_factory(
    python_callable: Callable[..., Any] | None = None,
    *,
    multiple_outputs: bool | None = None,
    decorated_operator_class: type[BaseOperator],
    **kwargs: Any,
) -> TaskDecorator:
    """Serves both `@task.name` and `@task.name(...)`."""

    def decorate(function: Callable[..., Any]) -> _TaskDecorator:
        return _TaskDecorator(function, decorated_operator_class, multiple_outputs, kwargs)

    return decorate if python_callable is None else decorate(python_callable)
