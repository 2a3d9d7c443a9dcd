"""The simulation does fail when the product is wrong, and for the right reason."""

import pytest

from downwind.core.admission import Admission
from downwind.core.board import Board
from downwind.core.stragglers import Stragglers
from downwind.scheduler.errands import Errands
from downwind.scheduler.planner import Planner
from downwind.store import assets, receipts, runs
from downwind.store.database import Transaction
from tests.simulation.history import Violation, play


def nothing(*_, **__):
    return None


def forget_hellos(greet):
    return lambda board, worker_id, launches, *rest: greet(board, worker_id, (), *rest)


def lose_changed_instances(save):
    def faulty(tx, journal):
        journal.changed = {key: one for key, one in journal.changed.items() if one.state != "up_for_retry"}
        save(tx, journal)

    return faulty


def lose_news_of_runs(post):
    return lambda tx, kind, subject="": None if kind == "review" else post(tx, kind, subject)


FAULTS = {
    "running launches are sent again": (Board, "greet", forget_hellos, "overlap"),
    "stragglers are not waited for": (Stragglers, "hold_back", lambda _: nothing, "overlap"),
    "limits are ignored": (Admission, "_fits", lambda _: lambda *_: True, r"is \d, and \d run"),
    "a move is not stored": (runs, "save", lose_changed_instances, "in memory, and|its last move|while it was"),
    "a wake-up is lost": (Transaction, "post", lose_news_of_runs, "still queued|no run for them"),
    "an alarm is not set": (Planner, "_set_alarm", lambda _: nothing, "never ran for"),
    "events are not owed": (assets, "owe", lambda _: nothing, "was due the events"),
    "callbacks are not sent again": (Errands, "greet", lambda _: nothing, "was never done"),
    "receipts are not kept": (receipts, "add", lambda _: nothing, "was set to .* twice|several runs"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(stage, monkeypatch, fault):
    owner, name, spoil, complaint = FAULTS[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    with pytest.raises(Violation, match=rf"python -m tests.simulation \d+: .*({complaint})"):
        for seed in range(150):
            play(seed, stage)
