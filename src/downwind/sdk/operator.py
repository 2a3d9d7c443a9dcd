"""The class that every operator extends."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, NoReturn, Self

from downwind.core.spec import RETURN_KEY
from downwind.sdk import deferral
from downwind.sdk.defaults import BaseOperatorMeta
from downwind.sdk.exceptions import TaskDeferred
from downwind.sdk.mapping import OperatorPartial
from downwind.sdk.setup_teardown import SetupTeardownContext
from downwind.sdk.task_arguments import as_list
from downwind.sdk.task_node import AbstractOperator


class _Partial:
    def __get__(self, task: object, operator_class: type[BaseOperator]) -> Callable[..., OperatorPartial]:
        return partial(OperatorPartial, operator_class) if task is None else self._refuse

    @staticmethod
    def _refuse(**kwargs: Any) -> NoReturn:
        raise TypeError("partial() is called on an operator's class, as in `BashOperator.partial(...)`, not on a task.")


class BaseOperator(AbstractOperator, metaclass=BaseOperatorMeta):
    """Subclasses define `execute`. The arguments that all take are those of `AbstractOperator`."""

    partial = _Partial()
    shallow_copy_attrs: Sequence[str] = ()
    """Attributes that a deep copy must not copy deeply."""
    overwrite_rtif_after_execution = False
    is_async: Any = False

    def _finish_construction(self) -> None:
        """Called once the outermost constructor has set every template field."""
        if self._stands_in:
            return
        SetupTeardownContext.collect(self)
        self.set_xcomargs_dependencies()
        self._wired = True
        if not getattr(self, "allow_nested_operators", True):
            self.__dict__["execute"] = self._refuse_nested_call

    def _refuse_nested_call(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(
            f"{self.task_type}.execute cannot be called by other code: it has allow_nested_operators=False."
        )

    def set_xcomargs_dependencies(self) -> None:
        self._follow_outputs_in([getattr(self, field, None) for field in self.template_fields])

    @property
    def operator_class(self) -> type[BaseOperator]:
        return type(self)

    def pre_execute(self, context: Any) -> None:
        """Called just before `execute`."""

    def execute(self, context: Any) -> Any:
        raise NotImplementedError(f"{self.task_type} must define execute(self, context).")

    def post_execute(self, context: Any, result: Any = None) -> None:
        """Called just after `execute` has returned."""

    def on_kill(self) -> None:
        """Called when the task is stopped from outside, to end whatever it started."""

    def defer(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> NoReturn:
        """Give up the process until the trigger fires, and then go on at that method."""
        raise TaskDeferred(trigger=trigger, method_name=method_name, kwargs=kwargs, timeout=timeout)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Any) -> Any:
        return deferral.resume(self, next_method, next_kwargs, context)

    def expand_start_trigger_args(self, *, context: Any) -> Any:
        return self.start_trigger_args

    def dry_run(self) -> None:
        for field in self.template_fields:
            self.log.info("%s: %s", field, getattr(self, field))

    @staticmethod
    def xcom_push(context: Any, key: str, value: Any) -> None:
        context["ti"].xcom_push(key=key, value=value)

    @staticmethod
    def xcom_pull(
        context: Any,
        task_ids: Any = None,
        dag_id: str | None = None,
        key: str = RETURN_KEY,
        include_prior_dates: bool | None = None,
    ) -> Any:
        prior = bool(include_prior_dates)
        return context["ti"].xcom_pull(task_ids=task_ids, dag_id=dag_id, key=key, include_prior_dates=prior)

    def prepare_for_execution(self) -> Self:
        twin = copy.copy(self)
        if not self.allow_nested_operators:
            twin.__dict__.pop("execute", None)
        twin._wired = False
        twin.inlets, twin.outlets = self.inlets, self.outlets  # Setting them copies them.
        return twin

    def for_execution(self, context: Mapping[str, Any]) -> Self:
        twin = self.prepare_for_execution()
        twin.resolve_template_files()
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        copy.deepcopy(self._dag, memo)  # It copies tasks from first to last, which keeps the recursion shallow.
        shallow = {*self.shallow_copy_attrs, "params", "_log"}
        for name, value in vars(self).items():
            twin.__dict__[name] = copy.copy(value) if name in shallow else copy.deepcopy(value, memo)
        return twin

    def __gt__(self, outlets: Any) -> Self:
        self.add_outlets(_lineage(outlets))
        return self

    def __lt__(self, inlets: Any) -> Self:
        self.add_inlets(_lineage(inlets))
        return self


def _lineage(value: Any) -> list[Any]:
    items = as_list(value)
    if any(isinstance(item, AbstractOperator) for item in items):
        raise TypeError("`>` and `<` add outlets and inlets. To link tasks, write `>>` or `<<`.")
    return items


class BaseAsyncOperator(BaseOperator):
    """Subclasses define `aexecute`."""

    is_async = True

    async def aexecute(self, context: Any) -> Any:
        raise NotImplementedError(f"{self.task_type} must define aexecute(self, context).")

    def execute(self, context: Any) -> Any:
        import asyncio

        return asyncio.run(self.aexecute(context))
