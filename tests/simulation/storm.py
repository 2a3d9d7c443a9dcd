"""The first part of a history, in which anything may go wrong between any two steps."""

from functools import partial

from downwind.core.asks import SetVariable
from tests.simulation.cluster import Machine
from tests.simulation.leader import DEATHS
from tests.simulation.users import ACTIONS, Users
from tests.simulation.worker import Worker

STEPS = 60


class Storm:
    def __init__(self, world):
        self._world = world
        self._draw = world.draw
        self._users = Users(world)

    def blow(self):
        """Each history leaves some troubles out, so that the rest meet more often."""
        world, draw = self._world, self._draw
        troubles = {trouble: weight for trouble, weight in self._troubles().items() if draw.random() < 0.6}
        work = {self._go_well: 6, world.chore: 3, world.deliver: 1, world.turn: 1, world.revive: 1}
        self._users.act(Users.trigger)
        for _ in range(STEPS):
            world.wait(draw.expovariate(3))
            self._one_of(troubles if troubles and draw.random() < 0.3 else work)()
            if world.leader and draw.random() < 0.1:
                world.leader.check()

    def _troubles(self):
        """With how often each comes."""
        world, cluster = self._world, self._world.cluster
        faults = {self._crash: 5, self._depose: 1, world.hang_up: 3, self._kill_worker: 1, self._jump: 3}
        edits = {self._edit: 2, self._break_file: 1, self._remove_file: 0.5}
        meddling = {partial(self._users.act, action): weight for action, weight in ACTIONS.items()}
        far_away = {
            cluster.cut_off: 3,
            cluster.flicker: 3,
            cluster.kill_machine: 2,
            cluster.doubt: 2,
            self._fail_over: 2,
        }
        return faults | edits | meddling | {self._change_of_mind: 2} | (far_away if world.has_cluster else {})

    def _one_of(self, weights):
        return self._draw.choices(list(weights), list(weights.values()))[0]

    def _go_well(self):
        world = self._world
        world.revive()
        if self._draw.random() < 0.1:
            world.cluster.reconnect()
        world.chore()
        world.chore()
        world.exchange()

    def _crash(self):
        """When there is something to lose, and people act before the next scheduler is up."""
        world = self._world
        world.chore()
        world.turn(self._draw.choice(DEATHS))
        self._meddle()
        if any(isinstance(request.body, SetVariable) for request, _ in world.worker.held.values()):
            self._users.act(Users.set_variable)

    def _meddle(self):
        for _ in range(self._draw.randrange(3)):
            self._users.act(self._one_of(ACTIONS))

    def _depose(self):
        if deposed := self._world.leader:
            self._world.lose_leader()
            self._world.revive()
            deposed.try_to_lead()

    def _fail_over(self):
        """A standby on another machine takes over, with a worker of its own. The old leader's worker lives on."""
        world = self._world
        if not (world.leader and world.worker.line):
            return
        token = world.leader.notice_standby()
        world.lose_leader()
        orphan = Machine(world)
        world.tell(f"a standby takes over, and {world.worker.id} goes on as {orphan.id}")
        orphan.adopt(world.worker, token)
        world.cluster.machines.append(orphan)
        world.worker = Worker(world)
        self._meddle()
        world.revive()
        # A known limit: the new leader cannot know of a process whose task was marked, so it does not wait for it.
        for launch_id in [one for one in orphan.leases if one not in world.leader.scheduler.board.launches]:
            orphan.drop(launch_id)

    def _kill_worker(self):
        world = self._world
        world.tell(f"{world.worker.id} is killed")
        world.worker = world.worker.die(with_the_machine=self._draw.random() < 0.5)

    def _jump(self):
        seconds = self._draw.choice([-90, -5, 5, 30, 60, 600])
        self._world.tell(f"the clock jumps by {seconds} s")
        self._world.wait(seconds)

    def _change_of_mind(self):
        self._users.act(Users.mark)
        self._world.exchange()
        self._users.act(Users.clear)

    def _edit(self):
        dag_id = self._dag_id()
        self._world.folder.edit(dag_id)
        self._world.ledger.edited.add(dag_id)
        self._world.worker.scan(dag_id)

    def _break_file(self):
        self._toggle(self._world.folder.broken, "broken")

    def _remove_file(self):
        dag_id = self._toggle(self._world.folder.removed, "gone")
        self._world.ledger.removed.add(dag_id)
        self._world.ledger.interrupted.add(dag_id)

    def _toggle(self, files, word):
        dag_id = self._dag_id()
        files ^= {dag_id}
        self._world.tell(f"the file {dag_id} is {'now' if dag_id in files else 'no longer'} {word}")
        self._world.worker.scan(dag_id)
        return dag_id

    def _dag_id(self):
        return self._draw.choice(list(self._world.folder.specs))
