"""The launches that are away from this scheduler's own worker: offering them, hearing of them, and giving them up."""

from __future__ import annotations

import logging
from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from secrets import token_hex
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from downwind.core import wire
from downwind.core.executors import LOCAL
from downwind.core.messages import Ended, Errand, ErrandDone, Hello, Launch, Order, Progress, Reply, Stop
from downwind.core.outcomes import Failed, NotBegun, Outcome
from downwind.core.records import Error
from downwind.core.remote import BEATS, Claimed, Grant, Mail, Ticket
from downwind.core.states import TaskState
from downwind.core.vetting import sound_progress
from downwind.executors.carriers import Delayed, Delivery, Forget, Gone, Parcel
from downwind.settings import Settings
from downwind.store import leadership, leases
from downwind.store.database import Transaction
from downwind.store.leases import Lease, Stage

if TYPE_CHECKING:
    from downwind.scheduler.cache import Cache
    from downwind.scheduler.intake import Intake

log = logging.getLogger(__name__)

_FIRST_RESEND, _SLOWEST_RESEND = 10.0, 300.0


@dataclass(slots=True)
class _Held:
    executor: str
    ticket: str | None
    """None once it is claimed."""
    has_ended: bool = False
    is_stopped: bool = False
    errand_id: str | None = None
    beats: int = -1
    silence: float = 0
    """Seconds since it was last sent or, once claimed, since its heartbeats were last seen to go up."""
    patience: float = _FIRST_RESEND


