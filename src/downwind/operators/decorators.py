"""The built-in forms of `@task`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from downwind.operators.bash import BashOperator
from downwind.operators.python import BranchPythonOperator, PythonOperator, PythonSensor, ShortCircuitOperator
from downwind.operators.virtualenv import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
from downwind.sdk.calling import determine_kwargs
from downwind.sdk.context import Context
from downwind.sdk.decorators.base import DecoratedOperator, task_decorator_factory
from downwind.sdk.refusals import Unsupported

_TEMPLATE_MARK = re.compile(r"\{[{%#]")


class _CallsFunction(DecoratedOperator):
    """Goes in front of an operator that takes the function and its arguments itself."""

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        call: dict[str, Any] = {"python_callable": python_callable, "op_args": op_args, "op_kwargs": op_kwargs}
        super().__init__(kwargs_to_upstream=call, **call, **kwargs)


class _PythonDecoratedOperator(_CallsFunction, PythonOperator):
    template_fields = PythonOperator.template_fields
    template_fields_renderers = PythonOperator.template_fields_renderers
    custom_operator_name = "@task"


class _BranchPythonDecoratedOperator(_PythonDecoratedOperator, BranchPythonOperator):
    custom_operator_name = "@task.branch"


class _ShortCircuitDecoratedOperator(_PythonDecoratedOperator, ShortCircuitOperator):
    custom_operator_name = "@task.short_circuit"


class _PythonVirtualenvDecoratedOperator(_PythonDecoratedOperator, PythonVirtualenvOperator):
    template_fields = PythonVirtualenvOperator.template_fields
    custom_operator_name = "@task.virtualenv"


class _BranchPythonVirtualenvDecoratedOperator(_PythonDecoratedOperator, BranchPythonVirtualenvOperator):
    template_fields = PythonVirtualenvOperator.template_fields
    custom_operator_name = "@task.branch_virtualenv"


class _PythonExternalDecoratedOperator(_PythonDecoratedOperator, ExternalPythonOperator):
    template_fields = ExternalPythonOperator.template_fields
    custom_operator_name = "@task.external_python"


class _BranchExternalPythonDecoratedOperator(_PythonDecoratedOperator, BranchExternalPythonOperator):
    template_fields = ExternalPythonOperator.template_fields
    custom_operator_name = "@task.branch_external_python"


class DecoratedSensorOperator(_CallsFunction, PythonSensor):
    custom_operator_name = "@task.sensor"


class WritesItsScript(DecoratedOperator):
    """Goes in front of an operator whose command or query the function returns."""

    overwrite_rtif_after_execution = True

    def _script(self, context: Context) -> Any:
        """The function's own text is a template. Text that it was given, and pasted in, is not."""
        given = _strings([self.op_args, self.op_kwargs, context["dag_run"].conf])
        data = sorted({text for text in given if _TEMPLATE_MARK.search(text)}, key=len, reverse=True)
        context.update(self.op_kwargs)
        script = self.python_callable(*self.op_args, **determine_kwargs(self.python_callable, self.op_args, context))

        def render(text: object) -> Any:
            if not isinstance(text, str) or not text.strip():
                raise TypeError(f"A {self.operator_name} function must return text, but returned {script!r}.")
            if data:
                text = re.sub(
                    "|".join(map(re.escape, data)), lambda hit: f"{{{{ _given[{data.index(hit[0])}] }}}}", text
                )
            return self.render_template(text, Context(context, _given=data))

        return [render(text) for text in script] if isinstance(script, list) else render(script)


class _BashDecoratedOperator(WritesItsScript, BashOperator):
    template_fields: Sequence[str] = (*DecoratedOperator.template_fields, *BashOperator.template_fields)
    template_fields_renderers = BashOperator.template_fields_renderers
    custom_operator_name = "@task.bash"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(bash_command="", **kwargs)

    def execute(self, context: Context) -> Any:
        self.bash_command = self._script(context)
        return super().execute(context)


class _StubOperator(DecoratedOperator):
    """Declares a task that is written in another language."""

    custom_operator_name = "@task.stub"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        function = ast.parse(self.get_python_source()).body[0]
        for statement in getattr(function, "body", ()):
            if not isinstance(statement, ast.Pass) and not (
                isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            ):
                raise ValueError(f"The body of @task.stub {self.task_id!r} must be only `pass`, `...` or a docstring.")

    def execute(self, context: Context) -> Any:
        raise Unsupported(
            "running @task.stub", "Tasks in other languages are out of scope: start the program from @task.bash."
        )


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _strings([*value, *value.values()])
    elif isinstance(value, list | tuple | set):
        for item in value:
            yield from _strings(item)


def decorator_for(operator: type[DecoratedOperator], **fixed: Any) -> Callable[..., Any]:
    def decorate(
        python_callable: Callable[..., Any] | None = None, multiple_outputs: bool | None = None, **kwargs: Any
    ) -> Any:
        options = {"multiple_outputs": multiple_outputs, **kwargs, **fixed}
        return task_decorator_factory(python_callable=python_callable, decorated_operator_class=operator, **options)

    return decorate


python_task = decorator_for(_PythonDecoratedOperator)
bash_task = decorator_for(_BashDecoratedOperator)
branch_task = decorator_for(_BranchPythonDecoratedOperator)
short_circuit_task = decorator_for(_ShortCircuitDecoratedOperator)
sensor_task = decorator_for(DecoratedSensorOperator, multiple_outputs=False)
virtualenv_task = decorator_for(_PythonVirtualenvDecoratedOperator)
branch_virtualenv_task = decorator_for(_BranchPythonVirtualenvDecoratedOperator)
external_python_task = decorator_for(_PythonExternalDecoratedOperator)
branch_external_python_task = decorator_for(_BranchExternalPythonDecoratedOperator)
stub = decorator_for(_StubOperator)
