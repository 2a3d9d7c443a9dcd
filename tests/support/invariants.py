"""What must be true of a stored database, whatever was done to the processes around it.

`check(database)` holds at any moment, also under load and in a backup. `check(database, quiet=True)` adds what holds
once all work has been given time to end.
"""

from collections import Counter, defaultdict
from functools import cached_property

from sqlalchemy import select

from downwind.core.assets import awaited
from downwind.core.journal import Key, launch_prefix
from downwind.core.states import FINISHED, LAUNCHED, MOVES, SUSPENDED, RunState, RunType, TaskState
from downwind.store import assets, backfills, dags, errands, instances, pools, runs, tables, xcoms

_AT_REST = FINISHED | {TaskState.NONE}
_NEEDS = {
    **dict.fromkeys(LAUNCHED, "launch_id"),
    **dict.fromkeys(SUSPENDED, "deferral"),
    **dict.fromkeys((TaskState.UP_FOR_RETRY, TaskState.UP_FOR_RESCHEDULE), "due_at"),
    **dict.fromkeys(FINISHED, "end_date"),
}


def check(database, **options):
    found = violations(database, **options)
    assert not found, "\n".join(found[:20])


def violations(database, *, quiet=False, limits=True):
    """Pass `limits=False` if a limit was lowered while work was running, as that stops nothing."""
    rules = [*ALWAYS, *([_limits_are_kept] if limits else ()), *(WHEN_QUIET if quiet else ())]
    with database.read() as tx:
        stored = _Stored(tx)
        return [violation for rule in rules for violation in rule(stored)]


class _Stored:
    def __init__(self, tx):
        self.tx = tx
        self.dags = {dag.dag_id: dag for dag in dags.every(tx)}
        self.runs = {row["id"]: runs.from_row(row) for row in self.rows(tables.runs)}
        self.instances = {_key(row): instances.from_row(row) for row in self.rows(tables.task_instances)}

    def rows(self, table):
        return self.tx.execute(_EVERY[table]).mappings().all()

    def spec(self, version_id):
        return dags.graph(self.tx, version_id).spec

    def name(self, key):
        run = self.runs[key.run]
        return f"{run.dag_id} {run.run_id}" + (f" {key.task_id}[{key.map_index}]" if key.task_id else "")

    @cached_property
    def active_dags(self):
        return {dag_id: dag for dag_id, dag in self.dags.items() if not (dag.is_paused or dag.is_stale)}


_EVERY = {table: select(table).order_by(*table.primary_key) for table in tables.metadata.tables.values()}


def _key(row):
    return Key(row["run"], row["task_id"], row["map_index"])


# At any moment.


def _nothing_dangles(stored):
    """For the references that have no foreign key."""
    versions = {row["id"] for row in stored.rows(tables.dag_versions)}
    for owner in (*stored.dags.values(), *stored.runs.values()):
        if owner.version_id not in versions:
            yield f"{owner.dag_id} refers to the version {owner.version_id}, which is gone"
    for row in stored.rows(tables.xcoms):
        path = row["file"] and xcoms.file_of(stored.tx.settings, row["file"])
        if path and not path.is_file() and _is_still_stored(stored.tx.database, row["file"]):
            yield f"{stored.name(_key(row))} has lost the file of its XCom {row['key']!r}"
    if stored.rows(tables.changes) and not stored.rows(tables.leadership)[0]["has_changes"]:
        yield "there are changes that no scheduler will look for"


def _is_still_stored(database, file):
    """A file goes after its row does, which may have been since the snapshot."""
    with database.backend.engine.connect() as connection:
        return connection.execute(select(tables.xcoms.c.run).where(tables.xcoms.c.file == file)).first()


def _history_leads_to_the_present(stored):
    histories = defaultdict(list)
    for row in stored.rows(tables.transitions):
        histories[_key(row)].append(row)
    for key, moves in histories.items():
        if key.run not in stored.runs:
            yield f"the run {key.run} is gone, and its history is not"
            continue
        present = stored.instances.get(key) if key.task_id else stored.runs[key.run]
        # An instance that was deleted, or gave way to a mapping, begins again from nothing.
        if present and present.state not in (moves[-1]["new"], TaskState.NONE if key.task_id else None):
            yield f"{stored.name(key)} is {present.state}, and its last move was to {moves[-1]['new']}"
        for before, move in zip([None, *moves], moves, strict=False):
            said = f"{stored.name(key)} went from {move['old']} to {move['new']}"
            if before and move["old"] != before["new"] and not (move["old"] == "none" and before["new"] in _AT_REST):
                yield f"{said} while it was {before['new']}"
            if key.task_id and move["new"] not in MOVES[move["old"]]:
                yield f"{said}, which is no legal move"


def _instances_are_whole(stored):
    for key, instance in stored.instances.items():
        run, needed = stored.runs[key.run], _NEEDS.get(instance.state)
        if needed and not getattr(instance, needed):
            yield f"{stored.name(key)} is {instance.state} with no {needed}"
        if instance.state not in _AT_REST and run.state is not RunState.RUNNING:
            yield f"{stored.name(key)} is {instance.state} in a run that is {run.state}"
        if instance.launch_id and not instance.launch_id.startswith(launch_prefix(key)):
            yield f"{stored.name(key)} has another's launch, {instance.launch_id}"


def _launches_elsewhere_have_leases(stored):
    leased = {row["launch_id"] for row in stored.rows(tables.leases)}
    for key, instance in stored.instances.items():
        if instance.state is TaskState.QUEUED and instance.launch_id not in leased:
            yield f"{stored.name(key)} is queued, and no worker can claim it"


