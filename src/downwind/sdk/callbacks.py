"""Telling user code how a task or a run ended: callbacks, listeners and email. None of their faults changes a state."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from downwind.core.spec import RunEvent, TaskEvent
from downwind.sdk import listeners
from downwind.sdk.calling import call
from downwind.sdk.config import conf
from downwind.sdk.context import Context, set_current_context
from downwind.sdk.failures import format_traceback
from downwind.sdk.interrupts import Terminated
from downwind.sdk.log import task_log
from downwind.sdk.masking import masker
from downwind.sdk.states import TaskInstanceState
from downwind.sdk.templates import environment

_TASK_HOOKS: dict[TaskEvent, str] = {
    "success": "on_task_instance_success",
    "failure": "on_task_instance_failed",
    "retry": "on_task_instance_failed",
    "skipped": "on_task_instance_skipped",
}
_RUN_HOOKS = {"running": "on_dag_run_running", "success": "on_dag_run_success", "failure": "on_dag_run_failed"}
_ASSET_HOOKS = {"on_asset_changed": "asset", "on_dataset_changed": "dataset"}
_SUBJECT = "Airflow alert: {{ ti }}"  # Mail filters match on these words.
_BODY = (
    "Try {{ try_number }} out of {{ max_tries + 1 }}<br>Exception:<br>{{ exception_html }}<br>"
    'Log: <a href="{{ ti.log_url }}">Link</a><br>Host: {{ ti.hostname }}<br>'
)


def _callbacks(owner: Any, event: str) -> list[Callable[..., Any]]:
    given = getattr(owner, f"on_{event}_callback", None)
    return list(given) if isinstance(given, list | tuple) else [given] if given else []


def _emails(task: Any, event: str) -> bool:
    return bool(event in ("failure", "retry") and task.email and getattr(task, f"email_on_{event}"))


def events_of(task: Any) -> tuple[TaskEvent, ...]:
    """The endings of a task that someone must hear of."""
    assets_are_heard = task.outlets and any(map(listeners.of, _ASSET_HOOKS))
    return tuple(
        event
        for event, hook in _TASK_HOOKS.items()
        if _callbacks(task, event)
        or _emails(task, event)
        or listeners.of(hook)
        or (event == "success" and assets_are_heard)
    )


def run_events_of(dag: Any) -> tuple[RunEvent, ...]:
    return tuple(event for event in get_args(RunEvent) if _callbacks(dag, event) or listeners.of(_RUN_HOOKS[event]))


def guarded(what: str, function: Callable[..., Any], *args: Any) -> None:
    try:
        call(function, *args)
    except (KeyboardInterrupt, Terminated):
        raise
    except BaseException as error:
        task_log.error("%s failed:\n%s", what, format_traceback(error))


def fire(owner: Any, event: str, context: Context) -> None:
    for callback in _callbacks(owner, event):
        guarded(f"The on_{event}_callback {getattr(callback, '__name__', type(callback).__name__)}", callback, context)


def task_ended(event: TaskEvent, context: Context, error: BaseException | None) -> None:
    ti, task = context["ti"], context["task"]
    if error is not None or ti.dag_run.generation == 3:
        context["exception"] = error
    with set_current_context(context):
        fire(task, event, context)
        listeners.tell(_TASK_HOOKS[event], previous_state=TaskInstanceState.RUNNING, task_instance=ti, error=error)
        if event == "success" and task.outlets:
            _tell_of_assets([*task.outlets, *context["outlet_events"].sent_through(task.outlets)])
        if _emails(task, event):
            guarded(f"The email on {event}", _send_email, context, error)


def _tell_of_assets(outlets: list[Any]) -> None:
    for outlet in outlets:
        for hook, name in _ASSET_HOOKS.items() if getattr(outlet, "uri", None) else ():
            listeners.tell(hook, **{name: outlet})


def run_changed(event: RunEvent, context: Context) -> None:
    with set_current_context(context):
        fire(context["dag"], event, context)
        listeners.tell(_RUN_HOOKS[event], dag_run=context["dag_run"], msg=context["reason"])


def _send_email(context: Context, error: BaseException | None) -> None:
    from html import escape

    from downwind.sdk.email import send_email

    ti = context["ti"]
    facts = {"exception_html": escape(masker.text(str(error))).replace("\n", "<br>")}
    facts |= {"try_number": ti.try_number, "max_tries": ti.max_tries}

    def render(option: str, default: str) -> str:
        path = conf.get("email", option, fallback=None)
        source = Path(path).read_text("utf-8-sig") if path else default
        return masker.text(environment(context["dag"]).from_string(source).render({**context, **facts}))

    send_email(ti.task.email, render("subject_template", _SUBJECT), render("html_content_template", _BODY))
