"""The worker's line to the scheduler, which may be away at any time."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Hashable
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from downwind.core.asks import Ask
from downwind.core.messages import Hello, Leaving, Order, Reply, Request
from downwind.worker.loop import Loop
from downwind.worker.streams import Stream

Then = Callable[[Reply], object]

_FIRST_RETRY, _SLOWEST_RETRY = 0.01, 0.2
_LOOK_EVERY = 2


class _Held(NamedTuple):
    request: Request
    then: Then | None
    topic: Hashable


class Requests:
    """Holds each request until its reply."""

    def __init__(self, transmit: Callable[[Request], object]) -> None:
        self._transmit = transmit
        self._held: dict[int, _Held] = {}
        self._latest: dict[Hashable, int] = {}
        self._ids = count(1 + int.from_bytes(os.urandom(6)))  # Apart from those of a predecessor with the same id.

    @property
    def oldest_request(self) -> int | None:
        """The id of the one that has waited longest for its reply."""
        return next(iter(self._held), None)

    def request(
        self, body: Any, launch_id: str | None = None, then: Then | None = None, topic: Hashable = None
    ) -> None:
        """A request replaces a held one on the same `topic`, so that news does not pile up during an outage."""
        request = Request(next(self._ids), body, launch_id)
        if topic is not None:
            self._held.pop(self._latest.get(topic, 0), None)
            self._latest[topic] = request.id
        self._held[request.id] = _Held(request, then, topic)
        self._transmit(request)

    def held(self) -> list[Request]:
        return [held.request for held in self._held.values()]

    def settle(self, reply: Reply) -> None:
        if held := self._held.pop(reply.id, None):
            self._latest.pop(held.topic, None)
            if held.then:
                held.then(reply)


class Link(Requests):
    """Sends what it holds again after each new `Hello`."""

    def __init__(
        self,
        loop: Loop,
        address: Path,
        hello: Callable[[], Hello],
        obey: Callable[[Any], object],
        patience: Callable[[Request], float],
    ) -> None:
        """`patience` gives the seconds for which a report may wait, to go out together with later ones."""
        super().__init__(self._send)
        self.detour: Callable[[Request], object] | None = None
        """Is given each request too."""
        self._loop = loop
        self._address = address
        self._hello = hello
        self._obey = obey
        self._patience = patience
        self._gathered: list[Request] = []
        self._release = loop.timer(self._send_gathered)
        self._stream: Stream | None = None
        self._door: int | None = None
        self._is_leaving = False
        self._pause = _FIRST_RETRY
        self._retry = loop.timer(self.connect)
        self._look = loop.timer(self._check_door)

    @property
    def is_connected(self) -> bool:
        return self._stream is not None

    def announce_leaving(self) -> None:
        self._is_leaving = True
        if self._stream:
            self._stream.send(Leaving())

    def hang_up(self) -> None:
        if self._stream:
            self._stream.close()
            self._lost(self._stream)

    def _send(self, request: Request) -> None:
        if self._stream and isinstance(request.body, Ask):  # Code is waiting for it. Reports keep their order.
            self._stream.send(request)
        elif self._stream:
            self._gathered.append(request)
            if seconds := self._patience(request):
                self._release.start_within(seconds)
            else:
                self._send_gathered()
        if self.detour:
            self.detour(request)

    def _send_gathered(self) -> None:
        self._release.cancel()
        gathered, self._gathered = self._gathered, []
        if self._stream and gathered:
            self._stream.send_together(gathered)

    def connect(self) -> None:
        sock = socket.socket(socket.AF_UNIX)
        sock.setblocking(False)
        try:
            self._door = self._address.stat().st_ino
            with chdir(self._address.parent):
                sock.connect(os.fsencode(self._address.name))
        except OSError:
            sock.close()
            self._connect_later()
            return
        self._stream = Stream(self._loop, sock, Order, self._receive, self._lost)
        self._stream.send_together([self._hello(), *[Leaving()] * self._is_leaving])
        for request in self.held():
            self._stream.send(request)
        self._look.start(_LOOK_EVERY)

    def _check_door(self) -> None:
        """A scheduler that takes over from a frozen one in the same home makes a new socket."""
        self._look.start(_LOOK_EVERY)
        with suppress(OSError):
            if self._address.stat().st_ino != self._door:
                self.hang_up()

    def _connect_later(self) -> None:
        self._retry.start(self._pause)
        self._pause = min(self._pause * 1.05, _SLOWEST_RETRY)

    def _lost(self, _: Stream) -> None:
        self._stream, self._gathered = None, []
        self._connect_later()

    def _receive(self, _: Stream, order: Order) -> None:
        self._pause = _FIRST_RETRY
        if isinstance(order, Reply):
            self.settle(order)
        else:
            self._obey(order)
