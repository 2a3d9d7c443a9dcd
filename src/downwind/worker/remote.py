"""`python -m downwind.worker.remote FD`: a worker that runs the launches whose tickets arrive on that socket.

It parses nothing and hosts no trigger. At the socket's end it lets its launches finish, and exits. It does not wait for
an API server to claim a ticket then, unless `--insist` follows: no other worker will be given that ticket.
"""

from __future__ import annotations

import os
import signal
import socket
import sys
from functools import partial
from itertools import count
from time import monotonic

from downwind.core.errors import Conflict
from downwind.core.messages import Errand, ErrandDone, Reply, Request
from downwind.core.remote import Claim, Grant, Reach, Released, Ticket
from downwind.settings import SettingError, Settings
from downwind.worker.attempts import Attempts
from downwind.worker.launches import LAST_GRACE, Attempt
from downwind.worker.link import Requests
from downwind.worker.logs import Log
from downwind.worker.loop import Loop
from downwind.worker.streams import Stream
from downwind.worker.tags import WorkerRunning
from downwind.worker.uplink import Uplink
from downwind.worker.work import Site

_LAST_WORDS = 5
"""Seconds that a shutdown waits for an API server to take the last results."""
_VOID = "its launch has been given up"


class RemoteWorker:
    def __init__(self, settings: Settings, tickets: socket.socket, *, insists: bool) -> None:
        self._insists = insists
        self._id = f"{socket.gethostname()}-{os.urandom(6).hex()}"
        loop = Loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.on_signal(number, self._stop)
        self._uplink = Uplink(loop, settings.execution_servers, self)
        self._requests = Requests(self._transmit)
        self._site = _free_site(settings, loop, self._requests)
        self._tickets = Stream(loop, tickets, Ticket, self._take, self._drain)
        self._uplink.watch(lambda fault: self._tickets.send(Reach(fault)))
        self._generation = settings.default_generation
        self._attempts = Attempts(settings.kill_grace)
        self._unreleased: set[str] = set()
        self._exit_at = float("inf")
        self._exit_timer = loop.timer(self._exit_if_done)

    def run(self) -> None:
        try:
            if self._site.parents.may_fork:
                self._site.parents.root()
            self._site.loop.run()
        finally:
            self._site.processes.kill_all()

    @property
    def _is_stopping(self) -> bool:
        return self._exit_at != float("inf")

    def _take(self, _: Stream, ticket: Ticket) -> None:
        if self._is_stopping or ticket.launch_id in self._uplink.leases or ticket.launch_id in self._attempts:
            self._tickets.send(Released(ticket.launch_id))
        else:
            self._unreleased.add(ticket.launch_id)
            self._uplink.claim(ticket.launch_id, Claim(ticket.token, self._id))

    def _release(self, launch_id: str) -> None:
        if launch_id in self._unreleased:
            self._unreleased.remove(launch_id)
            self._tickets.send(Released(launch_id))

    def _transmit(self, request: Request) -> None:
        if request.launch_id in self._uplink.leases:
            self._uplink.send(request)
        else:
            self._site.loop.timer(self.on_reply, Reply.refusing(request.id, Conflict(f"No answer: {_VOID}."))).start(0)

    def on_reply(self, reply: Reply) -> None:
        self._requests.settle(reply)

    def on_grant(self, grant: Grant) -> None:
        if grant.generation != self._generation:
            self._generation = grant.generation
            os.environ["DOWNWIND_AIRFLOW_GENERATION"] = str(grant.generation)
            self._site.parents.retire_all()
        launch_id = grant.launch.id
        log, callbacks = _StreamedLog(self._uplink, launch_id), _Callbacks(self._requests)
        attempt = self._attempts[launch_id] = Attempt(self._site, grant.launch, log, callbacks, self._on_closed)
        if self._is_stopping:
            attempt.withdraw()
        else:
            attempt.start()

    def on_stop(self, launch_id: str, reason: str, grace: float | None) -> None:
        self._attempts.stop(launch_id, reason, grace)

    def on_void(self, launch_id: str) -> None:
        self._uplink.drop(launch_id)
        for request in self._requests.held():
            if request.launch_id == launch_id:
                self._transmit(request)
        if attempt := self._attempts.get(launch_id):
            attempt.stop(_VOID, 0)
        else:
            self._release(launch_id)

    def _on_closed(self, attempt: Attempt) -> None:
        self._attempts.pop(attempt.launch.id, None)
        self._uplink.close(attempt.launch.id, at_once=self._exit_timer.due is not None)
        self._release(attempt.launch.id)

    def _drain(self, _: Stream) -> None:
        self._exit_timer.start(0)

    def _stop(self) -> None:
        self._exit_at = min(self._exit_at, monotonic() + LAST_GRACE + _LAST_WORDS)
        self._attempts.withdraw_all()
        self._attempts.interrupt_all()
        self._exit_timer.start(0)

    def _exit_if_done(self) -> None:
        if self._uplink.is_in_vain and not (self._attempts or self._insists):
            self._exit_at = min(self._exit_at, monotonic() + _LAST_WORDS)  # A claim may have arrived unanswered.
        if (self._attempts or self._uplink.leases) and monotonic() < self._exit_at:
            self._exit_timer.start(0.02)
        else:
            self._site.loop.stop()


class _StreamedLog(Log):
    def __init__(self, uplink: Uplink, launch_id: str) -> None:
        self._send = partial(uplink.log, launch_id)

    def append(self, data: bytes) -> None:
        self._send(data)


class _Callbacks:
    """Those that a launch's own process cannot run fall to the scheduler's worker, once the launch is closed."""

    def __init__(self, requests: Requests) -> None:
        self._requests = requests

    def lend(self, errand: Errand) -> bool:
        return True

    def report(self, done: ErrandDone, launch_id: str) -> None:
        self._requests.request(done, launch_id)

    def hand_back(self, errand: Errand) -> None:
        pass

    add = hand_back


def _free_site(settings: Settings, loop: Loop, requests: Requests) -> Site:
    """Several workers may share a home. Each takes the first lock that is free, and ends what its last holder left."""
    for number in count():
        try:
            return Site.build(settings, loop, requests, settings.state_folder / f"remote-{number}.lock", patience=0)
        except WorkerRunning:
            continue
    raise AssertionError


if __name__ == "__main__":
    os.environ["DOWNWIND_SPILL_XCOMS"] = "False"
    given = socket.socket(fileno=int(sys.argv[1]))
    given.set_inheritable(False)
    try:
        RemoteWorker(Settings(), given, insists="--insist" in sys.argv).run()
    except SettingError as error:
        sys.exit(str(error))
