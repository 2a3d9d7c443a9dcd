"""What a remote worker posts, seen by a server of the test's own."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from downwind.core import wire
from downwind.core.asks import SetVariable
from downwind.core.messages import Reply, Request
from downwind.core.remote import Answer, Letter, Renewals
from downwind.worker.loop import Loop
from downwind.worker.uplink import Uplink


def post_until_answered(requests, log=b"", *, hang_ups=0):
    """Each post's letters. The server hangs up on the first few, after reading them."""
    posts, replies, loop = [], [], Loop()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, answer = self.rfile.read(int(self.headers["Content-Length"])), Renewals()
            if self.path.endswith("exchange"):
                posts.append(wire.decode(body, list[Letter]))
                if len(posts) <= hang_ups:
                    return
                answer = [Answer(replies=[Reply(one.id) for one in letter.requests]) for letter in posts[-1]]
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(wire.encode(answer))

    def on_reply(reply):
        replies.append(reply.id)
        if len(replies) == len(requests):
            loop.stop()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            uplink = Uplink(loop, [f"http://127.0.0.1:{server.server_port}"], SimpleNamespace(on_reply=on_reply))
            for request in requests:
                uplink.adopt(request.launch_id, "token", 100, float("inf"))
                uplink.log(request.launch_id, log)
                uplink.send(request)
            loop.run()
        finally:
            server.shutdown()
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
