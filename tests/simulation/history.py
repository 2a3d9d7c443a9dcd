"""One history: a storm of work, faults and meddling, then calm until all has ended, then the audit."""

import random
from datetime import timedelta
from itertools import count

from downwind.actions import backfills, dags, pools, reruns
from downwind.core import flow, wire
from downwind.core.asks import FindRuns, SetVariable
from downwind.core.records import PoolRecord
from downwind.core.states import TaskState
from downwind.store import backfills as stored_backfills
from downwind.store import dags as stored_dags
from downwind.store import history as stored_history
from downwind.store import runs
from tests.simulation.folder import MINUTE, Folder
from tests.simulation.leader import DEATHS, Leader
from tests.simulation.ledger import Ledger
from tests.simulation.users import ACTIONS, CAUSE, Users
from tests.simulation.worker import Worker
from tests.support import invariants
from tests.support.table import START

STEPS = 70
_PATIENCE = 500
"""Rounds of calm, after which a history is taken to go round in circles."""
_HORIZON = 4 * MINUTE
"""Nothing is planned further ahead."""


class Violation(AssertionError):
    def __init__(self, summary, story):
        super().__init__("\n".join([*story, "", summary]))
        self.summary = summary


def play(seed, stage):
    """Returns the story. Raises `Violation`, with the seed and the story, if any promise is broken."""
    history = History(seed, stage)
    try:
        history.play()
    except Exception as error:
        summary = f"python -m tests.simulation {seed}: {type(error).__name__}: {error}"
        raise Violation(summary, [*history.story, *history.transitions()]) from error
    return history.story


