"""A socket that carries messages, and on which the supervisor never waits."""

from __future__ import annotations

import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from downwind.core import limits, wire
from downwind.core.errors import Invalid
from downwind.worker.loop import Loop, guarded

CHUNK = 1 << 16


class Outlet:
    """Queues what the socket cannot take yet. The owner reads it, when `readable` is called."""

    def __init__(self, loop: Loop, sock: socket.socket, readable: Callable[[], object]) -> None:
        sock.setblocking(False)
        self.socket = sock
        self.is_open = True
        self._loop = loop
        self._readable = readable
        self._queue: deque[tuple[memoryview, list[int]]] = deque()
        self._is_backed_up = False
        loop.watch(sock.fileno(), readable)

    def send(self, message: object, *descriptors: int) -> None:
        """The descriptors go with the message, and are closed here."""
        self._write(wire.line(message), list(descriptors))

    def send_together(self, messages: Iterable[object]) -> None:
        """In one write, or the peer would wake for the first alone."""
        self._write(b"".join(map(wire.line, messages)), [])

    def _write(self, data: bytes, descriptors: list[int]) -> None:
        self._queue.append((memoryview(data), descriptors))
        if not self.is_open:
            self._discard()
        elif not self._is_backed_up:
            self._flush()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._loop.forget(self.socket.fileno())
            self.socket.close()
            self._discard()

    def _flush(self) -> None:
        try:
            while self._queue:
                self._send_some()
        except BlockingIOError:
            pass
        except OSError:  # The peer is gone. The reader finds that out, once it has read the peer's last words.
            self._discard()
        if self._is_backed_up != bool(self._queue):
            self._is_backed_up = bool(self._queue)
            self._loop.forget(self.socket.fileno())
            self._loop.watch(self.socket.fileno(), self._readable, self._flush if self._queue else None)

    def _send_some(self) -> None:
        data, descriptors = self._queue[0]
        sent = socket.send_fds(self.socket, [data], descriptors) if descriptors else self.socket.send(data)
        _close_all(descriptors)
        if sent == len(data):
            self._queue.popleft()
        else:
            self._queue[0] = data[sent:], []

    def _discard(self) -> None:
        while self._queue:
            _close_all(self._queue.pop()[1])


def _close_all(descriptors: list[int]) -> None:
    for fd in descriptors:
        socket.close(fd)


class WaryLines:
    """Like `wire.Lines`, for a peer that runs user code. Any part of what it lets through is safe to pass on."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Any]:
        *ends, rest = chunk.split(b"\n")
        if ends:
            ends[0], self._partial = bytes(self._partial) + ends[0], bytearray()
        self._partial += rest
        for line in ends:
            limits.check_message(line)
            yield wire.decode(line.decode(), self._kind)  # As text, for msgspec does not check the bytes of a `Raw`.
        limits.check_message_size(len(self._partial))


class Stream(Outlet):
    """Hands each message of one type to `receive`. It closes when the peer does, or says something else."""

    def __init__(
        self,
        loop: Loop,
        sock: socket.socket,
        kind: Any,
        receive: Callable[[Stream, Any], object],
        closed: Callable[[Stream], object],
        *,
        wary: bool = False,
    ) -> None:
        super().__init__(loop, sock, self.read)
        self.fault: str | None = None
        """What was wrong with the message that closed it."""
        self._lines = WaryLines(kind) if wary else wire.Lines(kind)
        self._receive = receive
        self._closed = closed

    def read(self) -> bool:
        """Whether there was anything to read."""
        if not self.is_open:
            return False
        try:
            chunk = self.socket.recv(CHUNK)
            for message in self._lines.feed(chunk):
                guarded(self._receive, self, message)
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        except (msgspec.DecodeError, UnicodeError, Invalid) as error:
            chunk, self.fault = b"", str(error)[:300]
            print(f"The worker dropped a connection that sent a bad message ({type(error).__name__}).", flush=True)
        if not chunk:
            self.close()
            self._closed(self)
        return bool(chunk)
