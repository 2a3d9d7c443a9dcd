"""Running one launch of a task, in this process."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from downwind.core.errands import TaskCallback
from downwind.core.messages import Errand, Launch
from downwind.core.outcomes import Failed, Outcome
from downwind.core.records import Error
from downwind.sdk import callbacks, errands, generation, listeners
from downwind.sdk.attempt import Attempt
from downwind.sdk.callbacks import events_of
from downwind.sdk.links import links_of
from downwind.sdk.log import task_log
from downwind.sdk.warming import warm

__all__ = ["events_of", "link_keys", "run_task", "warm"]


class TaskRunnerMarker:
    """The `component` that listeners hear is starting and stopping."""


def run_task(
    dag: Any, launch: Launch, report: Callable[[Outcome], Errand | None], instead: Callable[[Any], Any] | None = None
) -> None:
    """Calls `report` exactly once, then does the errand that it returns. A test may give work to do `instead`."""
    attempt = Attempt(dag, launch, instead)
    if attempt.ti.task is None:
        message = f"The DAG {dag.dag_id!r} had no task {attempt.ti.task_id!r} when its file was last executed."
        task_log.error("%s", message)
        report(Failed(Error("TaskNotFound", message)))
        return
    listeners.tell("on_starting", component=TaskRunnerMarker())
    try:
        with generation.running(dag):
            if errand := report(attempt.run()):
                _follow_up(dag, errand, attempt)
    finally:
        attempt.restore_environment()
    listeners.tell("before_stopping", component=TaskRunnerMarker())
    if isinstance(attempt.error, KeyboardInterrupt):
        raise attempt.error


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