class History:
    def __init__(self, seed, stage):
        self.draw = random.Random(seed)
        self.serial = count(1).__next__
        self.now = self._latest = START
        self.is_calm = False
        self.story = []
        self.edited = set()
        self.settings = stage.set(parallelism=self.draw.choice([1, 2, 4, 32]))
        self._stage = stage
        self.database = self.open_database()
        """The users'."""
        self.folder = Folder(self.draw)
        self.ledger = Ledger(self)
        self.users = Users(self)
        self.worker = Worker(self)
        self.leader = None

    def open_database(self):
        return self._stage.open(clock=lambda: self.now, ring=self._ring)

    def tell(self, what):
        self.story.append(f"{(self.now - START).total_seconds():9.3f} {what}")

    def take_some(self, messages):
        """The rest come late."""
        most = len(messages) if self.is_calm or self.draw.random() < 0.7 else self.draw.randint(0, len(messages))
        taken, messages[:] = messages[:most], messages[most:]
        return taken

    def transitions(self):
        with self.database.read() as tx:
            for run in runs.find(tx, FindRuns()):
                yield f"Run {run.id} is {run.dag_id} {run.run_id}:"
                for move in stored_history.of_run(tx, run.id).values():
                    name = f"{move.task_id}[{move.map_index}] try {move.try_number}" if move.task_id else "run"
                    yield f"{(move.at - START).total_seconds():9.3f} {name}: {move.old} > {move.new}, as {move.cause}"

    def play(self):
        for spec in self.folder.specs.values():
            self.tell(_described(spec))
        with self.database.write() as tx:
            pools.create(tx, PoolRecord("small", 2))
        self._revive()
        while self.worker.held:
            self._exchange()
        self._storm()
        self._calm()
        invariants.check(self.database, quiet=True)
        self.ledger.audit()

    # The storm.

    def _storm(self):
        """Each history leaves some troubles out, so that the rest meet more often."""
        draw = self.draw
        troubles = {self._crash: 5, self._depose: 1, self._hang_up: 3, self._kill_worker: 1}
        troubles |= {self._change_of_mind: 2, self._jump: 3, self._edit: 2, self._break_file: 1, self._remove_file: 0.5}
        troubles |= {(lambda action=action: self.users.act(action)): weight for action, weight in ACTIONS.items()}
        troubles = {trouble: weight for trouble, weight in troubles.items() if draw.random() < 0.6}
        work = {self._exchange: 3, self._chore: 5, self._deliver: 1, self._turn: 1, self._revive: 2}
        self.users.act(Users.trigger)
        for _ in range(STEPS):
            self._pass(draw.expovariate(3))
            steps = troubles if troubles and draw.random() < 0.3 else work
            draw.choices(list(steps), list(steps.values()))[0]()
            if self.leader and draw.random() < 0.1:
                self.leader.check()
        invariants.check(self.database, limits=False)

    def _pass(self, seconds):
        self.now += timedelta(seconds=seconds, microseconds=1)
        if not self.is_calm:
            self._latest = max(self._latest, self.now)

    def _ring(self):
        if self.leader:
            self.leader.is_rung = True

    def _revive(self):
        if not self.leader:
            self.tell("a scheduler starts")
            self.leader = Leader(self)
        if not self.worker.line:
            self.tell(f"{self.worker.id} says hello")
            self.worker.connect()

    def _turn(self, death=None):
        if self.leader and (self.leader.has_work or death) and not self.leader.turn(death):
            self._lose_leader()

    def _deliver(self):
        self.worker.receive()

    def _exchange(self):
        self._turn()
        self._deliver()

    def _chore(self):
        if chores := self.worker.chores():
            do, what = self.draw.choice(chores)
            do(what)

    def _crash(self):
        """When there is something to lose, and people act before the next scheduler is up."""
        self._chore()
        self._turn(self.draw.choice(DEATHS))
        for action in self.draw.choices(list(ACTIONS), list(ACTIONS.values()), k=self.draw.randrange(3)):
            self.users.act(action)
        if any(isinstance(request.body, SetVariable) for request, _ in self.worker.held.values()):
            self.users.act(Users.set_variable)

    def _change_of_mind(self):
        self.users.act(Users.mark)
        self._exchange()
        self.users.act(Users.clear)

    def _lose_leader(self):
        self._hang_up()
        self.leader = None

    def _depose(self):
        if deposed := self.leader:
            self._lose_leader()
            self._revive()
            deposed.try_to_lead()

    def _hang_up(self):
        """Orders on their way are lost, and requests that the scheduler has had will come again."""
        self._deliver()
        self.tell("the socket closes")
        self.worker.line = None

    def _kill_worker(self):
        self.tell(f"{self.worker.id} is killed")
        self.worker = self.worker.die(with_the_machine=self.draw.random() < 0.5)

    def _jump(self):
        seconds = self.draw.choice([-90, -5, 5, 30, 60, 600])
        self.tell(f"the clock jumps by {seconds} s")
        self._pass(seconds)

    def _edit(self):
        dag_id = self.draw.choice(list(self.folder.specs))
        self.folder.edit(dag_id)
        self.edited.add(dag_id)
        self.tell(f"edited: {_described(self.folder.specs[dag_id])}")
        self.worker.scan(dag_id)

    def _break_file(self):
        self._toggle(self.folder.broken, "broken")

    def _remove_file(self):
        dag_id = self._toggle(self.folder.removed, "gone")
        self.ledger.removed.add(dag_id)
        self.ledger.interrupted.add(dag_id)

    def _toggle(self, files, word):
        dag_id = self.draw.choice(list(self.folder.specs))
        files ^= {dag_id}
        self.tell(f"the file {dag_id} is {'now' if dag_id in files else 'no longer'} {word}")
        self.worker.scan(dag_id)
        return dag_id

    # The calm.

    def _calm(self):
        self.tell("all is calm")
        self.is_calm = True
        if mended := sorted(self.folder.broken | self.folder.removed):
            self.folder.broken, self.folder.removed = set(), set()
            self.worker.scan(*mended)
        self._revive()
        for _ in range(_PATIENCE):
            self._pass(0.01)
            if not (self._work() or self._lift_holds() or self._sleep() or self._give_up_on_the_past()):
                self.leader.check()
                assert not self.worker.held, f"these were never answered: {self.worker.held}"
                return
        raise AssertionError("it never comes to rest")

    def _work(self):
        worker = self.worker
        chores = worker.chores()
        for do, what in chores:
            do(what)
        is_busy = bool(chores or worker.line.orders or self.leader.has_work)
        self._exchange()
        return is_busy

    def _lift_holds(self):
        with self.database.write() as tx:
            if pools.get(tx, "small").slots < 2:
                pools.change(tx, "small", slots=2)
            for dag in stored_dags.every(tx):
                if dag.is_paused:
                    dags.set_paused(tx, dag.dag_id, False)
            for backfill in stored_backfills.every(tx, open_only=True):
                if backfill.is_paused:
                    backfills.set_paused(tx, backfill.id, False)
        return self.leader.is_rung

    def _sleep(self):
        """Until the scheduler's alarm. A user's timetable is asked for ever, so that is waited for only so long."""
        scheduler = self.leader.scheduler
        due = scheduler.next_due()
        if due and (due < self._latest + _HORIZON or due != scheduler._cache.planner.next_due):
            self.now = max(self.now, due)
            return True
        return False

    def _give_up_on_the_past(self):
        """A task that depends on one that failed in an ended run waits for a person, and rightly so."""
        for run in self.leader.scheduler.board.runs.values():
            if flow.waits_on_past(run) and run.previous.record.end_date:
                self.tell(f"user: gives up on the run {run.record.id}")
                with self.database.write() as tx:
                    selection = reruns.Selection(dag_id=run.record.dag_id, run_id=run.record.run_id)
                    reruns.mark(tx, selection, TaskState.SKIPPED, CAUSE)
                return True
        return False


def _described(spec):
    return wire.encode(spec).decode()
