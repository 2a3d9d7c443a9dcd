"""Calling Python functions: as a task, a branch, a short circuit or a sensor."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from downwind.sdk.branching import BaseBranchOperator, Choice, SkipMixin, result_after_skipping
from downwind.sdk.calling import call, determine_kwargs, is_async_callable
from downwind.sdk.exceptions import AirflowException
from downwind.sdk.operator import BaseOperator
from downwind.sdk.sensor import BaseSensorOperator, PokeReturnValue

if TYPE_CHECKING:
    from downwind.sdk.context import Context

_LONGEST_SHOWN = 65536


class PythonOperator(BaseOperator):
    """Calls a function with `op_args`, `op_kwargs` and whichever keys of the context it names.

    The function may be `async`. It may also yield `Metadata`, to describe the assets that it updates.
    """

    template_fields: Sequence[str] = ("templates_dict", "op_args", "op_kwargs")
    template_fields_renderers = {"templates_dict": "json", "op_args": "py", "op_kwargs": "py"}  # noqa: RUF012
    shallow_copy_attrs: Sequence[str] = ("python_callable", "op_kwargs")
    ui_color = "#ffefeb"

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        templates_exts: Sequence[str] | None = None,
        show_return_value_in_logs: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = _function(python_callable)
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        self.templates_dict = templates_dict
        self.show_return_value_in_logs = show_return_value_in_logs
        if templates_exts:
            self.template_ext = templates_exts

    @property
    def is_async(self) -> bool:
        return is_async_callable(self.python_callable)

    def execute(self, context: Context) -> Any:
        context.update(self.op_kwargs, templates_dict=self.templates_dict)
        self.op_kwargs = self.determine_kwargs(context)
        value = self.execute_callable()
        if self.show_return_value_in_logs:
            self.log.info(f"Done. Returned value was: %.{_LONGEST_SHOWN}s", _enough_to_show(value))
        else:
            self.log.info("Done. Returned value not shown")
        return value

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return determine_kwargs(self.python_callable, self.op_args, context)

    def execute_callable(self) -> Any:
        return call(self.python_callable, *self.op_args, **self.op_kwargs)


def _enough_to_show(value: Any) -> Any:
    """The start of a long list, which prints the same as the whole as far as the log goes."""
    count = 100
    try:
        while type(value) is list and count < len(value):
            if len(text := str(value[:count])) > _LONGEST_SHOWN:
                return text
            count *= 4
        return str(value)
    except RecursionError:  # Logging would raise it again, and so fail the task.
        return "nested too deep to show"
    except Exception:  # Logging meets the same broken `repr`, and reports it.
        return value


class BranchPythonOperator(BaseBranchOperator, PythonOperator):
    """Follows the task or group ids that its function returns."""

    def choose_branch(self, context: Context) -> Choice:
        choice: Choice = PythonOperator.execute(self, context)
        return choice


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """Skips all that comes after it, bar teardowns, if its function returns something false.

    With `ignore_downstream_trigger_rules=False` it skips only the tasks directly after it.
    """

    inherits_from_skipmixin = True

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules

    def execute(self, context: Context) -> Any:
        return self.follow_condition(context, super().execute(context))

    def follow_condition(self, context: Context, condition: Any) -> Any:
        ti = context["ti"]
        if condition:
            return condition
        after = self.get_flat_relatives if self.ignore_downstream_trigger_rules else self.get_direct_relatives
        tasks = [task for task in after(upstream=False) if not task.is_teardown]
        self.skip(ti, tasks)
        return result_after_skipping(ti, condition) if tasks else condition


class PythonSensor(BaseSensorOperator):
    """Waits for a function to return something true, or a `PokeReturnValue` that is done."""

    template_fields: Sequence[str] = ("templates_dict", "op_args", "op_kwargs")
    shallow_copy_attrs: Sequence[str] = ("python_callable",)

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = _function(python_callable)
        self.op_args = op_args or []
        self.op_kwargs = op_kwargs or {}
        self.templates_dict = templates_dict

    def poke(self, context: Context) -> bool | PokeReturnValue:
        context.update(self.op_kwargs, templates_dict=self.templates_dict)
        self.log.info("Poking callable: %s", self.python_callable)
        keywords = determine_kwargs(self.python_callable, self.op_args, context)
        answer = call(self.python_callable, *self.op_args, **keywords)
        return answer if isinstance(answer, PokeReturnValue) else PokeReturnValue(bool(answer))


def _function(python_callable: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(python_callable):
        raise AirflowException(
            f"`python_callable` must be callable, but is of type {type(python_callable).__name__}. "
            "Pass the function itself, without calling it."
        )
    return python_callable
