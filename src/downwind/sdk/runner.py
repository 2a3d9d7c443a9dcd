"""Running one launch of a task, in this process."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from downwind.core.errands import TaskCallback
from downwind.core.messages import Errand, Launch
from downwind.core.outcomes import Failed, Outcome
from downwind.core.records import Error
from downwind.core.states import TaskState
from downwind.sdk import callbacks, errands, generation, listeners, plugins
from downwind.sdk.attempt import Attempt
from downwind.sdk.callbacks import events_of
from downwind.sdk.config import settings
from downwind.sdk.dag_run import DagRun
from downwind.sdk.links import links_of
from downwind.sdk.log import task_log
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.templates import environment

__all__ = ["events_of", "link_keys", "preload", "run_task", "warm"]

_WARMING_SECONDS = 0.01


class TaskRunnerMarker:
    """The `component` that listeners hear is starting and stopping."""


def run_task(dag: Any, launch: Launch, report: Callable[[Outcome], Errand | None]) -> None:
    """Calls `report` exactly once, then does the errand that it returns."""
    ti = _starting(dag, launch)
    if ti.task is None:
        message = f"The DAG {dag.dag_id!r} had no task {ti.task_id!r} when its file was executed for this launch."
        task_log.error("%s", message)
        report(Failed(Error("TaskNotFound", message)))
        return
    listeners.tell("on_starting", component=TaskRunnerMarker())
    attempt = Attempt(ti, launch)
    try:
        with generation.running(dag):
            if errand := report(attempt.run()):
                _follow_up(dag, errand, attempt)
    finally:
        attempt.restore_environment()
    listeners.tell("before_stopping", component=TaskRunnerMarker())
    if isinstance(attempt.error, KeyboardInterrupt):
        raise attempt.error


def _starting(dag: Any, launch: Launch) -> TaskInstance:
    began = launch.instance.start_date or datetime.now(UTC)
    here = {"hostname": os.uname().nodename, "pid": os.getpid()}
    record = replace(launch.instance, state=TaskState.RUNNING, start_date=began, end_date=None, **here)
    return TaskInstance.of(record, DagRun(launch.run, dag))


def _follow_up(dag: Any, errand: Errand, attempt: Attempt) -> None:
    """The task's own callbacks get its live context and exception."""
    job, ti = errand.job, attempt.ti
    if not isinstance(job, TaskCallback) or attempt.context is None:
        errands.perform(dag, job)
        return
    ti.take(replace(job.instance, hostname=ti.hostname, pid=ti.pid))
    callbacks.task_ended(job.event, attempt.context, attempt.error)


def link_keys(task: Any) -> dict[str, str]:
    return {name: link.xcom_key for name, link in links_of(task).items()}


def preload() -> None:
    """For a library parent: all that tasks need, and none of the user's code."""
    for module in ("downwind.sdk.context_keys", "downwind.sdk.asset_events", "encodings.utf_8_sig", "_strptime"):
        import_module(module)
    plugins.entry_points()
    for name in ("max_map_length", "xcom_backend", "hide_sensitive_fields", "sensitive_names", "plugins_folder"):
        getattr(settings(), name)
    environment().from_string("{{ 1 }}").render()


def warm(dag: Any) -> None:
    """For a run parent: load plugins, and compile as many templates as a moment allows."""
    preload()
    plugins.load()
    deadline = time.monotonic() + _WARMING_SECONDS
    with suppress(Exception):  # Whatever is wrong, the task that meets it will report it.
        env = environment(dag, native=dag.render_template_as_native_obj)
        for task in dag.tasks if getattr(env, "is_stock", False) else ():
            for source in _templates_in([getattr(task, "__dict__", {}).get(field) for field in task.template_fields]):
                env.from_string(source)
            if time.monotonic() > deadline:
                break


def _templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and ("{{" in value or "{%" in value):
        yield value
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(item)
