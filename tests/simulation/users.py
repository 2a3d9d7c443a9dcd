"""What people do in a history, through the same actions as the API and the CLI."""

from downwind.actions import backfills, dags, edits, pools, reruns, runs
from downwind.actions.assets import record_event
from downwind.core.asks import FindRuns
from downwind.core.assets import AssetUpdate
from downwind.core.errors import NotFound, Refused
from downwind.core.records import VariableRecord
from downwind.core.schedules import Custom
from downwind.core.states import RunState, TaskState
from downwind.store import backfills as stored_backfills
from downwind.store import instances, variables
from downwind.store import runs as stored_runs
from tests.simulation.folder import MINUTE, asset_of
from tests.simulation.tasks import VARIABLE
from tests.support.table import START

CAUSE = "a user said so"


class Users:
    def __init__(self, world):
        self._world = world
        self._draw = world.draw
        self._last_selection = None

    def act(self, action):
        """Each returns what it did, for the story."""
        try:
            if action is Users.backfill:
                said = action(self)
            else:
                with self._world.database.write() as tx:
                    said = action(self, tx)
        except Refused as refusal:
            said = f"is refused: {refusal}"
        self._world.tell(f"user: {action.__name__} {said}")

    def trigger(self, tx):
        date = self._draw.choice([None, START + self._draw.randrange(-3, 3) * MINUTE])
        record = runs.trigger(tx, runs.Trigger(dag_id=self._dag_id(), triggered_by="rest_api", logical_date=date))
        return f"{record.dag_id} at {date}, as run {record.id}"

    def clear(self, tx):
        selection = self._selection(tx)
        reruns.clear(tx, selection, CAUSE)
        return selection

    def mark(self, tx):
        selection = self._selection(tx)
        state = self._draw.choice([TaskState.SUCCESS, TaskState.FAILED, TaskState.SKIPPED])
        reruns.mark(tx, selection, state, CAUSE)
        return f"{state} {selection}"

    def mark_run(self, tx):
        run, state = self._run(tx), self._draw.choice([RunState.SUCCESS, RunState.FAILED, RunState.QUEUED])
        reruns.mark_run(tx, run.dag_id, run.run_id, state, CAUSE)
        return f"{run.id} {state}"

    def note_run(self, tx):
        run = self._run(tx)
        edits.note_run(tx, run.dag_id, run.run_id, "a note")
        return run.id

    def delete_run(self, tx):
        run = self._run(tx)
        runs.delete(tx, run.dag_id, run.run_id)
        self._world.ledger.deleted.append(run)
        return run.id

    def delete_dag(self, tx):
        dag_id = self._dag_id()
        its_runs = stored_runs.find(tx, FindRuns(dag_ids=(dag_id,)))
        edits.delete_dag(tx, dag_id)
        self._world.ledger.deleted += its_runs
        self._world.ledger.forgotten.add(dag_id)
        self._world.ledger.interrupted.add(dag_id)
        return dag_id

    def delete_instance(self, tx):
        run = self._run(tx)
        instance = self._one_of(instances.of_run(tx, run.id))
        edits.delete_instance(tx, run.dag_id, run.run_id, instance.task_id, instance.map_index)
        self._world.ledger.edited.add(run.dag_id)
        return f"{run.id} {instance.task_id}[{instance.map_index}]"

    def pause(self, tx):
        dag = dags.set_paused(tx, self._dag_id(), self._draw.random() < 0.5)
        self._world.ledger.interrupted.add(dag.dag_id)
        return f"{dag.dag_id} {dag.is_paused}"

    def resize_pool(self, tx):
        return pools.change(tx, "small", slots=self._draw.randrange(4), include_deferred=self._draw.random() < 0.5)

    def post_event(self, tx):
        return record_event(tx, AssetUpdate(asset_of(self._dag_id()))).asset.name

    def set_variable(self, tx):
        variables.put(tx, VariableRecord(VARIABLE, value := str(self._world.serial())))
        self._world.ledger.see_variable(tx)
        return value

    def backfill(self):
        spec, draw = self._world.folder.specs[self._dag_id()], self._draw
        if isinstance(spec.schedule, Custom):
            raise Refused("It would wait for a worker's answer, and a history has one thread.")
        start = START - draw.randrange(1, 4) * MINUTE
        backfill = stored_backfills.BackfillRecord(
            dag_id=spec.dag_id,
            from_date=start,
            to_date=start + MINUTE,
            reprocess=draw.choice(["none", "failed", "completed"]),
            max_active_runs=draw.randint(1, 2),
            task_ids=draw.choice([None, None, (draw.choice(spec.tasks).task_id,)]),
        )
        backfills.create(self._world.database, backfill, None)
        return backfill

    def steer_backfill(self, tx):
        number = self._one_of(stored_backfills.every(tx, open_only=True)).id
        if self._draw.random() < 0.3:
            return backfills.cancel(tx, number)
        return backfills.set_paused(tx, number, self._draw.random() < 0.5)

    def _dag_id(self):
        return self._draw.choice(list(self._world.folder.specs))

    def _run(self, tx):
        return self._one_of(stored_runs.find(tx, FindRuns()))

    def _selection(self, tx):
        """People come back to what they last touched, and meddle most with what is running."""
        if not self._last_selection or self._draw.random() < 0.5:
            self._last_selection = self._new_selection(tx)
        return self._last_selection

    def _new_selection(self, tx):
        draw, running = self._draw, self._world.ledger.running
        if running and draw.random() < 0.6:
            launch = draw.choice(running)
            run, instance = launch.run, launch.instance
        else:
            run = self._run(tx)
            instance = self._one_of(instances.of_run(tx, run.id))
        target = (instance.task_id, draw.choice([None, instance.map_index]))
        return reruns.Selection(
            dag_id=run.dag_id,
            run_id=run.run_id,
            targets=draw.choice([None, (target,), (target,)]),
            upstream=draw.random() < 0.2,
            downstream=draw.random() < 0.5,
            future=draw.random() < 0.1,
        )

    def _one_of(self, found):
        if not found:
            raise NotFound("There is none yet.")
        return self._draw.choice(found)


ACTIONS = {
    Users.trigger: 3,
    Users.clear: 4,
    Users.mark: 3,
    Users.mark_run: 1.5,
    Users.note_run: 0.5,
    Users.delete_run: 1,
    Users.delete_dag: 0.5,
    Users.delete_instance: 0.5,
    Users.pause: 1.5,
    Users.resize_pool: 1,
    Users.post_event: 1,
    Users.set_variable: 1.5,
    Users.backfill: 1,
    Users.steer_backfill: 1,
}
"""With how often each is done."""
