"""What a remote worker posts, seen by a server of the test's own."""

import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from types import SimpleNamespace

import pytest

from downwind.core import wire
from downwind.core.asks import SetVariable
from downwind.core.messages import Launch, Reply, Request
from downwind.core.records import Instance, RunRecord
from downwind.core.remote import Answer, Claim, Grant, Letter, Renewals, Ticket
from downwind.settings.disks import PAUSE_NOTICE
from downwind.worker import spool, uplink
from downwind.worker.loop import Loop
from downwind.worker.uplink import Uplink
from tests.support.engine import clean_environment
from tests.support.table import START


@contextmanager
def serving(exchange):
    """Yields its address. It hangs up on letters to which `exchange` has no answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = exchange(wire.decode(body, list[Letter])) if self.path.endswith("exchange") else Renewals()
            if answer is not None:
                self.send_response_only(200)
                self.end_headers()
                self.wfile.write(wire.encode(answer))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def post_until_answered(requests, log=b"", *, hang_ups=0):
    """Each post's letters. The server hangs up on the first few, after reading them."""
    posts, replies, loop = [], [], Loop()

    def exchange(letters):
        posts.append(letters)
        if len(posts) > hang_ups:
            return [Answer(replies=[Reply(one.id) for one in letter.requests]) for letter in letters]
        return None

    def on_reply(reply):
        replies.append(reply.id)
        if len(replies) == len(requests):
            loop.stop()

    with serving(exchange) as address:
        link = Uplink(loop, [address], SimpleNamespace(on_reply=on_reply))
        for request in requests:
            link.adopt(request.launch_id, "token", 100, float("inf"))
            link.log(request.launch_id, log)
            link.send(request)
        loop.run()
    assert sorted(replies) == [request.id for request in requests]
    return posts


def test_large_letters_go_in_several_posts():
    requests = [Request(number, SetVariable("key", "x" * (9 << 20)), f"launch{number}") for number in range(5)]
    assert [len(letters) for letters in post_until_answered(requests)] == [2, 2, 1]


def test_a_letter_that_got_no_answer_is_sent_again_with_its_log_marked():
    posts = post_until_answered([Request(1, SetVariable("key", "x"), "launch")], b"line\n", hang_ups=2)
    assert [(letter.log, letter.may_repeat) for [letter] in posts] == [
        (b"line\n", again) for again in (False, True, True)
    ]


def test_an_idle_worker_tells_when_no_server_answers_and_when_one_does():
    loop, told = Loop(), []
    with serving(lambda letters: [] if told else None) as address:
        link = Uplink(loop, ["http://127.0.0.1:no-port", address], None)
        link.watch(lambda fault: told.append(fault) or fault or loop.stop())
        loop.timer(loop.stop).start(60)
        loop.run()
    assert len(told) == 2 and "execution_api_server_url" in told[0] and told[1] is None


def test_a_grant_that_a_frozen_worker_wakes_to_is_claimed_again(monkeypatch):
    loop, heard, slept = Loop(), [], []
    run = RunRecord(dag_id="dag", run_id="run", run_type="manual", run_after=START)
    grant = Grant(Launch("launch", "file.py", run, Instance(task_id="a")), 3, 28)
    monkeypatch.setattr(uplink, "monotonic", lambda: monotonic() + sum(slept))

    def exchange(_):
        slept.append(30)
        return [Answer(grant=grant) if len(slept) == 1 else Answer(is_void=True)]

    def hear(news):
        heard.append(news)
        loop.stop()

    with serving(exchange) as address:
        Uplink(loop, [address], SimpleNamespace(on_grant=hear, on_void=hear)).claim("launch", Claim("ticket", "me"))
        loop.run()
    assert heard == ["launch"]


IMPATIENT = """
import socket
from downwind.worker import remote

remote._LAST_WORDS = 0
remote.RemoteWorker(remote.Settings(), socket.socket(fileno=0), insists=False).run()
"""


def test_a_drain_does_not_wait_for_a_claim_that_no_server_takes(tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs, serving(lambda _: None) as address:
        ours.sendall(wire.line(Ticket("launch", "ticket")))
        ours.shutdown(socket.SHUT_WR)
        env = clean_environment() | {"DOWNWIND_HOME": str(tmp_path), "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": address}
        subprocess.run([sys.executable, "-c", IMPATIENT], stdin=theirs, env=env, timeout=60, check=True)


def drain(log):
    text = b""
    while log:
        text += log.next_piece()
        log.piece = b""
    return text


@pytest.mark.parametrize("disk", ["roomy", "nearly full", "missing"])
def test_a_flood_keeps_its_order_or_says_what_the_disk_could_not_take(disk, monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "is_nearly_full", lambda _: disk == "nearly full")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone" if disk == "missing" else tmp_path))
    log, lines = spool.Spool(), [b"%0700000d\n" % number for number in range(12)]
    for _ in range(2):
        for line in lines:
            log.add(line)
        assert drain(log) == b"".join(lines if disk == "roomy" else [*lines[:6], f"\n{PAUSE_NOTICE}\n".encode()])
