"""A task's side of asking a person: posing the question, waiting without a process, and reading the answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from downwind.core.asks import CollectAnswer, PoseQuestion
from downwind.core.assets import TriggerSpec
from downwind.core.human_input import Question
from downwind.core.outcomes import Deferred
from downwind.core.records import Deferral
from downwind.sdk import channel, serde, timezone
from downwind.sdk.context import get_current_context
from downwind.sdk.exceptions import AirflowFailException, TaskAwaitingInput
from downwind.sdk.failures import shown_text
from downwind.sdk.log import task_log

if TYPE_CHECKING:
    from downwind.sdk.task_instance import TaskInstance


class HITLUser(TypedDict):
    id: str
    name: str


def upsert_hitl_detail(
    ti_id: object,
    options: Sequence[str],
    subject: str,
    body: str | None = None,
    defaults: Sequence[str] | None = None,
    multiple: bool = False,
    params: Mapping[str, Any] | None = None,
    assigned_users: Sequence[HITLUser] | None = None,
) -> None:
    """Put the running task's question in the inbox. `raise TaskAwaitingInput(...)` then waits for the answer."""
    ti = get_current_context()["ti"]
    if str(ti_id) != str(ti.id):
        raise ValueError("A task can ask only for itself. Pass context['ti'].id as ti_id.")
    fields = {
        "subject": shown_text(str(subject)),
        "body": None if body is None else shown_text(str(body)),
        "options": options,
        "defaults": defaults,
        "multiple": multiple,
        "params": {name: _field(param) for name, param in (params or {}).items()},
        "assigned_users": assigned_users or (),
    }
    try:
        question = msgspec.convert(fields, Question)
    except msgspec.ValidationError as error:
        raise TypeError(f"The request for input is malformed: {error}") from None
    channel.ask(PoseQuestion(ti.dag_id, ti.run_id, ti.task_id, ti.map_index, question))


def parked(signal: TaskAwaitingInput, ti: TaskInstance) -> Deferred:
    timeout = timedelta(seconds=signal.timeout) if isinstance(signal.timeout, int | float) else signal.timeout
    if ti.dag_run.record.triggered_by == "test":
        if timeout is None:
            raise AirflowFailException(
                "Nobody can answer in a test run. Give this task a response_timeout and defaults, or a stand-in result."
            )
        timeout = timedelta()
    task_log.info("Waiting for an answer.")
    kwargs = serde.dumps(signal.kwargs or {}, faithful=True)
    timeout_at = None if timeout is None else datetime.now(UTC) + timedelta(seconds=timeout.total_seconds())
    return Deferred(Deferral(TriggerSpec("", "{}"), signal.method_name, kwargs, awaits_input=True), timeout_at)


def answer_event() -> dict[str, Any]:
    """What the running task resumes with."""
    ti = get_current_context()["ti"]
    answer = channel.ask(CollectAnswer(ti.dag_id, ti.run_id, ti.task_id, ti.map_index))
    if answer is None:
        return {"error": "Nobody answered in time, and there are no defaults.", "error_type": "timeout"}
    return {
        "chosen_options": list(answer.chosen_options),
        "params_input": answer.params_input,
        "responded_at": answer.at.astimezone(timezone.utc),
        "responded_by_user": answer.by and msgspec.structs.asdict(answer.by),
        "timedout": answer.by is None,
    }


def _field(param: Any) -> dict[str, Any]:
    """From a serialized `Param`, or a bare value."""
    if isinstance(param, Mapping) and param.keys() >= {"value", "description", "schema"}:
        return {"default": param["value"], "description": param["description"], "schema": param["schema"]}
    return {"default": param}
