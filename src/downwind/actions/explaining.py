"""`why`: one sentence on where a DAG, a run or a task stands, with the root cause and the remedy."""

from __future__ import annotations

from dataclasses import replace

from msgspec import Struct

from downwind.actions import boards, deadlines, human_input, missing, outlook, why
from downwind.core import causes, reasons
from downwind.core.asks import FindRuns
from downwind.core.causes import Trail
from downwind.core.journal import Journal, Key
from downwind.core.reasons import Reason, command, moment, name_of
from downwind.core.records import Instance, RunRecord
from downwind.core.run import Run
from downwind.core.states import FAILURES, FINISHED, LAUNCHED, RunState, TaskState
from downwind.store import dags, history, runs
from downwind.store.database import Transaction

_LONGEST_VALUE = 80
_ENDED = {
    TaskState.SUCCESS: "succeeded",
    TaskState.FAILED: "failed",
    TaskState.UPSTREAM_FAILED: "did not run",
    TaskState.SKIPPED: "was skipped",
    TaskState.REMOVED: "was removed",
}
_RUN_CAUSES = {
    "timed_out": ("It outlasted its dagrun_timeout.", "Raise that, or find the task that was slow."),
    "all_tasks_deadlocked": (
        "None of its remaining tasks could ever start.",
        "Check the start_date and end_date of the tasks that they wait for.",
    ),
}


class Explanation(Struct, kw_only=True):
    sentence: str
    remedy: str = ""
    title: str
    """The kind of root cause, in a few words."""
    run_id: str | None = None
    path: list[str] = []
    """The tasks from the one that was asked about up to the root cause."""
    also: list[str] = []
    """What else is in the way, or worth knowing."""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.sentence, self.remedy, *(f"Also: {text}" for text in self.also)]))


def of_dag(tx: Transaction, dag_id: str) -> Explanation:
    """What holds up its oldest open run, or failed its latest; failing both, when its next is due."""
    dag = dags.get(tx, dag_id)
    if dag is None:
        return _said(f"There is no DAG {dag_id!r}", missing.unknown(tx, dag_id))
    if dag.is_stale:
        return _said(f"The DAG {dag_id!r} cannot run", missing.stale(tx, dag))
    ahead, outage, record = outlook.for_dag(tx, dag), why.outage(tx), _telling_run(tx, dag_id)
    if record and not (record.end_date and ahead[0].needs_user):
        told = of_run(tx, record)
    else:
        first = ahead.pop(0)
        first = replace(first, text=first.text.replace(f"The DAG {dag_id!r}", "It"))
        told = _said(f"The DAG {dag_id!r} starts no run now", first)
    others = [*ahead, missing.rival(tx, dag), outage]
    told.also += [str(other) for other in others if other and other.text[1:-1] not in str(told)]
    return told


def of_run(tx: Transaction, record: RunRecord) -> Explanation:
    told = _state_of_run(tx, record)
    told.also += deadlines.standing(tx, record)
    return told


def _state_of_run(tx: Transaction, record: RunRecord) -> Explanation:
    subject = f"The run {record.run_id}" + (
        f" of the partition {record.partition_key!r}" if record.partition_key else ""
    )
    if record.end_date:
        return _ended_run(tx, record, subject)
    board = boards.load(tx)
    run = board.runs.get(record.id)
    if run is None:
        return _waiting(tx, f"{subject} has not started", why.run_reason(tx, board, record), record)
    trail = causes.of_wait(board, run, (instance for instance in run if instance.state not in FINISHED))
    if trail is None:
        return _waiting(tx, f"{subject} has no task left", Reason("Ready", "It is about to end."), record)
    lead = f"{subject} waits for {name_of(trail.path[-1])!r}"
    return _waiting(tx, lead, _detailed(tx, run, trail), record, trail.path[-1:])


def of_task(tx: Transaction, record: RunRecord, task_id: str, map_index: int | None = None) -> Explanation:
    """Without an index, a mapped task is spoken for by its instances that wait, or else by those that failed."""
    board = None if record.end_date else boards.load(tx)
    run = (board and board.runs.get(record.id)) or runs.load(tx, record, Journal())
    chosen = [run.instances[task_id][one.map_index] for one in why.chosen(tx, record, task_id, map_index)]
    waiting = [instance for instance in chosen if instance.state not in FINISHED]
    if not waiting:
        unlucky = [one for one in chosen if one.state in FAILURES] or [
            one for one in chosen if one.state is not TaskState.SUCCESS
        ]
        return _ended_task(tx, run, causes.of_ending(run, unlucky) or Trail((chosen[0],)))
    trail = causes.of_wait(board, run, waiting) if board and record.id in board.runs else None
    if trail is None:
        reason = why.run_reason(tx, board, record) if board else reasons.run_ended(record.state)
        return _waiting(tx, f"{name_of(waiting[0])!r} waits", reason, record, (waiting[0],))
    first = trail.path[0]
    doing = "has not ended" if first.state in LAUNCHED else "waits"
    lead = f"{name_of(first)!r} {doing}{_up_to(trail, ' for ')}"
    return _waiting(tx, lead, _detailed(tx, run, trail), record, trail.path)


def _telling_run(tx: Transaction, dag_id: str) -> RunRecord | None:
    for state in (RunState.RUNNING, RunState.QUEUED):
        for record in runs.find(tx, FindRuns(dag_ids=(dag_id,), states=(state,), limit=1)):
            return record
    latest = runs.find(tx, FindRuns(dag_ids=(dag_id,), newest_first=True, limit=1))
    return next((record for record in latest if record.state is RunState.FAILED), None)


