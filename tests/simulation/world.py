"""All the parties to a history, its clock and its dice, and the ordinary steps that they take."""

import random
from datetime import timedelta
from itertools import count

from downwind.core.executors import CELERY, LOCAL
from tests.simulation.cluster import TIMEOUT, Cluster
from tests.simulation.folder import Folder
from tests.simulation.leader import Leader
from tests.simulation.ledger import Ledger
from tests.simulation.worker import Worker
from tests.support.table import START


def stamped(moment, what):
    return f"{(moment - START).total_seconds():9.3f} {what}"


class World:
    def __init__(self, seed, stage):
        self.draw = random.Random(seed)
        self.serial = count(1).__next__
        self.now = self.latest = START
        """What the clock says, and the latest that it said in the storm."""
        self.elapsed = 0.0
        """Seconds that have really passed."""
        self.is_calm = False
        self.story = []
        self.has_cluster = self.draw.random() < 0.4
        self.settings = stage.set(
            core__parallelism=self.draw.choice([1, 2, 4, 32]),
            core__executor=f"{CELERY},{LOCAL}" if self.has_cluster else LOCAL,
            scheduler__task_instance_heartbeat_timeout=TIMEOUT,
        )
        self._stage = stage
        self.database = self.open_database()
        """That of users and API servers."""
        self.folder = Folder(self.draw, self.tell)
        self.ledger = Ledger(self)
        self.worker = Worker(self)
        self.cluster = Cluster(self)
        self.leader = None

    def open_database(self):
        return self._stage.open(clock=lambda: self.now, ring=self._ring)

    def tell(self, what):
        self.story.append(stamped(self.now, what))

    def take_some(self, messages):
        """The rest come late."""
        most = len(messages) if self.is_calm or self.draw.random() < 0.7 else self.draw.randint(0, len(messages))
        taken, messages[:] = messages[:most], messages[most:]
        return taken

    def wait(self, seconds):
        """Backwards, only the clock moves."""
        self.now += timedelta(seconds=seconds, microseconds=1)
        self.elapsed += max(seconds, 0)
        if not self.is_calm:
            self.latest = max(self.latest, self.now)
        for machine in self.cluster.machines:
            machine.live()

    def revive(self):
        if not self.leader:
            self.tell("a scheduler starts")
            self.leader = Leader(self)
        if not self.worker.line:
            self.tell(f"{self.worker.id} says hello")
            self.worker.connect()

    def turn(self, death=None):
        if self.leader and (self.leader.has_work or death) and not self.leader.turn(death):
            self.lose_leader()

    def deliver(self):
        self.worker.receive()

    def exchange(self):
        self.turn()
        self.deliver()

    def chores(self):
        """All that could happen next on a worker, each as a function and its argument."""
        return [*self.worker.chores(), *self.cluster.chores()]

    def chore(self):
        if chores := self.chores():
            do, what = self.draw.choice(chores)
            do(what)

    def interrupt(self):
        self.draw.choice([self.exchange, self.chore])()

    def lose_leader(self):
        self.hang_up()
        self.leader = None

    def hang_up(self):
        """Orders on their way are lost, and requests that the scheduler has had will come again."""
        self.deliver()
        self.tell("the socket closes")
        self.worker.line = None

    def _ring(self):
        if self.leader:
            self.leader.is_rung = True
