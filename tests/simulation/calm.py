"""The second part of a history: all is mended, tasks succeed, and whatever was begun must come to an end."""

from downwind.actions import backfills, dags, pools, reruns
from downwind.core import flow
from downwind.core.states import TaskState
from downwind.store import backfills as stored_backfills
from downwind.store import dags as stored_dags
from tests.simulation.folder import MINUTE
from tests.simulation.users import CAUSE

_PATIENCE = 1000
"""Rounds, after which a history is taken to go round in circles."""
_HORIZON = 4 * MINUTE
"""No run is planned further ahead."""


class Calm:
    def __init__(self, world):
        self._world = world

    def settle(self):
        world = self._world
        self._mend()
        self._lift_holds()
        for _ in range(_PATIENCE):
            world.wait(0.01)
            if not (self._work() or self._sleep() or self._lift_holds() or self._give_up_on_the_past()):
                world.leader.check()
                assert not world.worker.held, f"these were never answered: {world.worker.held}"
                return
        raise AssertionError("it never comes to rest")

    def _mend(self):
        world, folder = self._world, self._world.folder
        world.tell("all is calm")
        world.is_calm = True
        folder.broken, folder.removed = set(), set()
        world.worker.scan(*folder.specs)  # As it does every five minutes, which makes up for a lost `Reparse`.
        world.cluster.reconnect()
        world.revive()

    def _work(self):
        world = self._world
        chores = world.chores()
        for do, what in chores:
            do(what)
        is_busy = bool(chores or world.worker.line.orders or world.leader.has_work)
        world.exchange()
        return is_busy

    def _sleep(self):
        """Until the scheduler's alarm. A user's timetable is asked for ever, so that is waited for only so long."""
        world, scheduler = self._world, self._world.leader.scheduler
        due = scheduler.next_due()
        is_worth_it = due and (due < world.latest + _HORIZON or due != scheduler._cache.planner.next_due)
        if is_worth_it:
            world.wait(max((due - world.now).total_seconds(), 1))
        return is_worth_it

    def _lift_holds(self):
        with self._world.database.write() as tx:
            if pools.get(tx, "small").slots < 2:
                pools.change(tx, "small", slots=2)
            for dag in stored_dags.every(tx):
                if dag.is_paused:
                    dags.set_paused(tx, dag.dag_id, False)
            for backfill in stored_backfills.every(tx, open_only=True):
                if backfill.is_paused:
                    backfills.set_paused(tx, backfill.id, False)
        return self._world.leader.is_rung

    def _give_up_on_the_past(self):
        """A task that depends on one that failed in an ended run waits for a person, and rightly so."""
        for run in self._world.leader.scheduler.board.runs.values():
            if flow.waits_on_past(run) and run.previous.record.end_date:
                self._world.tell(f"user: gives up on the run {run.record.id}")
                with self._world.database.write() as tx:
                    selection = reruns.Selection(dag_id=run.record.dag_id, run_id=run.record.run_id)
                    reruns.mark(tx, selection, TaskState.SKIPPED, CAUSE)
                return True
        return False
