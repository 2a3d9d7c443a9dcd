"""Posting to the API servers without making the supervisor's loop wait."""

from __future__ import annotations

import http.client
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import cycle
from queue import SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from downwind.core import wire
from downwind.worker.loop import Loop

_SLOWEST_BYTES_A_SECOND = 5e6


class _Post(NamedTuple):
    body: bytes
    token: str
    timeout: float


class Poster:
    """Posts to one address, one message at a time. After a failure it turns to the next server."""

    def __init__(self, loop: Loop, servers: Sequence[str], name: str, answer: Any) -> None:
        self.failures = 0
        """In a row."""
        self.reaches: bool | None = None
        """Whether any server answers. None until that is known."""
        self.on_reach: Callable[[str | None], object] = lambda fault: None
        """Called when that changes, with the fault if there is one."""
        self._urls = cycle(f"{server.rstrip('/')}/{name}" for server in servers)
        self._patience = 2 * len(servers)  # Each may have closed a connection that was idle.
        self._answer = answer
        self._then: Callable[[Any], object] | None = None
        self._posts: SimpleQueue[_Post] = SimpleQueue()
        self._results: SimpleQueue[Any] = SimpleQueue()
        self._bell, self._rope = socket.socketpair()
        loop.watch(self._bell.fileno(), self._on_result)
        threading.Thread(target=self._work, name=name, daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._then is not None

    @property
    def pause(self) -> float:
        """Seconds to leave before the next post."""
        return 0 if self.failures < self._patience else min(0.05 * self.failures, 0.5)

    def post(self, message: object, timeout: float, then: Callable[[Any], object], token: str = "") -> None:
        """`then` gets the answer, or None if there was none."""
        body = wire.encode(message)
        self._then = then
        self._posts.put(_Post(body, token, timeout + len(body) / _SLOWEST_BYTES_A_SECOND))

    def _on_result(self) -> None:
        self._bell.recv(1)
        then, self._then, result = self._then, None, self._results.get()
        self.failures = self.failures + 1 if isinstance(result, Exception) else 0
        if self.failures == self._patience + 1:
            self._tell(str(result))
        elif not (self.failures or self.reaches):
            self._tell(None)
        assert then
        then(None if self.failures else result)

    def _tell(self, fault: str | None) -> None:
        if fault or self.reaches is False:
            news = f"cannot reach the API server, and keeps trying. {fault}" if fault else "reaches the API server."
            with suppress(OSError):
                print(f"The worker {news}", file=sys.stderr, flush=True)
        self.reaches = not fault
        self.on_reach(fault)

    def _work(self) -> None:
        for url in self._urls:
            post = self._posts.get()
            try:
                parts = urlsplit(url)
                kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
                with closing(kind(parts.netloc)) as connection:
                    while True:
                        self._hand_over(self._call(connection, parts.path, post))
                        del post  # It may be large, and the next may be long in coming.
                        post = self._posts.get()
            except (OSError, http.client.HTTPException, ValueError) as error:  # The last is a bad address or answer.
                self._hand_over(ConnectionError(f"{url}: {error} (see [core] execution_api_server_url)"))

    def _call(self, connection: http.client.HTTPConnection, path: str, post: _Post) -> Any:
        connection.timeout = post.timeout
        if connection.sock:
            connection.sock.settimeout(post.timeout)
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {post.token}".strip()}
        connection.request("POST", path, post.body, headers)
        response = connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise http.client.HTTPException(
                " ".join([str(response.status), *body[:300].decode(errors="replace").split()])
            )
        return wire.decode(body, self._answer)

    def _hand_over(self, result: object) -> None:
        self._results.put(result)
        self._rope.send(b".")
