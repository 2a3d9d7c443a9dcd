"""Putting a task's question to people, and taking their answer back to it."""

from __future__ import annotations

from typing import Any

from downwind.actions import edits, lookup
from downwind.actions.access import Forbidden
from downwind.actions.runs import save_edit
from downwind.core import asks, reasons, tries
from downwind.core.errors import Conflict, NotFound
from downwind.core.human_input import Answer, Person, check
from downwind.core.journal import Journal, Key
from downwind.core.reasons import Reason
from downwind.core.records import Instance, RunRecord
from downwind.core.run import Run
from downwind.core.states import TaskState
from downwind.store import human_input, instances, runs
from downwind.store.database import Transaction
from downwind.store.human_input import InputRequest

# A task still runs while its notifiers do, and the first of them may bring an answer before the last has ended.
_OPEN_STATES = (TaskState.AWAITING_INPUT, TaskState.RUNNING)


def pose(tx: Transaction, ask: asks.PoseQuestion, launch_id: str | None) -> None:
    key, instance = _asker(tx, ask, launch_id)
    earlier = human_input.get(tx, key, instance.try_number)
    if earlier and not earlier.is_closed and earlier.question == ask.question:
        return  # It was sent again, and may have been answered since.
    human_input.put(tx, InputRequest(key=key, try_number=instance.try_number, question=ask.question, created_at=tx.now))


def collect(tx: Transaction, ask: asks.CollectAnswer, launch_id: str | None) -> Answer | None:
    key, instance = _asker(tx, ask, launch_id)
    request = human_input.get(tx, key, instance.try_number)
    if request is None:
        return None
    question, request.is_closed = request.question, True
    if request.answer is None and question.defaults is not None:
        request.answer = Answer(question.defaults, question.default_input, tx.now)
    human_input.put(tx, request)
    return request.answer


def current(tx: Transaction, run: RunRecord, instance: Instance) -> InputRequest:
    request = human_input.get(tx, Key(run.id, instance.task_id, instance.map_index), instance.try_number)
    if request is None or instance.queued_at is None:
        raise NotFound(f"The task {reasons.name_of(instance)!r} has asked for no input in the run {run.run_id!r}.")
    return request


def is_open(request: InputRequest, instance: Instance) -> bool:
    return request.answer is None and not request.is_closed and instance.state in _OPEN_STATES


def respond(
    tx: Transaction,
    record: RunRecord,
    task_id: str,
    map_index: int,
    username: str,
    options: list[str],
    params: dict[str, Any],
) -> Answer:
    instance = edits.instance(tx, record, task_id, map_index)
    request = current(tx, record, instance)
    _admit(request, instance, username)
    answer = request.answer = Answer(tuple(options), params, tx.now, Person(username, username))
    check(request.question, answer)
    human_input.put(tx, request)
    if instance.state is TaskState.AWAITING_INPUT:
        run = runs.load(tx, record, Journal())
        tries.schedule(run, run.instances[task_id][map_index], f"{username} answered", tx.now)
        save_edit(tx, run)
    return answer


def is_answered(tx: Transaction, run: Run, instance: Instance) -> bool:
    """Whether there is an answer that the task has yet to collect."""
    request = human_input.get(tx, run.key(instance), instance.try_number)
    return bool(request and request.answer and not request.is_closed)


def explained(tx: Transaction, run: RunRecord, instance: Instance, reason: Reason) -> Reason:
    """Why a task waits, with what it asks and how to answer."""
    request = human_input.get(tx, Key(run.id, instance.task_id, instance.map_index), instance.try_number)
    if request is None:
        return reason
    question, people = request.question, [person.id for person in request.question.assigned_users]
    index = reasons.index_option(instance)
    command = reasons.command("inbox", "answer", run.dag_id, run.run_id, instance.task_id, "OPTION", *index)
    text = f"{reason.text} It asks {question.subject!r}, with the options {reasons.listed(question.options)}."
    text += f" It is assigned to {reasons.listed(people)}." * bool(people)
    return reasons.lasting(reason.title, text, f"Answer in the inbox, or with {command}.")


def _admit(request: InputRequest, instance: Instance, username: str) -> None:
    if answer := request.answer:
        how = f"by {answer.by.name}" if answer.by else "with its defaults"
        raise Conflict(f"This was answered {how} at {reasons.moment(answer.at)}. Clear the task to be asked again.")
    if not request.question.is_for(username):
        people = reasons.listed([person.id for person in request.question.assigned_users])
        raise Forbidden(f"The user {username!r} may not answer this, as it is assigned to {people}.")
    if not is_open(request, instance):
        raise Conflict(f"The task no longer waits for an answer: it is {instance.state}. Clear it to be asked again.")


def _asker(tx: Transaction, ask: asks.PoseQuestion | asks.CollectAnswer, launch_id: str | None) -> tuple[Key, Instance]:
    key = Key(lookup.run(tx, ask.dag_id, ask.run_id).id, ask.task_id, ask.map_index)
    instance = instances.get(tx, key)
    if instance is None or instance.launch_id != launch_id:
        raise Conflict("Only the running try of a task can ask for input.")
    return key, instance