def _tries_are_counted_once(stored):
    for row in stored.rows(tables.past_tries):
        key, number = _key(row), row["try_number"]
        present = stored.instances.get(key)
        if row["state"] not in FINISHED:
            yield f"{stored.name(key)} has a past try that is {row['state']}"
        if present and present.state not in _AT_REST and present.queued_at and present.try_number <= number:
            yield f"{stored.name(key)} is on try {present.try_number}, and try {number} is past"


def _schedules_are_not_behind_their_runs(stored):
    """One that is would make a run again, once that run was cleaned away."""
    for run in stored.runs.values():
        reached = stored.dags[run.dag_id].last_interval
        if run.run_type is RunType.SCHEDULED and run.logical_date and not (reached and run.logical_date <= reached.end):
            yield f"{run.dag_id} has the run {run.run_id}, and its schedule has only come to {reached}"


def _events_go_to_their_own_dag(stored):
    for row in stored.rows(tables.asset_deliveries):
        if row["run"] and stored.runs[row["run"]].dag_id != row["dag_id"]:
            yield f"the event {row['event_id']} was owed to {row['dag_id']}, and another DAG's run consumed it"


def claims(run, graph, instance, known_pools, parallelism):
    """Each limit that an instance counts against now: its name, its size, and how much of it the instance takes."""
    task, pool = graph.tasks.get(instance.task_id), known_pools.get(instance.pool)
    has_process, is_deferred = instance.state in LAUNCHED, instance.state is TaskState.DEFERRED
    if pool and pool.slots >= 0 and (has_process or (is_deferred and pool.include_deferred)):
        yield f"the pool {pool.name}", pool.slots, instance.pool_slots
    if has_process and parallelism:
        yield "parallelism", parallelism, 1
    if has_process:
        scope = run.run_id if graph.spec.generation == 3 else "all runs"
        yield f"max_active_tasks of {run.dag_id} in {scope}", graph.spec.max_active_tasks, 1
    if task and (has_process or instance.state in SUSPENDED):
        if task.max_active_tis_per_dag is not None:
            yield f"max_active_tis_per_dag of {run.dag_id} {task.task_id}", task.max_active_tis_per_dag, 1
        if task.max_active_tis_per_dagrun is not None:
            yield f"max_active_tis_per_dagrun of {task.task_id} in {run.id}", task.max_active_tis_per_dagrun, 1


def _limits_are_kept(stored):
    used, sizes = Counter(), {}

    def take(limit, size, amount=1):
        used[limit] += amount
        sizes[limit] = max(size, sizes.get(limit, size))

    known_pools = {pool.name: pool for pool in pools.every(stored.tx)}
    for key, instance in stored.instances.items():
        run = stored.runs[key.run]
        graph = dags.graph(stored.tx, run.version_id)
        for claim in claims(run, graph, instance, known_pools, stored.tx.settings.parallelism):
            take(*claim)
    for run in stored.runs.values():
        if run.state is RunState.RUNNING and run.backfill_id:
            size = backfills.get(stored.tx, run.backfill_id).max_active_runs
            take(f"max_active_runs of the backfill {run.backfill_id}", size)
        elif run.state is RunState.RUNNING:
            take(f"max_active_runs of {run.dag_id}", stored.spec(run.version_id).max_active_runs)
    yield from (f"{limit} is {sizes[limit]}, and {used[limit]} run" for limit in used if used[limit] > sizes[limit])


# Once all is quiet. A paused or broken DAG may keep its work for ever.


def _every_run_has_ended(stored):
    paused = {backfill.id for backfill in backfills.every(stored.tx, open_only=True) if backfill.is_paused}
    for number, run in stored.runs.items():
        is_held = run.state is RunState.QUEUED and (run.backfill_id in paused or run.run_after > stored.tx.now)
        if run.end_date is None and run.dag_id in stored.active_dags and not is_held:
            left = {
                f"{key.task_id}[{key.map_index}]": str(instance.state)
                for key, instance in stored.instances.items()
                if key.run == number and instance.state not in FINISHED
            }
            yield f"{run.dag_id} {run.run_id} is still {run.state}: {left}"
    for backfill in backfills.every(stored.tx, open_only=True):
        if backfill.dag_id in stored.active_dags and not backfill.is_paused:
            yield f"the backfill {backfill.id} is still open"


def _nothing_is_owed(stored):
    tx = stored.tx
    for errand in errands.pending(tx):
        if not (errand.dag_id and stored.dags[errand.dag_id].is_stale):
            yield f"a {type(errand.job).__name__} of {errand.dag_id} was never done"
    for row in stored.rows(tables.deadlines):
        if not row["missed"] and (row["due_at"] is None or row["due_at"] < tx.now):
            yield f"a deadline of the run {row['run']} at {row['due_at']} was never judged"
    for dag_id, dag in stored.active_dags.items():
        spec = stored.spec(dag.version_id)
        waits_for_assets = spec.asset_condition and not spec.partitioning and spec.allows(RunType.ASSET_TRIGGERED)
        if waits_for_assets and (events := assets.owed(tx, dag_id)) and not awaited(spec.asset_condition, events):
            yield f"{dag_id} has the events {[event.id for event in events]}, and no run for them"


ALWAYS = (
    _nothing_dangles,
    _history_leads_to_the_present,
    _instances_are_whole,
    _launches_elsewhere_have_leases,
    _tries_are_counted_once,
    _schedules_are_not_behind_their_runs,
    _events_go_to_their_own_dag,
)
WHEN_QUIET = (_every_run_has_ended, _nothing_is_owed)
