"""Doing an errand in a fresh process: callbacks that no live task can call, and questions to a user's timetable."""

from __future__ import annotations

import json
from contextlib import nullcontext, suppress
from typing import Any

from downwind.core.errands import (
    ArchiveLogs,
    DeadlineMissed,
    FindSecret,
    InferInterval,
    Job,
    ListPlugins,
    MapKeys,
    PlaceDeadline,
    PlanRuns,
    RestoreLog,
    RunCallback,
    SendEmail,
    TaskCallback,
    TestConnection,
)
from downwind.sdk import callbacks, generation, plugins, secrets
from downwind.sdk.connection import Connection
from downwind.sdk.context import Context, set_current_context
from downwind.sdk.context_keys import adopt, run_context
from downwind.sdk.dag_run import DagRun
from downwind.sdk.exceptions import AirflowNotFoundException
from downwind.sdk.failures import exception_of, shown_text
from downwind.sdk.log import task_log
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.timetables import infer_interval, plan_runs


def perform(dag: Any, job: Job) -> object:
    """`dag` is None for the jobs that concern none."""
    with generation.running(dag) if dag is not None else nullcontext():
        match job:
            case PlanRuns() if dag.timetable.partitioned:
                from downwind.sdk.timetables.partitioned import plan_partitions

                return plan_partitions(dag.timetable, job)
            case PlanRuns():
                return plan_runs(dag.timetable, job.last, job.bounds, job.limit)
            case InferInterval():
                return infer_interval(dag.timetable, job.moment)
            case MapKeys():
                return dag.timetable.routes(job.events)
            case TestConnection():
                return _test_connection(job.conn_id)
            case FindSecret():
                return _find_secret(job)
            case ListPlugins():
                return plugins.listing()
            case TaskCallback():
                _task_callback(dag, job)
            case RunCallback():
                _run_callback(dag, job)
            case DeadlineMissed() | PlaceDeadline():
                from downwind.sdk import misses

                return misses.perform(dag, job)
            case ArchiveLogs() | RestoreLog():
                from downwind.sdk.log_archive import LogArchive

                return LogArchive().store(job.logs) if isinstance(job, ArchiveLogs) else LogArchive().restore(job.log)
            case SendEmail():
                from downwind.sdk.email import send_email

                send_email(job.to, job.subject, job.html)
    return None


def _test_connection(conn_id: str) -> tuple[bool, str]:
    try:
        passed, message = Connection.get(conn_id).test_connection()
    except AirflowNotFoundException as error:
        passed, message = False, str(error)
    return bool(passed), shown_text(str(message))


def _find_secret(job: FindSecret) -> object:
    if job.kind == "connection":
        connection = secrets.connection(job.name)
        return connection.to_record() if connection else None
    value = secrets.variable(job.name)
    return value if isinstance(value, str | None) else json.dumps(value, default=str)  # As from a YAML file.


def _context_of(ti: TaskInstance) -> Context:
    context = ti.get_template_context()
    # What a mapped task was expanded over may be gone by now. Its callbacks are still there to be called.
    with suppress(Exception), set_current_context(context):
        adopt(context, ti.task.for_execution(context))
    return context


def _task_callback(dag: Any, job: TaskCallback) -> None:
    ti = TaskInstance.of(job.instance, DagRun(job.run, dag))
    if ti.task is None:
        task_log.warning("The task %r is no longer in its DAG, so its callbacks were not called.", ti.task_id)
        return
    error = job.instance.error if job.event in ("failure", "retry") else None
    callbacks.task_ended(job.event, _context_of(ti), exception_of(error) if error else None)


def _run_callback(dag: Any, job: RunCallback) -> None:
    run = DagRun(job.run, dag)
    ti = TaskInstance.of(job.instance, run) if job.instance else None
    context = _context_of(ti) if ti and ti.task else run_context(dag, run)
    context["reason"] = job.reason
    callbacks.run_changed(job.event, context)