class Leases:
    """Silence is counted in this scheduler's own rounds. So no two clocks are compared, and after a change of leader,
    an outage or a sleep, every worker has the whole timeout to be heard again.
    """

    def __init__(self, tx: Transaction, cache: Cache, intake: Intake) -> None:
        self.tidings: deque[Delayed | Gone] = deque()
        """What carriers have said. Any thread may add to it."""
        self._cache, self._intake, self._board = cache, intake, cache.board
        self._settings = tx.settings
        self._round = tx.settings.heartbeat_timeout / BEATS / 2
        self._swept_at = tx.now
        self._held: dict[str, _Held] = {}
        self._waiting: dict[str, Reply] = {}
        """The processes that ended in this turn, and wait to be told of their callbacks."""
        self._dropped: list[str] = []
        self._deliveries: list[tuple[str, Delivery]] = []
        for lease in leases.every(tx):
            self._resume(lease)
        if key := leadership.worker_key(tx):
            self._adopt(tx, key)

    def _adopt(self, tx: Transaction, key: str) -> None:
        """The last leader's own worker may be alive, and will then speak for its launches through an API server."""
        orphans = [Lease(one, LOCAL, Stage.CLAIMED, holder=key) for one in self._board.launches.keys() - self._held]
        leases.add(tx, [(lease, None) for lease in orphans])
        for lease in orphans:
            self._resume(lease)

    def _resume(self, lease: Lease) -> None:
        launch_id, place = lease.launch_id, self._board.launches.get(lease.launch_id)
        held = self._held[launch_id] = _Held(lease.executor, lease.ticket, is_stopped=bool(lease.stop))
        held.errand_id = lease.errand.id if lease.errand else None
        held.has_ended = lease.stage >= Stage.ENDED and place is None
        held.silence = _FIRST_RESEND if lease.ticket else 0  # It may never have been sent.
        self._cache.stirred_leases.add(launch_id)
        if place is None and not held.has_ended:
            self._board.disown(launch_id, "its state was changed")
        elif place and place[1].state is TaskState.RESTARTING:
            self._cache.orders.append(Stop(launch_id, "it was cleared"))
        elif lease.ticket and lease.executor not in self._board.executors.remote:
            self._cache.orders.append(Stop(launch_id, "its executor is no longer in use"))

    def of_executor(self, executor: str) -> list[str]:
        return [launch_id for launch_id, held in self._held.items() if held.executor == executor]

    def greet(self, tx: Transaction, hello: Hello) -> Hello:
        """Give our worker back what is its own. Returns its hello with all that is elsewhere, lest that seem lost."""
        for launch_id in self.of_executor(LOCAL):
            place = self._board.launches.get(launch_id)
            if launch_id in hello.launches or (place and place[1].worker_id == hello.worker_id):
                self._held[launch_id].has_ended = True  # As far as its lease goes.
                self._drop(tx, launch_id, NotBegun())
        away = (launch_id for launch_id, held in self._held.items() if not held.has_ended)
        return replace(hello, launches=(*hello.launches, *away))

    def take_deliveries(self) -> list[tuple[str, Delivery]]:
        """By executor, what its carrier is to be told now that the turn has committed."""
        taken, self._deliveries = self._deliveries, []
        return taken

    @property
    def next_due(self) -> datetime | None:
        if self.tidings or self._cache.stirred_leases:
            return self._swept_at
        return self._swept_at + timedelta(seconds=self._round) if self._held else None

    # What arrives.

    def hear(self, tx: Transaction) -> None:
        if stirred := self._cache.stirred_leases:
            for launch_id, stage, mail in leases.take_mail(tx, stirred):
                for message in mail:
                    self._read(tx, launch_id, message)
                if stage is Stage.CLOSED:
                    self._drop(tx, launch_id, NotBegun())
            stirred.clear()
        while self.tidings:
            self._heed(tx, self.tidings.popleft())
        passed = (tx.now - self._swept_at).total_seconds()
        if not self._held or not 0 <= passed < self._round:
            self._swept_at = tx.now
            if self._held:
                self._sweep(tx, min(max(passed, 0), 3 * self._round))

    def _read(self, tx: Transaction, launch_id: str, message: Mail) -> None:
        held = self._held[launch_id]
        match message:
            case Claimed(worker_id, at):
                held.ticket, held.silence = None, 0
                self._board.claim(launch_id, worker_id, min(at, tx.now))
            case Progress():
                self._board.note(launch_id, sound_progress(message))
            case Ended():
                held.has_ended = True
                self._intake.end_launch(tx, launch_id, message)
                if message.waits:
                    self._intake.replies_to_ends[launch_id] = self._waiting[launch_id] = Reply(0)
            case ErrandDone():
                held.errand_id = None
                self._intake.finish_errand(tx, message)

    def _heed(self, tx: Transaction, news: Delayed | Gone) -> None:
        held = self._held.get(news.launch_id)
        if held and isinstance(news, Delayed) and held.ticket:
            leases.change(tx, news.launch_id, delay=(news.reason, news.remedy))
        elif held and isinstance(news, Gone) and (held.ticket or not news.unless_claimed):
            self._drop(tx, news.launch_id, Failed(news.error))

    def _sweep(self, tx: Transaction, seconds: float) -> None:
        beats, timeout = leases.beats(tx), self._settings.heartbeat_timeout
        for launch_id, held in list(self._held.items()):
            held.silence += seconds
            if held.ticket and held.silence >= held.patience:
                held.silence, held.patience = 0, min(2 * held.patience, _SLOWEST_RESEND)
                self._send(launch_id, held)
            elif not held.ticket and beats.get(launch_id, held.beats) != held.beats:
                held.beats, held.silence = beats[launch_id], 0
            elif not held.ticket and held.silence >= timeout:
                why = f"Its worker died or was cut off: nothing was heard from it for {timeout:g} seconds."
                log.warning("The launch %s is lost. %s", launch_id, why)
                self._drop(tx, launch_id, Failed(Error("WorkerLost", why)))

    def _drop(self, tx: Transaction, launch_id: str, outcome: Outcome) -> None:
        """The outcome stands in if none was reported. Callbacks that are left undone go to our own worker."""
        held = self._held.pop(launch_id)
        if not held.has_ended:
            self._board.end_launch(launch_id, outcome, tx.now)
        if self._waiting.pop(launch_id, None):
            del self._intake.replies_to_ends[launch_id]
        if errand := self._cache.errands.open.get(held.errand_id or ""):
            self._cache.errands.send(errand)
        self._dropped.append(launch_id)
        self._deliveries.append((held.executor, Forget(launch_id)))

    # What goes out.

    def route(self, tx: Transaction) -> None:
        """Carry out the board's orders that are not for our own worker."""
        orders, offers = self._cache.orders, list[tuple[Lease, Grant | None]]()
        if not (self._held or self._board.executors.remote):
            return
        kept = []
        for order in orders:  # It may grow meanwhile: an offer that fails ends other tasks of a DAG with fail_fast.
            if isinstance(order, Launch) and order.id not in self._board.launches:
                self._board.end_launch(order.id, NotBegun(), tx.now)
            elif isinstance(order, Launch) and order.instance.state is TaskState.QUEUED:
                offers += self._offer(tx, order)
            elif isinstance(order, Stop) and order.launch_id in self._held:
                self._stop(tx, order)
            else:
                kept.append(order)
        orders[:] = kept
        leases.add(tx, offers)

    def _offer(self, tx: Transaction, launch: Launch) -> list[tuple[Lease, Grant]]:
        run, instance = self._board.launches[launch.id]
        executor = self._board.executor_of(run, instance)
        if executor not in self._board.executors.remote:
            named = ", ".join(self._board.executors.names)
            error = Error("UnknownExecutorException", f"It asks for {executor}, and [core] executor has only {named}.")
            self._board.end_launch(launch.id, Failed(error, retryable=False), tx.now)
            return []
        held = self._held[launch.id] = _Held(executor, token_hex(24))
        self._send(launch.id, held)
        lease = Lease(launch.id, executor, ticket=held.ticket, log=str(launch.log))
        return [(lease, Grant(launch, self._generation, self._settings.heartbeat_timeout))]

    @cached_property
    def _generation(self) -> Literal[2, 3]:
        """Read afresh, as our worker may have settled it since we started."""
        return Settings(self._settings.sources.environ).default_generation

    def _send(self, launch_id: str, held: _Held) -> None:
        run, instance = self._board.launches.get(launch_id, (None, None))
        if run and instance and held.ticket and (task := run.graph.tasks.get(instance.task_id)):
            ticket, path = Ticket(launch_id, held.ticket), self._board.paths[run.record.dag_id]
            self._deliveries.append((held.executor, Parcel(ticket, replace(run.record), replace(instance), task, path)))
        elif instance:
            self._cache.orders.append(Stop(launch_id, "its task is no longer in the DAG"))

    def _stop(self, tx: Transaction, order: Stop) -> None:
        held = self._held[order.launch_id]
        if held.ticket:
            self._drop(tx, order.launch_id, NotBegun())
        elif not held.is_stopped:
            held.is_stopped = True
            leases.change(tx, order.launch_id, stop=order.reason)

    def finish(self, tx: Transaction) -> None:
        """The last step of a turn."""
        while self._waiting:
            launch_id, reply = self._waiting.popitem()
            errand: Errand | None = wire.decode(reply.value, Errand | None)
            self._held[launch_id].errand_id = errand.id if errand else None
            leases.change(tx, launch_id, stage=Stage.RECORDED, errand=errand)
        leases.remove(tx, self._dropped)
        self._dropped.clear()

    def without_lent(self, orders: list[Order]) -> list[Order]:
        """All but the errands that a launch's own process has."""
        if not (self._held and any(isinstance(order, Errand) for order in orders)):
            return orders
        lent = {held.errand_id for held in self._held.values()}
        return [order for order in orders if not (isinstance(order, Errand) and order.id in lent)]
