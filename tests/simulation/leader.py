"""The scheduler's process in a history. It takes a turn when the real loop would, and dies when it is told to.

It takes none to renew its lease, so a missing wake-up stalls the history where it would only delay real work.
"""

import sqlite3
from contextlib import nullcontext
from itertools import count
from unittest.mock import patch

from sqlalchemy import update

from downwind.core import wire
from downwind.core.remote import digest
from downwind.scheduler.turns import Deposed, Scheduler
from downwind.store import leadership, tables
from downwind.store.database import Transaction
from tests.simulation import live

DEATHS = ("in the middle", "before the commit", "after the commit")


class Killed(BaseException):
    pass


class Leader:
    def __init__(self, world):
        self._world = world
        self._database = world.open_database()
        self._line = None
        """The connection that it last had a `Hello` on. It may have closed since."""
        self.is_rung = True
        with self._database.write() as tx:
            fence = leadership.seize(tx, "home")
        self.scheduler = Scheduler(self._database, fence)
        with self._database.write() as tx:  # Its first renewal, with the standby gone.
            tx.execute(update(tables.leadership).values(worker_key=None))

    @property
    def has_work(self):
        due = self.scheduler.next_due()
        lines = filter(None, (self._line, self._world.worker.line))
        return bool(any(line.reports for line in lines) or self.is_rung or (due and due <= self._world.now))

    def turn(self, death=None):
        """Returns whether it lives."""
        world, scheduler = self._world, self.scheduler
        reports, self.is_rung = self._read(), False
        heard = [type(getattr(report, "body", report)).__name__ for report in reports]
        world.tell(f"turn on {heard}" + (f", dying {death}" if death else ""))
        scheduler.has_worker = self._line is not None
        runs_before, launches_before = set(scheduler.board.runs), set(scheduler.board.launches)
        replies, reports = scheduler.answer_reads(reports)
        self._send(replies)
        try:
            with self._outage() if death == "in the middle" else nullcontext():
                orders = scheduler.turn(reports, _die if death == "before the commit" else None)
        except (Killed, Outage):
            return False
        world.ledger.committed(reports)
        live.check_limits(world, scheduler.board, runs_before, launches_before)
        if not death:
            self._send(orders)
            world.cluster.carry(scheduler.leases.take_deliveries())
        return not death

    def check(self):
        if not self.has_work:
            live.check_against_store(self._world, self.scheduler)

    def notice_standby(self):
        """Returns the token that its worker is then given."""
        token = f"token{self._world.serial()}"
        with self._database.write() as tx:
            leadership.stand_by(tx)
            leadership.renew(tx, has_worker=True, worker_key=digest(token))
        return token

    def try_to_lead(self):
        """As one would that was only frozen, and has not heard of its successor."""
        try:
            self.scheduler.turn([])
        except Deposed:
            return
        raise AssertionError("a deposed scheduler took a turn")

    def _read(self):
        world, current = self._world, self._world.worker.line
        if self._line and self._line is not current and (world.is_calm or world.draw.random() < 0.6):
            self._line = None
        reports = world.take_some((self._line or current).reports) if self._line or current else []
        if reports:
            self._line = self._line or current
        return reports

    def _send(self, orders):
        if self._line:
            self._line.orders += map(wire.encode, orders)

    def _outage(self):
        """One statement fails. Were that swallowed, the rest would be committed without it."""
        execute, numbers, fatal = Transaction.execute, count(), self._world.draw.randrange(12)

        def unreliable(*arguments):
            if next(numbers) == fatal:
                raise Outage
            return execute(*arguments)

        return patch.object(Transaction, "execute", unreliable)


class Outage(sqlite3.OperationalError):
    pass


def _die(_):
    raise Killed
