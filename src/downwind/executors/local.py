"""The worker on this machine, over a Unix socket."""

from __future__ import annotations

import contextlib
import selectors
import socket
from collections.abc import Iterable
from pathlib import Path

from downwind.core import wire
from downwind.core.messages import Leaving, Order, Report

_CHUNK = 1 << 18


class LocalExecutor:
    """Never blocks. Whatever is lost with a connection is made good when the worker next says `Hello`."""

    def __init__(self, path: Path, selector: selectors.BaseSelector) -> None:
        self._selector = selector
        self._door = socket.socket(socket.AF_UNIX)
        path.unlink(missing_ok=True)
        with contextlib.chdir(path.parent):
            self._door.bind(path.name)
        path.chmod(0o600)
        self._door.listen()
        selector.register(self._door, selectors.EVENT_READ, self._accept)
        self._worker: socket.socket | None = None
        self._has_spoken = self._is_leaving = False
        self._lines = wire.Lines(Report | Leaving)
        self._inbox: list[Report] = []
        self._outbox = bytearray()

    @property
    def takes_work(self) -> bool:
        """Not until its `Hello` is in. That lists what it has, and would lack whatever was sent in the meantime."""
        return self._has_spoken and not self._is_leaving

    def receive(self) -> list[Report]:
        received, self._inbox = self._inbox, []
        return received

    def send(self, orders: Iterable[Order]) -> None:
        if self._worker and self._has_spoken:
            self._outbox += b"".join(map(wire.line, orders))
            self._flush(self._worker)

    def close(self) -> None:
        self._hang_up()
        self._selector.unregister(self._door)
        self._door.close()

    def _accept(self, _: int) -> None:
        worker = self._door.accept()[0]
        self._hang_up()
        worker.setblocking(False)
        self._worker = worker
        self._selector.register(worker, selectors.EVENT_READ, self._serve)

    def _serve(self, ready: int) -> None:
        if self._worker and ready & selectors.EVENT_WRITE:
            self._flush(self._worker)
        if self._worker and ready & selectors.EVENT_READ:
            try:
                chunk = self._worker.recv(_CHUNK)
            except BlockingIOError:
                return
            except ConnectionError:
                chunk = b""
            if chunk:
                reports = self._lines.feed(chunk)
                self._inbox += (report for report in reports if not isinstance(report, Leaving))
                self._is_leaving |= Leaving() in reports
                self._has_spoken |= bool(reports)
            else:
                self._hang_up()

    def _flush(self, worker: socket.socket) -> None:
        try:
            if self._outbox:
                del self._outbox[: worker.send(self._outbox)]
        except BlockingIOError:
            pass
        except ConnectionError:
            self._outbox.clear()  # What the worker said before it went is still there to read.
        wanted = selectors.EVENT_READ | (selectors.EVENT_WRITE if self._outbox else 0)
        self._selector.modify(worker, wanted, self._serve)

    def _hang_up(self) -> None:
        if self._worker:
            self._selector.unregister(self._worker)
            self._worker.close()
        self._worker, self._lines, self._outbox = None, wire.Lines(Report | Leaving), bytearray()
        self._has_spoken = self._is_leaving = False
