"""The worker's one long-lived process. It takes the scheduler's orders, and runs no user code itself."""

from __future__ import annotations

import os
import signal
import socket
from collections import OrderedDict
from functools import partial
from time import monotonic

from downwind.core import wire
from downwind.core.messages import (
    Ended,
    Errand,
    Expect,
    Hello,
    Launch,
    Order,
    Parsed,
    Progress,
    Pulse,
    Reparse,
    Reply,
    Request,
    StartTrigger,
    Stop,
    StopTrigger,
)
from downwind.settings import Settings
from downwind.worker import pacing
from downwind.worker.attempts import Attempts
from downwind.worker.catalog import Catalog
from downwind.worker.errands import Errands
from downwind.worker.launches import LAST_GRACE, Attempt
from downwind.worker.ledger import Ledger
from downwind.worker.lifeline import Lifeline
from downwind.worker.link import Link
from downwind.worker.logs import LogFile
from downwind.worker.loop import Loop
from downwind.worker.signals import STOP_NOW
from downwind.worker.triggers import Triggers
from downwind.worker.warmup import warm_up
from downwind.worker.work import Site

_REMEMBERED_LAUNCHES = 4096
_LAST_WORDS = 2
"""Seconds that a shutdown waits for the scheduler to take the last results."""
_SHUTDOWN_POLL = 0.02


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        loop = Loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):  # The last comes if we are orphaned while paused.
            loop.on_signal(number, self._stop)
        loop.on_signal(STOP_NOW, self._stop_now)
        self._link = link = Link(loop, settings.worker_socket, self._hello, self._obey, self._patience)
        self._site = Site.build(settings, loop, link, settings.worker_lock)
        self._ledger = Ledger(settings.worker_ledger, f"{socket.gethostname()}-{os.urandom(6).hex()}")
        self._catalog = Catalog(self._site)
        self._errands = Errands(self._site)
        self._triggers = Triggers(self._site)
        self._attempts = Attempts(settings.kill_grace)
        self._lifeline = Lifeline(self._site, link, self._attempts, self._triggers)
        self._seen: OrderedDict[str, None] = OrderedDict()
        self._is_stopping = False
        self._exit_at = float("inf")
        self._grace_timer = loop.timer(self._interrupt_tasks)
        self._exit_timer = loop.timer(self._exit_if_done)

    def run(self) -> None:
        try:
            for launch_id, ended in self._ledger.inherited.items():
                self._site.link.request(ended, launch_id, partial(self._on_inheritance_taken, launch_id))
            self._catalog.scan()
            if self._site.parents.may_fork:
                self._site.parents.root()
            self._link.connect()
            self._site.loop.run()
        finally:
            self._site.processes.kill_all()

    def _hello(self) -> Hello:
        self._catalog.feeds.refresh_all()
        launches = tuple(launch_id for launch_id, attempt in self._attempts.items() if not attempt.is_recorded)
        return Hello(self._ledger.worker_id, (*self._ledger.inherited, *launches), tuple(self._triggers.waits))

    def _patience(self, request: Request) -> float:
        match request.body:
            case Ended() | Progress() if pacing.is_swamped(reversed(self._attempts.values())):
                return pacing.END_PATIENCE
            case Parsed() if self._catalog.has_backlog:
                return pacing.PARSE_PATIENCE
        return 0

    def _on_inheritance_taken(self, launch_id: str, reply: Reply) -> None:
        self._ledger.settle(launch_id)
        if errand := wire.decode(reply.value, Errand | None):
            self._errands.add(errand)

    def _obey(self, order: Order) -> None:
        match order:
            case Launch():
                self._launch(order)
            case Stop(launch_id, reason):
                self._attempts.stop(launch_id, reason)
            case Errand() if not self._is_stopping:
                self._errands.add(order)
            case StartTrigger() if not self._is_stopping:
                self._triggers.start(order)
            case StopTrigger():
                self._triggers.stop(order)
            case Expect() if not self._is_stopping:
                warm_up(self._site, order)
            case Reparse():
                self._catalog.reparse(order)
            case Pulse():
                self._lifeline.on_pulse(order)

    def _launch(self, launch: Launch) -> None:
        if launch.id in self._attempts or launch.id in self._seen:
            return
        log = LogFile(self._site.settings.logs_folder / launch.log)
        attempt = Attempt(self._site, launch, log, self._errands, self._on_closed, self._ledger)
        self._attempts[launch.id] = attempt
        if self._is_stopping:
            attempt.withdraw()
        else:
            attempt.start()

    def _on_closed(self, attempt: Attempt) -> None:
        self._attempts.pop(attempt.launch.id, None)
        self._lifeline.close(attempt.launch.id)
        self._seen[attempt.launch.id] = None
        if len(self._seen) > _REMEMBERED_LAUNCHES:
            self._seen.popitem(last=False)

    def _stop(self) -> None:
        if self._is_stopping:
            return
        self._is_stopping = True
        self._link.announce_leaving()
        self._catalog.close()
        self._attempts.withdraw_all()
        self._grace_timer.start(self._site.settings.stop_grace)
        self._exit_timer.start(0)

    def _stop_now(self) -> None:
        self._stop()
        self._grace_timer.fire()

    def _interrupt_tasks(self) -> None:
        self._attempts.interrupt_all()
        self._exit_at = min(self._exit_at, monotonic() + LAST_GRACE + _LAST_WORDS)

    def _exit_if_done(self) -> None:
        if not self._link.is_connected and all(attempt.is_over for attempt in self._attempts.values()):
            self._exit_at = min(self._exit_at, monotonic() + _LAST_WORDS)
        if (self._attempts or self._errands.ids) and monotonic() < self._exit_at:
            self._exit_timer.start(_SHUTDOWN_POLL)
        else:
            self._site.loop.stop()
