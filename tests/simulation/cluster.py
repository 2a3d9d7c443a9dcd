"""Models of a broker and of workers on other machines, which speak to the real actions behind the API."""

from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field

from downwind.actions import remote
from downwind.core import wire
from downwind.core.asks import AwaitNews
from downwind.core.messages import Errand, ErrandDone, Reply, Request
from downwind.core.outcomes import LOST
from downwind.core.remote import KILL_AT, Answer, Claim, Letter
from downwind.executors.carriers import Delayed, Gone, Parcel
from tests.simulation.worker import Process
from tests.support.table import BOOM

TIMEOUT = 7
"""Seconds of silence after which a launch is lost."""


class Cluster:
    def __init__(self, world):
        self.machines = [Machine(world), Machine(world)]
        self._world = world
        self._tickets = []

    def carry(self, deliveries):
        """Tickets are lost, doubled, and taken in any order, also long after their launch was withdrawn."""
        for parcel in (one for _, one in deliveries if isinstance(one, Parcel)):
            copies = 1 if self._world.is_calm else self._world.draw.choice([0, 1, 1, 1, 1, 2, 2])
            self._tickets += [parcel.ticket] * copies

    def chores(self):
        takes = [(self._take, ticket) for ticket in self._tickets]
        return takes + [chore for machine in self.machines for chore in machine.chores()]

    def _take(self, ticket):
        self._tickets.remove(ticket)
        self._world.draw.choice(self.machines[:2]).claim(ticket)

    def cut_off(self):
        machine = self._world.draw.choice(self.machines)
        machine.is_cut_off = not machine.is_cut_off
        self._world.tell(f"{machine.id} is {'cut off' if machine.is_cut_off else 'back'}")

    def reconnect(self):
        for machine in self.machines:
            machine.is_cut_off = False

    def flicker(self):
        """A machine that is cut off gets one post through."""
        for machine in (machine for machine in self.machines if machine.is_cut_off):
            machine.is_cut_off = False
            machine.post()
            machine.is_cut_off = True

    def kill_machine(self):
        """An executor may see that, and say so."""
        world, place = self._world, self._world.draw.randrange(len(self.machines))
        dead, self.machines[place] = self.machines[place], Machine(world)
        world.tell(f"{dead.id} is killed")
        for launch_id, lease in list(dead.leases.items()):
            dead.drop(launch_id)
            if world.draw.random() < 0.5:
                self._tell(Gone(launch_id, LOST.error, unless_claimed=bool(lease.claim)))

    def doubt(self):
        """An executor gives up on a launch, or explains its wait, just as a worker may be claiming it."""
        if leases := [launch_id for machine in self.machines for launch_id in machine.leases]:
            launch_id = self._world.draw.choice(leases)
            news = [Gone(launch_id, LOST.error, unless_claimed=True), Delayed(launch_id, "No room.", "Make some.")]
            self._tell(self._world.draw.choice(news))

    def _tell(self, news):
        if leader := self._world.leader:
            leader.scheduler.leases.tidings.append(news)


@dataclass
class Lease:
    token: str
    renewed_at: float
    claim: Claim | None = None
    process: Process | None = None
    errand: Errand | None = None
    requests: dict = field(default_factory=dict)

    @property
    def is_over(self):
        return not (self.claim or self.process or self.errand or self.requests)


