"""Handing a task over to a trigger, and taking it up again."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any

from downwind.core.assets import TriggerSpec
from downwind.core.outcomes import Deferred
from downwind.core.records import Deferral
from downwind.sdk import serde
from downwind.sdk.exceptions import TaskDeferralError, TaskDeferralTimeout, TaskDeferred
from downwind.sdk.log import task_log
from downwind.sdk.triggers import trigger_spec

TRIGGER_FAIL_REPR = "__fail__"
TRIGGER_TIMEOUT = "Trigger timeout"


def _deferred(trigger: TriggerSpec, method: str, kwargs: dict[str, Any] | None, timeout: timedelta | None) -> Deferred:
    if not (isinstance(method, str) and isinstance(trigger.classpath, str)):
        raise TypeError("To defer, `method_name` and the class name from the trigger's serialize() must be text.")
    task_log.info("Deferred to %s.", trigger.classpath)
    timeout_at = None if timeout is None else datetime.now(UTC) + timedelta(seconds=timeout.total_seconds())
    return Deferred(Deferral(trigger, method, serde.dumps(kwargs or {}, faithful=True)), timeout_at)


def as_requested(request: TaskDeferred) -> Deferred:
    return _deferred(trigger_spec(*request.trigger.serialize()), request.method_name, request.kwargs, request.timeout)


def from_the_start(task: Any) -> Deferred:
    """For `start_from_trigger`. An argument that is also a template field takes its rendered value."""
    start = task.start_trigger_args
    kwargs = {
        name: getattr(task, name) if name in task.template_fields else value
        for name, value in (start.trigger_kwargs or {}).items()
    }
    return _deferred(trigger_spec(start.trigger_cls, kwargs), start.next_method, start.next_kwargs, start.timeout)


def next_call(deferral: Deferral) -> dict[str, Any]:
    """The `next_method` and `next_kwargs` of `resume_execution`."""
    if deferral.awaits_input:
        from downwind.sdk.human_input import answer_event

        return {"next_method": deferral.method, "next_kwargs": serde.loads(deferral.kwargs) | {"event": answer_event()}}
    if deferral.timed_out:
        return {"next_method": TRIGGER_FAIL_REPR, "next_kwargs": {"error": TRIGGER_TIMEOUT}}
    if error := deferral.error:
        kwargs = {"error": f"Trigger failure: {error}", "traceback": error.traceback.splitlines()}
        return {"next_method": TRIGGER_FAIL_REPR, "next_kwargs": kwargs}
    event = serde.loads(deferral.event or "null")
    return {"next_method": deferral.method, "next_kwargs": serde.loads(deferral.kwargs) | {"event": event}}


def resume(task: Any, next_method: str, next_kwargs: dict[str, Any] | None, context: Any) -> Any:
    kwargs = next_kwargs or {}
    if next_method != TRIGGER_FAIL_REPR:
        return getattr(task, next_method)(context, **kwargs)
    if kwargs.get("traceback"):
        task_log.error("The trigger failed:\n%s", "\n".join(kwargs["traceback"]))
    error = kwargs.get("error", "Trigger failure")
    raise TaskDeferralTimeout(error) if error == TRIGGER_TIMEOUT else TaskDeferralError(error)
