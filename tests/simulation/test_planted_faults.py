"""The simulation does fail when the product is wrong, and for the right reason."""

import re

import pytest

from downwind.core.admission import Admission
from downwind.core.board import Board
from downwind.core.stragglers import Stragglers
from downwind.scheduler.errands import Errands
from downwind.scheduler.leases import Leases
from downwind.scheduler.planner import Planner
from downwind.store import assets, leases, receipts, runs
from downwind.store.database import Transaction
from tests.simulation.history import Violation, play


def nothing(*_, **__):
    return None


def forget_hellos(greet):
    return lambda board, worker_id, launches, *rest: greet(board, worker_id, (), *rest)


def lose_changed_instances(save):
    def faulty(tx, journal):
        journal.changed = {key: one for key, one in journal.changed.items() if one.state != "running"}
        save(tx, journal)

    return faulty


def lose_news_of_runs(post):
    return lambda tx, kind, subject="": None if kind == "review" else post(tx, kind, subject)


def let_anyone_claim(claim):
    def faulty(tx, launch_id, holder, news):
        ticket = leases.find(tx, [launch_id])[launch_id].ticket
        grant = claim(tx, launch_id, holder, news) or leases.grant(tx, launch_id)
        leases.change(tx, launch_id, ticket=ticket, holder=holder)
        return grant

    return faulty


FAULTS = {
    "running launches are sent again": (Board, "greet", forget_hellos, "overlap"),
    "stragglers are not waited for": (Stragglers, "hold_back", lambda _: nothing, "overlap"),
    "limits are ignored": (Admission, "_fits", lambda _: lambda *_: True, r"is \d, and \d run"),
    "a move is not stored": (runs, "save", lose_changed_instances, "in memory, and|its last move|while it was"),
    "a wake-up is lost": (Transaction, "post", lose_news_of_runs, "still queued|no run for them"),
    "an alarm is not set": (Planner, "_set_alarm", lambda _: nothing, "never ran for"),
    "events are not owed": (assets, "owe", lambda _: nothing, "was due the events"),
    "callbacks are not sent again": (Errands, "greet", lambda _: nothing, "was never done"),
    "a ticket can be claimed twice": (leases, "claim", let_anyone_claim, "began twice|overlap"),
    "silent launches are never lost": (Leases, "_sweep", lambda _: nothing, "never comes to rest"),
    "receipts are not kept": (receipts, "add", lambda _: nothing, "was set to .* twice|several runs"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(stage, monkeypatch, fault):
    owner, name, spoil, complaint = FAULTS[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    assert any(re.search(complaint, summary) for summary in violations(stage))


def violations(stage):
    for seed in range(300):
        try:
            play(seed, stage)
        except Violation as violation:
            assert violation.summary.startswith(f"python -m tests.simulation {seed}: ")
            assert "a scheduler starts" in str(violation)
            yield violation.summary
