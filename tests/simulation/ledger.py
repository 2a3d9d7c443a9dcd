"""What really happened in a history, seen from outside the scheduler, and whether the database agrees in the end."""

from collections import Counter, defaultdict

from sqlalchemy import select

from downwind.core.asks import FindRuns, SetVariable, TriggerRun
from downwind.core.assets import awaited, concerns, links
from downwind.core.errands import DeadlineMissed, RunCallback, TaskCallback
from downwind.core.journal import Key
from downwind.core.messages import Ended, Request, TriggerEnded
from downwind.core.outcomes import Succeeded
from downwind.core.states import LAUNCHED, RunType
from downwind.store import assets, dags, instances, leases, runs, tables, variables
from tests.simulation.folder import ticks
from tests.simulation.tasks import BY, VARIABLE
from tests.simulation.users import CAUSE

_CLEARS = (CAUSE, "the backfill")
_REPORTED = {"it succeeded": "success", "RuntimeError: boom": "failure", "it skipped itself": "skipped"}
_EVENTS = {"success": "success", "failed": "failure", "up_for_retry": "retry", "skipped": "skipped"}
_CONCLUSIONS = ("success", "task_failure", "all_tasks_deadlocked", "timed_out")
_TRANSITIONS = select(tables.transitions).order_by(tables.transitions.c.id)
_MISSED = select(tables.deadlines.c.deadline_id, tables.deadlines.c.run).where(tables.deadlines.c.missed)
_XCOMS = select(*tables.xcoms.c["run", "task_id", "map_index", "text"])
_DELIVERIES = select(*tables.asset_deliveries.c["event_id", "dag_id", "run"])


def key_of(launch):
    return Key(launch.run.id, launch.instance.task_id, launch.instance.map_index)


