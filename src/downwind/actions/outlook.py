"""When a DAG gets its next run, or why it gets none."""

from __future__ import annotations

from collections.abc import Iterator

from downwind.actions.dags import closure, hold
from downwind.core import reasons
from downwind.core.asks import FindRuns
from downwind.core.assets import AllOf, AnyOf, Condition, awaited, link_name
from downwind.core.graph import Graph
from downwind.core.partitions.keys import ByAssets
from downwind.core.reasons import Reason, command, lasting, moment
from downwind.core.schedules import Custom, Never, Once, Plan
from downwind.core.states import RunState, RunType
from downwind.store import assets, dags, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

_TITLE = "Next Run"


def next_plan(tx: Transaction, dag: DagRecord, graph: Graph) -> Plan | None:
    """As the scheduler stored it or, if none has looked yet, as it will."""
    if dag.next_plan or dag.schedule_error or isinstance(graph.spec.schedule, Custom):
        return dag.next_plan
    try:
        return graph.spec.schedule.next(dag.last_interval, graph.bounds, tx.now)
    except (ValueError, OverflowError):  # As for a cron expression that names 30 February.
        return None


def for_dag(tx: Transaction, dag: DagRecord) -> list[Reason]:
    """One reason for each thing that makes the DAG's runs: its schedule, and its assets."""
    if reason := closure(dag):
        return [reason]
    graph = dags.graph(tx, dag.version_id)
    found = [*_by_schedule(tx, dag, graph), *_by_assets(tx, graph)]
    return found or [Reason(_TITLE, "It has no schedule.", _by_hand(dag))]


def _by_schedule(tx: Transaction, dag: DagRecord, graph: Graph) -> Iterator[Reason]:
    if isinstance(graph.spec.schedule, Never):
        return
    if not tx.settings.use_job_schedule:
        yield lasting(_TITLE, "[scheduler] use_job_schedule is off, so no schedule makes runs.", _by_hand(dag))
    elif not graph.spec.allows(RunType.SCHEDULED):
        yield lasting(_TITLE, "Its allowed_run_types leave out scheduled runs.", "Add them there.")
    elif reason := hold(tx, dag):
        yield reason
    elif dag.schedule_error:
        yield lasting(_TITLE, f"Its timetable fails ({dag.schedule_error}).", "Put the timetable right.")
    elif plan := next_plan(tx, dag, graph):
        yield _due(tx, graph) if plan.run_after <= tx.now else _not_due(tx, dag, graph, plan)
    else:
        yield _exhausted(dag, graph)


def _not_due(tx: Transaction, dag: DagRecord, graph: Graph, plan: Plan) -> Reason:
    start, due = graph.spec.start_date, moment(plan.run_after)
    if start and start > tx.now:
        text = f"Its start_date, {moment(start)}, is in the future, so its first run is due at {due}."
        return Reason(_TITLE, text, "Give it an earlier start_date that is fixed, and not worked out from the clock.")
    span = f", when its data interval from {moment(plan.interval.start)} ends" * (plan.interval.start < plan.run_after)
    return Reason(_TITLE, f"Its next run is due at {due}{span}.", _by_hand(dag))


def _exhausted(dag: DagRecord, graph: Graph) -> Reason:
    spec = graph.spec
    if isinstance(spec.schedule, Once) and dag.last_interval:
        return Reason(_TITLE, "Its schedule is @once, and it has had that run.", _by_hand(dag))
    if isinstance(spec.schedule, Custom):
        return Reason(_TITLE, f"Its timetable {spec.schedule.name} has offered no next run.", _by_hand(dag))
    if spec.end_date:
        return Reason(_TITLE, f"Its end_date, {moment(spec.end_date)}, leaves no date to run.", "Move or remove it.")
    if spec.start_date is None:
        return lasting(_TITLE, "It has no start_date to count from.", "Give it one.")
    return Reason(_TITLE, "Its schedule has no more dates.", _by_hand(dag))


def _by_assets(tx: Transaction, graph: Graph) -> Iterator[Reason]:
    spec = graph.spec
    if spec.asset_condition is None:
        return
    lacking = awaited(spec.asset_condition, assets.owed_samples(tx, spec.dag_id))
    names = set(map(link_name, lacking))
    if not spec.allows(RunType.ASSET_TRIGGERED):
        yield lasting(_TITLE, "Its allowed_run_types leave out runs that assets trigger.", "Add them there.")
    elif isinstance(spec.partitioning, ByAssets):
        from downwind.actions import partition_waits  # Loaded only where a DAG needs the mappers.

        yield from partition_waits.for_dag(tx, spec.dag_id, spec.asset_condition, spec.partitioning)
    elif names:
        remedy = f"See which task makes one with {command('assets', 'details', '--name', min(names))}."
        which = f"{'one or more of ' * _has_choice(spec.asset_condition)}the assets" if len(names) > 1 else "the asset"
        yield Reason(_TITLE, f"It waits for {which} {reasons.listed(names)}.", remedy)
    else:
        yield _due(tx, graph)


def _has_choice(condition: Condition) -> bool:
    return isinstance(condition, AnyOf) or (isinstance(condition, AllOf) and any(map(_has_choice, condition.parts)))


def _due(tx: Transaction, graph: Graph) -> Reason:
    limit = graph.spec.max_active_runs
    running = runs.find(tx, FindRuns(dag_ids=(graph.spec.dag_id,), states=(RunState.RUNNING,)))
    holders = [run.run_id for run in running if run.backfill_id is None]
    if len(holders) < limit:
        return Reason(_TITLE, "Its next run is due.")
    full = reasons.run_limit(limit, holders)
    return Reason(_TITLE, f"Its next run is due, but {full.text}", full.remedy, needs_user=full.needs_user)


def _by_hand(dag: DagRecord) -> str:
    return f"To start a run now: {command('dags', 'trigger', dag.dag_id)}."
