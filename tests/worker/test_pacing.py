"""Reports that wait for company."""

import socket
from contextlib import chdir
from time import monotonic
from types import SimpleNamespace

import pytest

from downwind.core import wire
from downwind.core.asks import GetVariable
from downwind.core.messages import Hello, Listed, Parsed, Report
from downwind.worker import link, pacing


class Clockless:
    """A loop whose timers fire only when the test says so."""

    def __init__(self):
        self.timers = []

    def timer(self, action):
        timer = SimpleNamespace(fire=action, due=None)
        timer.start = timer.start_within = lambda seconds: setattr(timer, "due", seconds)
        timer.cancel = lambda: setattr(timer, "due", None)
        self.timers.append(timer)
        return timer

    def watch(self, *_):
        pass

    forget = watch


@pytest.fixture
def line(tmp_path):
    """A link on which only a `Parsed` may wait."""
    with socket.socket(socket.AF_UNIX) as door:
        with chdir(tmp_path):
            door.bind("door")
        door.listen()
        loop, peers = Clockless(), []
        ours = link.Link(loop, tmp_path / "door", lambda: Hello("w"), print, lambda one: 7 * (type(one.body) is Parsed))

        def connect():
            ours.connect()
            peers.append(door.accept()[0])

        def heard():
            return [getattr(report, "body", report) for report in wire.Lines(Report).feed(peers[-1].recv(1 << 16))]

        connect()
        assert heard() == [Hello("w")]
        yield SimpleNamespace(link=ours, loop=loop, connect=connect, heard=heard)
        ours.hang_up()
        for peer in peers:
            peer.close()


def test_a_question_overtakes_what_waits_and_a_report_takes_it_along_in_order(line):
    line.link.request(Parsed("a.py", ""))
    line.link.request(GetVariable("x"))
    assert line.heard() == [GetVariable("x")]
    line.link.request(Listed(()))
    assert line.heard() == [Parsed("a.py", ""), Listed(())]


def test_what_waits_goes_alone_when_its_patience_ends(line):
    line.link.request(Parsed("a.py", ""))
    (timer,) = (timer for timer in line.loop.timers if timer.due == 7)
    timer.fire()
    assert line.heard() == [Parsed("a.py", "")]


def test_what_waited_when_the_scheduler_went_is_sent_once_to_the_next(line):
    line.link.request(Parsed("a.py", ""))
    line.link.hang_up()
    line.connect()
    line.link.request(Listed(()))
    assert line.heard() == [Hello("w"), Parsed("a.py", ""), Listed(())]


@pytest.mark.parametrize(
    ("running", "ended", "old", "runnable", "expected"),
    [(3, 0, 0, 3, True), (2, 5, 0, 9, False), (2, 0, 30, 9, False), (9, 0, 0, 2, False)],
    ids=["short tasks queue for the cores", "few are left", "the rest run long", "they sleep"],
)
def test_an_end_waits_only_while_the_cores_have_a_queue(monkeypatch, running, ended, old, runnable, expected):
    monkeypatch.setattr(pacing, "_CORES", 2)
    monkeypatch.setattr(pacing, "_runnable", lambda: runnable)
    new, long_ago = monotonic() + 3600, monotonic() - 3600
    kinds = [(new, False)] * running + [(new, True)] * ended + [(long_ago, False)] * old
    assert pacing.is_swamped(SimpleNamespace(ordered_at=at, is_over=over) for at, over in kinds) is expected
