"""`@task` and its relatives."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from downwind.sdk import providers
from downwind.sdk.dag import dag
from downwind.sdk.decorators.assets import asset
from downwind.sdk.decorators.base import TaskDecorator, _TaskDecorator
from downwind.sdk.decorators.groups import _TaskGroupFactory, task_group
from downwind.sdk.exceptions import AirflowSkipException

__all__ = [
    "TaskDecorator",
    "TaskDecoratorCollection",
    "asset",
    "dag",
    "result",
    "setup",
    "task",
    "task_group",
    "teardown",
]

T = TypeVar("T")
Condition = Callable[[Any], bool | tuple[bool, str | None]]


def _decorated(function: object, decorator: str) -> _TaskDecorator:
    if not isinstance(function, _TaskDecorator):
        raise TypeError(f"@{decorator} goes on top of a @task, and {function!r} is none.")
    return function


def _conditional(skip_when: bool, condition: Condition, skip_message: str | None = None) -> Callable[[T], T]:
    def decorate(function: T) -> T:
        options = _decorated(function, "task.skip_if" if skip_when else "task.run_if").kwargs
        earlier = options.get("pre_execute")

        def pre_execute(context: Any) -> None:
            if earlier:
                earlier(context)
            answer = condition(context)
            holds, reason = answer if isinstance(answer, tuple) else (answer, None)
            if bool(holds) == skip_when:
                raise AirflowSkipException(reason or skip_message or "Task was skipped due to condition.")

        options["pre_execute"] = pre_execute
        return function

    return decorate


class TaskDecoratorCollection:
    """`@task` is `@task.python`. Each other name is built in, or declared by an installed provider."""

    run_if = staticmethod(partial(_conditional, False))
    skip_if = staticmethod(partial(_conditional, True))

    def __init__(self, **preset: Any) -> None:
        self._preset = preset

    def __getattr__(self, name: str) -> Callable[..., Any]:
        decorator = None if name.startswith("_") else providers.task_decorator(name)
        if decorator is None:
            raise AttributeError(
                f"There is no task decorator {name!r}. If a provider has it, add that with `downwind providers add`."
            )
        return partial(decorator, **self._preset) if self._preset else decorator

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.python(*args, **kwargs)


task = TaskDecoratorCollection()


def _as_task(function: Any) -> _TaskDecorator:
    if isinstance(function, _TaskGroupFactory):
        raise TypeError(f"The group {function.function.__name__!r} cannot be a setup or a teardown. Mark tasks in it.")
    return function if isinstance(function, _TaskDecorator) else _decorated(task(function), "task")


def setup(func: Callable[..., Any]) -> _TaskDecorator:
    decorated = _as_task(func)
    decorated.is_setup = True
    return decorated


def teardown(_func: Callable[..., Any] | None = None, *, on_failure_fail_dagrun: bool = False) -> Any:
    if _func is None:
        return partial(teardown, on_failure_fail_dagrun=on_failure_fail_dagrun)
    decorated = _as_task(_func)
    decorated.is_teardown, decorated.on_failure_fail_dagrun = True, on_failure_fail_dagrun
    return decorated


def result(t: T) -> T:
    """Mark a task's return value as the result of its DAG."""
    _decorated(t, "result").returns_dag_result = True
    return t
