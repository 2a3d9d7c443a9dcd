"""A model of the resident worker and its socket. It keeps to the protocol, but takes as long as it likes."""

from downwind.core import wire
from downwind.core.messages import (
    Ended,
    Errand,
    ErrandDone,
    Hello,
    Launch,
    Order,
    Progress,
    Reparse,
    Reply,
    Request,
    StartTrigger,
    Stop,
    StopTrigger,
    TriggerEnded,
)
from downwind.core.outcomes import LOST, Fired
from downwind.core.records import Error
from tests.simulation import tasks
from tests.support.table import BOOM


class Process:
    """The process of one launch."""

    def __init__(self, world, launch, request):
        self.launch = launch
        self.is_stopped = False
        self.is_asking = False
        self._world = world
        self.request = request
        world.ledger.began(launch)

    @property
    def is_free(self):
        return self.is_stopped or not self.is_asking

    def step(self):
        """Returns its last words, if it ends now."""
        world, launch = self._world, self.launch
        if self.is_stopped and world.draw.random() < 0.7:
            return self.end(BOOM)
        if self.is_asking:
            return None
        if world.is_calm or world.draw.random() < 0.6:
            return self.end(tasks.random_outcome(world, launch))
        self.is_asking = True
        ask = world.draw.choice([Progress(pid=world.serial()), *[tasks.random_ask(world, launch)] * 4])
        self.request(ask, launch.id, lambda _: setattr(self, "is_asking", False))
        return None

    def end(self, outcome):
        self._world.ledger.ended(self.launch, outcome)
        return Ended(outcome, self._world.now)

    def kill(self):
        self._world.ledger.ended(self.launch, None)


class Line:
    """One connection. Each end reads a little at a time, and what is unread when it closes may be lost."""

    def __init__(self, *reports):
        self.reports = list(reports)
        self.orders = []


class Worker:
    def __init__(self, world, name=None):
        self.id = name or f"worker{world.serial()}"
        self.line = None
        self.held = {}
        self.processes = {}
        self.triggers = {}
        self._world = world
        self._unrecorded = {}
        """How each launch ended, if it has, until the scheduler knows."""
        self._errands = {}
        """Each is None from when it is done until the scheduler knows that. So is each trigger."""
        self.scan(*world.folder.specs)

    @property
    def launch_ids(self):
        return tuple(self._unrecorded)

    # The line.

    def connect(self):
        hello = Hello(self.id, self.launch_ids, tuple(self.triggers))
        self.line = Line(hello, *(request for request, _ in self.held.values()))

    def request(self, body, launch_id=None, then=None):
        request = Request(self._world.serial(), body, launch_id)
        self.held[request.id] = (request, then)
        if self.line:
            self.line.reports.append(request)

    def receive(self):
        for text in self._world.take_some(self.line.orders) if self.line else ():
            self._obey(wire.decode(text, Order))

    def _obey(self, order):
        match order:
            case Launch():
                self._unrecorded[order.id] = None
                self.processes[order.id] = Process(self._world, order, self.request)
            case Stop() if order.launch_id in self.processes:
                self.processes[order.launch_id].is_stopped = True
            case Errand():
                self._errands.setdefault(order.id, order)
            case StartTrigger():
                self.triggers.setdefault(order.id, order)
            case StopTrigger():
                self.triggers.pop(order.id, None)
            case Reparse():
                self.scan(*order.paths)
            case Reply() if order.id in self.held:
                request, then = self.held.pop(order.id)
                self._world.ledger.answered(request, order)
                if then:
                    then(order)

    # Its work.

    def scan(self, *changed):
        folder = self._world.folder
        self.request(folder.listing())
        for dag_id in changed:
            if dag_id not in folder.removed:
                self.request(folder.parse(dag_id))

    def chores(self):
        """All that could happen next."""
        return [
            *((self._run, one) for one in self.processes.values() if one.is_free),
            *((self._do, errand) for errand in self._errands.values() if errand),
            *((self._fire, one) for one in self.triggers.values() if one and (one.run or not self._world.is_calm)),
        ]

    def die(self, *, with_the_machine):
        """Returns the next worker, which learns what this one began unless the machine went down too."""
        for process in self.processes.values():
            process.kill()
        if with_the_machine:
            return Worker(self._world)
        heir = Worker(self._world, self.id)
        for launch_id, ended in self._unrecorded.items():
            heir._report(launch_id, ended or Ended(LOST, self._world.now))
        return heir

    def _run(self, process):
        if ended := process.step():
            del self.processes[process.launch.id]
            self._report(process.launch.id, ended)

    def _report(self, launch_id, ended):
        def recorded(reply):
            del self._unrecorded[launch_id]
            if errand := wire.decode(reply.value, Errand | None):
                self._obey(errand)

        self._unrecorded[launch_id] = ended
        self.request(ended, launch_id, recorded)

    def _do(self, errand):
        world, self._errands[errand.id] = self._world, None
        if world.folder.loads(errand.dag_id):
            world.ledger.performed(errand.job)
            done = ErrandDone(errand.id, wire.raw(tasks.perform(errand.job, world.now)))
        else:
            done = ErrandDone(errand.id, error=Error("SyntaxError", "Its file does not load."), has_begun=False)
        self.request(done, then=lambda _: self._errands.pop(errand.id))

    def _fire(self, trigger):
        receipt = str(self._world.serial())
        if trigger.watched:
            if self._world.draw.random() < 0.25:
                self.request(TriggerEnded(trigger.id, Fired(receipt), receipt, trigger.watched))
            return
        self.triggers[trigger.id] = None
        ended = TriggerEnded(trigger.id, tasks.random_trigger_outcome(self._world.draw), receipt)
        self.request(ended, then=lambda _: self.triggers.pop(trigger.id, None))
