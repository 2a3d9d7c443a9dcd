"""Claims that are sent again, at moments that random histories seldom hit."""

from contextlib import contextmanager
from copy import copy
from datetime import timedelta

import pytest

from downwind.actions import dag_files, remote, reruns
from downwind.actions.dags import set_paused
from downwind.actions.runs import Trigger, trigger
from downwind.core.executors import CELERY
from downwind.core.messages import Hello, Parsed
from downwind.core.remote import KILL_AT, Claim, Letter
from downwind.executors.carriers import Parcel
from downwind.scheduler.turns import Scheduler
from downwind.store import archives
from tests.support.table import START, dag, task


class Offer:
    """One launch, whose ticket has reached a worker."""

    def __init__(self, stage):
        self.timeout = stage.set(core__executor=CELERY, core__dags_are_paused_at_creation=False).heartbeat_timeout
        self.now = START
        self.database = stage.open(clock=lambda: self.now, ring=lambda: None)
        with self.database.write() as tx:
            dag_files.record_parse(tx, Parsed("file.py", "source", (dag(task("a")),)))
            trigger(tx, Trigger(dag_id="dag", triggered_by="cli"))
        self.scheduler = Scheduler(self.database, fence=0)
        self.scheduler.turn([Hello("worker")])
        ((_, parcel),) = self.scheduler.leases.take_deliveries()
        self.letter = Letter(parcel.ticket.launch_id, "token", Claim(parcel.ticket.token, "machine"))

    def claim(self, database=None):
        return remote.exchange(database or self.database, [self.letter])[0].grant

    def is_awaited_after(self, seconds):
        for _ in range(int(seconds) + 1):
            self.now += timedelta(seconds=1)
            self.scheduler.turn([])
        return self.letter.launch_id in self.scheduler.board.launches


@pytest.fixture
def offer(stage):
    return Offer(stage)


def test_a_grant_that_comes_late_has_a_whole_timeout_ahead_of_it(offer):
    """Its worker counts from the claim that was answered, and lets the task run for so long if it is cut off."""
    assert offer.claim()
    assert offer.is_awaited_after(offer.timeout - 3)
    assert offer.claim()
    assert offer.is_awaited_after(KILL_AT * offer.timeout)
    assert not offer.is_awaited_after(offer.timeout)


def test_a_slow_claim_does_not_close_the_launch_that_its_repeat_began(offer):
    @contextmanager
    def write_late():
        assert offer.claim()
        with offer.database.write() as tx:
            reruns.clear(tx, reruns.Selection(dag_id="dag"), "test")
            yield tx

    slow = copy(offer.database)
    slow.write = write_late
    offer.claim(slow)
    assert offer.is_awaited_after(0)
    assert offer.letter.launch_id in remote.renew(offer.database, {offer.letter.launch_id: "token"}).stops


def test_a_launch_that_was_on_offer_in_a_backup_waits_for_its_paused_dag(offer, tmp_path):
    database = offer.database
    archives.write(database, tmp_path / "backup.zip")
    with archives.opened(tmp_path / "backup.zip", database.settings) as backup, database.write() as tx:
        backup.restore(tx)
        set_paused(tx, "dag", True)
    assert not offer.claim()
    with database.write() as tx:
        fence = tx.fence
    offer.scheduler = Scheduler(database, fence=fence)
    offer.scheduler.turn([Hello("worker")])
    assert not offer.is_awaited_after(0)
    assert not any(isinstance(sent, Parcel) for _, sent in offer.scheduler.leases.take_deliveries())

    with database.write() as tx:
        set_paused(tx, "dag", False)
    offer.scheduler.turn([])
    ((_, parcel),) = offer.scheduler.leases.take_deliveries()
    assert parcel.instance.try_number == 1
