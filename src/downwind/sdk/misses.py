"""A worker's part in deadlines and SLAs: working out when one falls, and telling user code that it was missed."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

import msgspec

from downwind.core import wire
from downwind.core.deadlines import DeadlineSpec
from downwind.core.errands import DeadlineMissed, PlaceDeadline
from downwind.core.records import RunRecord
from downwind.sdk import timezone
from downwind.sdk.callbacks import guarded
from downwind.sdk.calling import call, determine_kwargs
from downwind.sdk.context import Context
from downwind.sdk.dag_run import DagRun
from downwind.sdk.deadlines import AsyncCallback, Callback, DeadlineAlert, VariableInterval
from downwind.sdk.email import get_email_address_list, send_email
from downwind.sdk.log import task_log
from downwind.sdk.notifier import BaseNotifier
from downwind.sdk.task_arguments import as_list


@dataclass
class SlaMiss:
    dag_id: str
    task_id: str
    execution_date: datetime
    timestamp: datetime
    description: str | None = None
    email_sent: bool = False
    notification_sent: bool = False

    def __repr__(self) -> str:
        return str((self.dag_id, self.task_id, self.execution_date.isoformat()))


def perform(dag: Any, job: DeadlineMissed | PlaceDeadline) -> datetime | None:
    if isinstance(job, PlaceDeadline):
        return _place(dag, job)
    (_tell_of_sla if job.late_tasks else _tell_of_deadline)(dag, job)
    return None


def _place(dag: Any, job: PlaceDeadline) -> datetime | None:
    alert, base = _alert(dag, job.deadline.spec), job.base
    if job.deadline.spec.is_custom:
        known = {"dag_id": job.run.dag_id, "run_id": job.run.run_id}
        base = alert.reference._evaluate_with(
            session=None, **{key: known[key] for key in alert.reference.required_kwargs}
        )
    interval = alert.interval.resolve() if isinstance(alert.interval, VariableInterval) else alert.interval
    return base and timezone.convert_to_utc(base) + interval


def _tell_of_deadline(dag: Any, job: DeadlineMissed) -> None:
    deadline = job.deadline
    task_log.warning("The run missed its deadline of %s.", deadline.due_at)
    facts = {"id": deadline.deadline_id, "deadline_time": timezone.coerce_datetime(deadline.due_at)}
    context = Context({"dag_run": _as_the_api_gives(job.run, dag), "deadline": facts})
    callback = _alert(dag, deadline.spec).callback
    guarded(f"The deadline's callback {callback.path}", _call_back, callback, context)


def _alert(dag: Any, spec: DeadlineSpec) -> DeadlineAlert:
    """The file may have been edited since the run was made, so this is the nearest alert with the same callback."""
    alike: dict[int, DeadlineAlert] = {
        position: alert
        for position, alert in enumerate(dag.deadline or ())
        if (alert.name, alert.to_spec(position).callback) == (spec.name, spec.callback)
    }
    if not alike:
        raise LookupError(f"The DAG no longer has the deadline alert {spec.name or spec.callback!r}.")
    return alike[min(alike, key=lambda position: abs(position - spec.position))]


def _as_the_api_gives(run: RunRecord, dag: Any) -> dict[str, Any]:
    hidden = ("id", "run_id", "version_id", "triggering_user", "only_tasks", "pinned_file")
    fields = {name: value for name, value in msgspec.structs.asdict(run).items() if name not in hidden}
    fields |= {
        "dag_run_id": run.run_id,
        "triggering_user_name": run.triggering_user,
        "bundle_version": run.bundle_version,
    }
    fields |= {"dag_display_name": dag.dag_display_name, "last_scheduling_decision": run.end_date or run.start_date}
    fields["duration"] = (run.end_date - run.start_date).total_seconds() if run.end_date and run.start_date else None
    plain: dict[str, Any] = wire.decode(wire.encode(fields), dict[str, Any])
    return plain


def _call_back(callback: Callback, context: Context) -> None:
    target = callback.target()
    if isinstance(target, BaseNotifier):
        result = target
    elif isinstance(target, type) and issubclass(target, BaseNotifier):
        result = target(**callback.kwargs)
    else:
        result = target(**callback.kwargs, **determine_kwargs(target, (), {"context": context}))
    if isinstance(result, BaseNotifier):
        result.context = context
        is_async = type(result).async_notify is not BaseNotifier.async_notify
        if not (is_async and isinstance(callback, AsyncCallback)):
            result(context)
            return
    if inspect.isawaitable(result):
        call(_finish, result)
    elif isinstance(target, type) and callable(result):
        call(result, context)


async def _finish(work: Awaitable[object]) -> None:
    await work


def _tell_of_sla(dag: Any, job: DeadlineMissed) -> None:
    """In the form that Airflow 2 gave."""
    date = timezone.coerce_datetime(job.run.logical_date or job.run.run_after)
    slas = [SlaMiss(dag.dag_id, task_id, date, job.deadline.updated_at) for task_id in job.late_tasks]
    instances = DagRun(job.run, dag).get_task_instances()
    blocking = [ti for ti in instances if ti.state != "success" and ti.task_id in dag.task_dict]
    for ti in blocking:
        ti.task = dag.task_dict[ti.task_id]
    late_text, blocking_text = (
        "\n".join(f"{one.task_id} on {date.isoformat()}" for one in tasks) for tasks in (slas, blocking)
    )
    task_log.warning("These tasks missed their SLA: %s.", ", ".join(job.late_tasks))
    for callback in as_list(dag.sla_miss_callback):
        if isinstance(callback, BaseNotifier):
            names = ("dag", "task_list", "blocking_task_list", "slas", "blocking_tis")
            context = Context(zip(names, (dag, late_text, blocking_text, slas, blocking), strict=True))
            guarded("The sla_miss_callback", callback, context)
        else:
            guarded("The sla_miss_callback", callback, dag, late_text, blocking_text, slas, blocking)
    tasks = (dag.task_dict[task_id] for task_id in job.late_tasks if task_id in dag.task_dict)
    if addresses := sorted({address for task in tasks for address in get_email_address_list(task.email or ())}):
        body = f"Late:<pre>{escape(late_text)}</pre>Yet to succeed:<pre>{escape(blocking_text)}</pre>"
        # Mail filters match on this subject.
        guarded("The email on an SLA", send_email, addresses, f"[airflow] SLA miss on DAG={dag.dag_id}", body)
