"""Answering what user code asks through the task channel."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from msgspec import Raw

from downwind.actions import human_input, lookup, reruns, state_stores
from downwind.actions.runs import Trigger, manual_run, occupant, trigger
from downwind.core import asks, wire
from downwind.core.errors import Conflict, Invalid, NotFound, Refused
from downwind.core.journal import Key, launch_prefix
from downwind.core.messages import Reply, Request
from downwind.core.names import check_xcom_key
from downwind.core.records import RunRecord, VariableRecord
from downwind.store import assets, connections, dags, instances, receipts, runs, specs, variables, xcoms
from downwind.store.database import Transaction, is_outage

log = logging.getLogger(__name__)

Write = (
    asks.SetVariable
    | asks.DeleteVariable
    | asks.PushXCom
    | asks.PoseQuestion
    | asks.CollectAnswer
    | asks.TriggerRun
    | asks.SetState
    | asks.DeleteState
)


def reply(request: Request, answer: Callable[[], object]) -> Reply:
    """Only an outage is raised. A request that fails for any other reason would do so each time it was sent."""
    try:
        return Reply(request.id, wire.raw(answer()))
    except Refused as refusal:
        return Reply.refusing(request.id, refusal)
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("A %s could not be answered.", type(request.body).__name__)
        return Reply.refusing(request.id, Refused(f"{type(error).__name__}: {getattr(error, 'orig', error)}"))


def read(tx: Transaction, ask: asks.Ask[Any]) -> object:
    match ask:
        case asks.PullXComs():
            return xcoms.pull(tx, ask)
        case asks.ListXComIndexes():
            return xcoms.indexes(tx, ask)
        case asks.GetVariable():
            variable = variables.get(tx, ask.key)
            return variable and variable.value
        case asks.ListVariables():
            return [key for key in variables.keys(tx) if key.startswith(ask.prefix)]
        case asks.GetConnection():
            return connections.get(tx, ask.conn_id)
        case asks.FindRuns():
            return runs.find(tx, ask)
        case asks.FindInstances():
            return [_instances_of(tx, run, ask) for run in runs.find(tx, ask.runs)]
        case asks.GetDag():
            return _facts(tx, ask.dag_id)
        case asks.GetAsset():
            found = assets.find(tx, ask.ref)
            return found and found[1]
        case asks.FindAssetEvents():
            return assets.find_events(tx, ask)
        case asks.GetState():
            return state_stores.read(tx, ask)
        case asks.GetTriggeringEvents():
            return assets.consumed(tx, ask.dag_id, ask.run_id)
    raise Invalid(f"{type(ask).__name__} is no question that can be answered here.")


def receipt_of(request: Request, speaker: str | None) -> str:
    """Around a takeover a launch's request reaches both a scheduler and an API server, which must agree on this."""
    return f"{speaker}:{request.id}"


def write(tx: Transaction, ask: Write, launch_id: str | None, receipt: str) -> Raw:
    """A request that is sent again, because its reply was lost, has the same receipt. It gets the first answer."""
    answer = receipts.answer_to(tx, receipt)
    if answer is None:
        answer = wire.raw(_write(tx, ask, launch_id))
        receipts.add(tx, receipt, answer)
    return answer


def _write(tx: Transaction, ask: Write, launch_id: str | None) -> object:
    match ask:
        case asks.SetVariable():
            variables.put(tx, VariableRecord(ask.key, ask.value, ask.description))
        case asks.DeleteVariable():
            variables.remove(tx, ask.key)
        case asks.PushXCom():
            _push(tx, ask, launch_id)
        case asks.SetState() | asks.DeleteState():
            state_stores.write(tx, ask, launch_id)
        case asks.PoseQuestion():
            human_input.pose(tx, ask, launch_id)
        case asks.CollectAnswer():
            return human_input.collect(tx, ask, launch_id)
        case asks.TriggerRun():
            return _trigger(tx, ask)
    return None


def _push(tx: Transaction, ask: asks.PushXCom, launch_id: str | None) -> None:
    check_xcom_key(ask.key)
    owner = Key(lookup.run(tx, ask.dag_id, ask.run_id).id, ask.task_id, ask.map_index)
    instance = instances.get(tx, owner)
    if instance is None:
        raise NotFound(f"The run {ask.run_id!r} has no task {ask.task_id!r} at map index {ask.map_index}.")
    # A task may push on another's behalf, but one that is being stopped must leave nothing to a later try of its own.
    if launch_id and launch_id != instance.launch_id and launch_id.startswith(launch_prefix(owner)):
        raise Conflict("This try was cleared, so what it pushes is no longer wanted.")
    xcoms.replace(tx, owner, ask.key, ask.value)


def _instances_of(tx: Transaction, run: RunRecord, ask: asks.FindInstances) -> asks.RunInstances:
    found = instances.of_run(tx, run.id, task_ids=ask.task_ids, map_index=ask.map_index, states=ask.states)
    return asks.RunInstances(run, found)


def _facts(tx: Transaction, dag_id: str) -> asks.DagFacts | None:
    dag, spec = dags.get(tx, dag_id), specs.latest_of(tx, dag_id)
    if dag is None or spec is None:
        return None
    return asks.DagFacts(spec, dag.file, dag.is_paused, dag.is_stale, dag.next_run_after)


def _trigger(tx: Transaction, ask: asks.TriggerRun) -> RunRecord:
    wanted = Trigger(
        dag_id=ask.dag_id,
        triggered_by="operator",
        run_id=ask.run_id,
        logical_date=ask.logical_date,
        run_after=ask.run_after,
        conf=ask.conf,
        note=ask.note,
    )
    spec = lookup.runnable_graph(tx, ask.dag_id).spec
    existing = occupant(tx, manual_run(spec, wanted, tx.now)) if ask.reset else None
    if existing is None:
        return trigger(tx, wanted)
    reruns.clear(tx, reruns.Selection(dag_id=ask.dag_id, run_id=existing.run_id), "a task triggered it again")
    return lookup.run(tx, ask.dag_id, existing.run_id)