def _said(lead: str, reason: Reason, record: RunRecord | None = None, path: tuple[Instance, ...] = ()) -> Explanation:
    # Only a capital that begins the sentence goes. One that begins a name, as in KeyError, stays.
    first, space, rest = reason.text.partition(" ")
    text = f"{first.lower() if first.isalpha() and first.istitle() else first}{space}{rest}"
    return Explanation(
        sentence=f"{lead}: {text}" if text else f"{lead}.",
        remedy=reason.remedy,
        title=reason.title,
        run_id=record.run_id if record else None,
        path=[name_of(instance) for instance in path],
    )


def _waiting(
    tx: Transaction, lead: str, reason: Reason | None, record: RunRecord, path: tuple[Instance, ...] = ()
) -> Explanation:
    """What would pass by itself does not while there is no scheduler or no worker, so then that is the cause."""
    outage = why.outage(tx)
    goes_on = reason and reason.is_at_work and outage == reasons.no_worker()
    if outage and not goes_on and not (reason and reason.needs_user):
        return _said(lead, outage, record, path)
    told = _said(lead, reason or reasons.about_to_start(), record, path)
    told.also = [str(outage)] if outage else []
    return told


def _up_to(trail: Trail, joint: str) -> str:
    between, root = [repr(name_of(one)) for one in trail.path[1:-1]], repr(name_of(trail.path[-1]))
    if len(trail.path) == 1:
        return ""
    through = " and ".join(between) if len(between) <= 2 else f"{between[0]} and {len(between) - 1} more"
    return f"{joint}{root} (by way of {through})" if between else f"{joint}{root}"


def _detailed(tx: Transaction, run: Run, trail: Trail) -> Reason | None:
    """The root's reason, with what the task itself has left on record."""
    root, reason = trail.path[-1], trail.reason
    task = run.graph.tasks.get(root.task_id)
    if reason is None or task is None:
        return reason
    if root.state is TaskState.QUEUED:
        return why.delay(tx, root) or reason
    if root.state is TaskState.UP_FOR_RETRY and root.error:
        cause = history.latest_cause(tx, *run.key(root)) or str(root.error)
        return replace(reason, text=reason.text.replace("failed", f"failed ({_first_line(cause)})", 1))
    if root.state is TaskState.AWAITING_INPUT:
        return human_input.explained(tx, run.record, root, reason)
    if root.state is TaskState.DEFERRED or (task.is_sensor and root.state in (*LAUNCHED, TaskState.UP_FOR_RESCHEDULE)):
        fields = history.rendered_fields(tx, run.key(root))
        given = ", ".join(f"{name}={_cut(repr(value))}" for name, value in fields.items() if value)
        return replace(reason, text=f"{reason.text[:-1]} ({task.operator}{f' with {given}' * bool(given)}).")
    if root.state in LAUNCHED:
        return replace(reason, remedy=f"Watch it with {_logs(run.record, root, '--follow')}.")
    return reason


def _ended_run(tx: Transaction, record: RunRecord, subject: str) -> Explanation:
    assert record.end_date
    cause = history.latest_cause(tx, record.id) or ""
    lead = f"{subject} {_ENDED[TaskState(record.state)]} at {moment(record.end_date)}"
    if cause == "task_failure":
        run = runs.load(tx, record, Journal())
        failed = (one for leaf in run.graph.leaves for one in run.instances[leaf].values() if one.state in FAILURES)
        if trail := causes.of_ending(run, failed):
            root = trail.path[-1]
            lead += f", as {name_of(root)!r} {_ENDED[root.state]}"
            return _said(lead, _ending(tx, record, root), record, (root,))
    plain = "" if cause in ("success", "task_failure", "") else f"{cause}."
    return _said(lead, Reason(record.state.title(), *_RUN_CAUSES.get(cause, (plain, ""))), record)


def _ended_task(tx: Transaction, run: Run, trail: Trail) -> Explanation:
    first, root = trail.path[0], trail.path[-1]
    lead = f"{name_of(first)!r} {_ENDED[first.state]}"
    if root is not first:
        lead += f"{_up_to(trail, ', as ')} {_ENDED[root.state]}"
    elif first.end_date:
        lead += f" at {moment(first.end_date)}"
    return _said(lead, _ending(tx, run.record, root), run.record, trail.path)


def _ending(tx: Transaction, record: RunRecord, instance: Instance) -> Reason:
    """In the words that were recorded when it ended."""
    cause = history.latest_cause(tx, *Key(record.id, instance.task_id, instance.map_index)) or ""
    text = "" if cause in ("", "it succeeded") else f"{_first_line(cause)}."
    remedy = ""
    if instance.state is TaskState.FAILED:
        again = command("dags", "clear", record.dag_id, "--run-id", record.run_id, "--only-failed")
        look = f"Read {_logs(record, instance)}, then run" if instance.try_number else "Run"
        remedy = f"{look} it again with {again}."
    return Reason(instance.state.replace("_", " ").title(), text, remedy)


def _logs(record: RunRecord, instance: Instance, *more: str) -> str:
    index = reasons.index_option(instance)
    return command("tasks", "logs", record.dag_id, instance.task_id, record.run_id, *index, *more)


def _first_line(text: str) -> str:
    return _cut(text.partition("\n")[0].rstrip("."), 300)


def _cut(text: str, most: int = _LONGEST_VALUE) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