class Machine:
    def __init__(self, world):
        self.id = f"machine{world.serial()}"
        self.is_cut_off = False
        self.leases = {}
        self._world = world
        self._slow_letters = []
        self._is_posting = False

    def claim(self, ticket):
        if ticket.launch_id not in self.leases:
            token = f"token{self._world.serial()}"
            self.leases[ticket.launch_id] = Lease(token, self._world.elapsed, Claim(ticket.token, self.id))
            self.post()

    def adopt(self, worker, token):
        """Stand for a deposed scheduler's own worker, which now speaks for its launches as a remote one would."""
        for launch_id in worker.launch_ids:
            lease = self.leases[launch_id] = Lease(token, self._world.elapsed, process=worker.processes.get(launch_id))
            lease.requests = {key: held for key, held in worker.held.items() if held[0].launch_id == launch_id}
            if lease.process:
                lease.process.request = self._request

    def drop(self, launch_id):
        if process := self.leases.pop(launch_id).process:
            process.kill()

    def chores(self):
        running = [lease for lease in self.leases.values() if lease.errand or (lease.process and lease.process.is_free)]
        has_letters = self._slow_letters or self._letters()
        return [*((self._run, lease) for lease in running), *([(self.post, None)] * bool(has_letters))]

    def live(self):
        """Time has passed. It sends heartbeats, or else stops what it can no longer speak for."""
        world = self._world
        silences = {one: world.elapsed - lease.renewed_at for one, lease in self.leases.items() if not lease.claim}
        if self.is_cut_off:
            for launch_id, silence in silences.items():
                if silence >= KILL_AT * TIMEOUT and (process := self.leases[launch_id].process):
                    self._report(self.leases[launch_id], process.end(BOOM))
        elif max(silences.values(), default=0) >= TIMEOUT / 4:
            renewals = remote.renew(world.database, {one: self.leases[one].token for one in silences})
            for launch_id in renewals.renewed:
                self.leases[launch_id].renewed_at = world.elapsed
            for launch_id in renewals.stops:
                if process := self.leases[launch_id].process:
                    process.is_stopped = True
            for launch_id in renewals.void:
                self.drop(launch_id)

    def _run(self, lease):
        if lease.errand:
            errand, lease.errand = lease.errand, None
            if self._world.draw.random() < 0.8:  # Or its process dies first.
                self._world.ledger.performed(errand.job)
                self._request(ErrandDone(errand.id), errand.job.instance.launch_id)
        elif lease.process and (ended := lease.process.step()):
            self._report(lease, ended)
        self.post()

    def _report(self, lease, ended):
        def recorded(reply):
            lease.errand = wire.decode(reply.value, Errand | None) if ended.waits else None

        launch_id, lease.process, ended.waits = lease.process.launch.id, None, self._world.draw.random() < 0.5
        self._request(ended, launch_id, recorded)

    def _request(self, body, launch_id, then=None):
        request = Request(self._world.serial(), body, launch_id)
        self.leases[launch_id].requests[request.id] = (request, then)

    def _letters(self):
        return [
            Letter(
                launch_id,
                lease.token,
                lease.claim,
                requests=[request for request, _ in lease.requests.values()],
                is_last=lease.is_over,
            )
            for launch_id, lease in self.leases.items()
            if lease.claim or lease.requests or lease.is_over
        ]

    def post(self, _=None):
        """A post may be lost, lose its answer, or be given up on and still arrive after later ones."""
        world, letters = self._world, self._letters()
        if self.is_cut_off or self._is_posting:
            return
        fate = "answered" if world.is_calm else world.draw.choice([*["answered"] * 7, "lost", "unanswered", "slow"])
        if self._slow_letters and (world.is_calm or world.draw.random() < 0.4):
            letters, fate = self._slow_letters.pop(), "unanswered"
        if not letters or fate == "lost":
            return
        if fate == "slow":
            self._slow_letters.append(letters)
            return
        world.tell(f"{self.id} posts, {fate}: {[self._describe(letter) for letter in letters]}")
        answers = wire.encode(remote.exchange(self._api_server(), wire.decode(wire.encode(letters), list[Letter])))
        world.ledger.committed([request for letter in letters for request in letter.requests])
        for letter, answer in zip(letters, wire.decode(answers, list[Answer]), strict=True):
            if fate == "answered":
                self._hear(letter, answer)
        if fate == "unanswered" and not world.is_calm and world.draw.random() < 0.5:
            self.is_cut_off = True

    def _api_server(self):
        """Others may get in between what it reads and what it writes."""
        world, database = self._world, copy(self._world.database)

        @contextmanager
        def write():
            self._is_posting = True
            if not world.is_calm and world.draw.random() < 0.3:
                world.interrupt()
            self._is_posting = False
            with world.database.write() as tx:
                yield tx

        database.write = write
        return database

    def _hear(self, letter, answer):
        lease = self.leases[letter.launch_id]
        if answer.is_void or letter.is_last:
            self.drop(letter.launch_id)
            return
        if answer.grant and lease.claim:
            lease.claim, lease.renewed_at = None, self._world.elapsed
            lease.process = Process(self._world, answer.grant.launch, self._request)
        timed_out = [Reply(one.id) for one in letter.requests if isinstance(one.body, AwaitNews)]
        for reply in (*answer.replies, *timed_out):
            if reply.id in lease.requests:
                request, then = lease.requests.pop(reply.id)
                self._world.ledger.answered(request, reply)
                if then:
                    then(reply)

    def _describe(self, letter):
        said = [type(one).__name__ for one in (letter.claim, *(request.body for request in letter.requests)) if one]
        return " ".join([self._world.ledger.name(letter.launch_id), *said, *["last"] * letter.is_last])