class Ledger:
    def __init__(self, world):
        self.deleted = []
        self.edited = set()
        self.forgotten = set()
        """The DAGs that were deleted, and so began their schedules again."""
        self.interrupted = set()
        """The DAGs that were ever paused or gone, and so were not owed every asset event."""
        self.removed = set()
        """The DAGs whose file was ever gone, which takes their callbacks with it."""
        self._world = world
        self._launches = {}
        self._alive = {}
        self._successes = {}
        """What each launch that succeeded said, and whether it had a reply."""
        self._callbacks = Counter()
        self._values = [None]
        self._triggered = []
        self._watched = []

    @property
    def running(self):
        return [self._launches[launch_id] for launch_id in self._alive.values()]

    # As it happens.

    def committed(self, reports):
        if any(isinstance(report, Request) and isinstance(report.body, SetVariable) for report in reports):
            with self._world.database.read() as tx:
                self.see_variable(tx)

    def see_variable(self, tx):
        variable = variables.get(tx, VARIABLE)
        if (value := variable and variable.value) != self._values[-1]:
            assert value not in self._values, f"the Variable was set to {value} twice"
            self._values.append(value)

    def began(self, launch):
        key = key_of(launch)
        self._world.tell(f"{self.name(launch.id, launch)} begins try {launch.instance.try_number}")
        assert launch.id not in self._launches, f"a launch of {key} began twice"
        assert key not in self._alive, f"two launches of {key} overlap"
        self._launches[launch.id], self._alive[key] = launch, launch.id

    def ended(self, launch, outcome):
        self._world.tell(f"{self.name(launch.id)} ends: {type(outcome).__name__ if outcome else 'killed'}")
        del self._alive[key_of(launch)]
        if isinstance(outcome, Succeeded):
            self._successes[launch.id] = (outcome, False)

    def answered(self, request, reply):
        body = request.body
        assert not reply.refusal or reply.refusal[0] != "Refused", f"{body} met a fault: {reply.refusal}"
        if isinstance(body, Ended) and isinstance(body.outcome, Succeeded):
            self._successes[request.launch_id] = (body.outcome, True)
        elif isinstance(body, TriggerRun) and not reply.refusal:
            self._triggered.append(body.conf["ask"])
        elif isinstance(body, TriggerEnded) and body.watched:
            self._watched.append(int(body.receipt))

    def performed(self, job):
        self._world.tell(f"a {type(job).__name__} is done")
        match job:
            case TaskCallback(event, run, instance):
                self._callbacks[run.id, instance.task_id, instance.map_index, instance.try_number, event] += 1
            case RunCallback(event, _, run):
                self._callbacks[run.id, event] += 1
            case DeadlineMissed(_, deadline):
                self._callbacks[deadline.deadline_id] += 1

    def name(self, launch_id, launch=None):
        launch = launch or self._launches.get(launch_id)
        return "{} {}[{}]".format(*key_of(launch)) if launch else "an unheard launch"

    # In the end.

    def audit(self):
        assert not self._alive, f"{list(self._alive)} still run"
        with self._world.database.read() as tx:
            assert not leases.every(tx), "a lease outlives its launch"
            kept = {run.id: run for run in runs.find(tx, FindRuns())}
            moves = tx.execute(_TRANSITIONS).all()
            self._audit_results(tx, kept, moves)
            self._audit_callbacks(tx, kept, moves)
            self._audit_runs(tx, [*kept.values(), *self.deleted])
            self._audit_events(tx, kept, moves)

    def _audit_results(self, tx, kept, moves):
        """A success counts once, unless its try was ended from outside, and stands until it is cleared."""
        said, acknowledged, counted, overruled = Counter(), Counter(), Counter(), Counter()
        for launch_id, (_, is_acknowledged) in self._successes.items():
            launch = self._launches[launch_id]
            said[*key_of(launch), launch.instance.try_number] += 1
            acknowledged[*key_of(launch), launch.instance.try_number] += is_acknowledged
        for move in (move for move in moves if move.task_id):
            one_try = (move.run, move.task_id, move.map_index, move.try_number)
            counted[one_try] += move.cause == "it succeeded"
            overruled[one_try] += move.old in LAUNCHED and _is_from_outside(move.cause)
            assert move.old != "success" or move.cause.startswith(_CLEARS), f"{one_try} lost its success: {move.cause}"
        for one_try in {*said, *counted}:
            assert counted[one_try] <= said[one_try], f"{one_try} counts as a success, and was none"
            # A task that is edited to be mapped, and then back, is a new instance, whose tries count from 1.
            is_same = one_try[0] in kept and kept[one_try[0]].dag_id not in self.edited
            assert said[one_try] <= 1 or not is_same, f"{one_try} succeeded twice"
            is_lost = acknowledged[one_try] and not (counted[one_try] or overruled[one_try])
            assert not is_lost or one_try[0] not in kept, f"the success of {one_try} was lost"
        for *key, launch_id in tx.execute(_XCOMS).all():
            latest = instances.get(tx, Key(*key)).launch_id
            same_try = latest in self._launches and self._try_of(latest) == self._try_of(launch_id)
            assert same_try or (latest and latest not in self._launches), f"{key} has an earlier try's XCom"

    def _try_of(self, launch_id):
        return self._launches[launch_id].instance.try_number

    def _audit_callbacks(self, tx, kept, moves):
        """Edits change which callbacks there are, so only those of DAGs that were left alone are counted."""
        specs = self._world.folder.specs
        owed = Counter(deadline for deadline, run in tx.execute(_MISSED) if kept[run].dag_id not in self.removed)
        for move in moves:
            dag_id, event = kept[move.run].dag_id, _EVENTS.get(move.new)
            if dag_id in self.removed | self.edited:
                continue
            if move.task_id is None and move.cause in _CONCLUSIONS and specs[dag_id].events:
                owed[move.run, event] += 1
            elif move.cause in _REPORTED and _task(specs[dag_id], move.task_id).events:
                owed[move.run, move.task_id, move.map_index, move.try_number, event] += 1
        assert not owed - self._callbacks, f"these callbacks were lost: {list(owed - self._callbacks)}"

    def _audit_runs(self, tx, every):
        asked = Counter(run.conf["ask"] for run in every if run.conf)
        assert set(asked.values()) <= {1}, f"one ask made several runs: {asked}"
        assert asked.keys() >= set(self._triggered), "a run that a task was told of is not there"
        for dag_id, spec in self._world.folder.specs.items():
            own = [run for run in every if run.dag_id == dag_id]
            scheduled = Counter(run.logical_date for run in own if run.run_id.startswith("scheduled__"))
            assert set(scheduled.values()) <= {1} or dag_id in self.forgotten, (
                f"{dag_id} ran twice for a date: {scheduled}"
            )
            if spec.catchup:
                assert scheduled.keys() <= set(ticks(spec)), f"{dag_id} has runs off its schedule: {scheduled}"
                missing = set(ticks(spec)) - {run.logical_date for run in own}
                assert not missing, f"{dag_id} never ran for {missing}"

    def _audit_events(self, tx, kept, moves):
        events = {row["id"]: assets.event_from_row(row) for row in tx.execute(assets.EVENTS).mappings()}
        made = Counter(event.extra.get(BY) or event.extra.get("payload") for event in events.values() if event.extra)
        assert set(made.values()) <= {1}, f"an asset event was doubled: {made}"
        counted = {
            (move.run, move.task_id, move.map_index, move.try_number) for move in moves if move.cause == "it succeeded"
        }
        for launch_id, (outcome, _) in self._successes.items():
            key = key_of(self._launches[launch_id])
            is_due = bool(outcome.asset_updates) and (*key, self._try_of(launch_id)) in counted
            assert made[launch_id] == is_due or key.run not in kept, f"{key} made {made[launch_id]} asset events"
        lost = [receipt for receipt in self._watched if not made[receipt]]
        assert not lost, f"the watcher's events {lost} were lost"
        self._audit_deliveries(tx, kept, events)

    def _audit_deliveries(self, tx, kept, events):
        delivered, consumed = defaultdict(set), defaultdict(list)
        for event_id, dag_id, run in tx.execute(_DELIVERIES):
            delivered[dag_id].add(event_id)
            consumed[run].append(events[event_id])
        for run in kept.values():
            if run.run_type is RunType.ASSET_TRIGGERED:
                condition = dags.graph(tx, run.version_id).spec.asset_condition
                assert not awaited(condition, consumed[run.id]), f"the run {run.id} began without its events"
        unsteady = self.interrupted | self.edited | {run.dag_id for run in self.deleted}
        for dag_id, spec in self._world.folder.specs.items():
            if spec.asset_condition and dag_id not in unsteady and not spec.max_consecutive_failed_runs:
                wanted = list(links(spec.asset_condition))
                due = {number for number, event in events.items() if any(concerns(link, event) for link in wanted)}
                assert delivered[dag_id] == due, f"{dag_id} was due the events {due}, and got {delivered[dag_id]}"


def _task(spec, task_id):
    return next(task for task in spec.tasks if task.task_id == task_id)


def _is_from_outside(cause):
    return cause.startswith((*_CLEARS, "its run took over")) or cause.endswith("has fail_fast")
