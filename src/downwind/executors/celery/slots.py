"""A Celery worker's slots, and the process that fills them.

Tasks are not Celery's children, which are daemonic and know the broker's address. They belong to a remote worker,
which is started without the secret settings.
"""

from __future__ import annotations

import logging
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from downwind.core import wire
from downwind.core.exits import Backoff, describe_exit
from downwind.core.remote import REMOTE_WORKER, Reach, Released, Ticket

log = logging.getLogger(__name__)


class Slots:
    def __init__(self, size: int, environment: Mapping[str, str]) -> None:
        self.size, self._environment = size, environment
        self.on_room: Callable[[], object] = lambda: None
        """Called from another thread when `has_room` may have changed."""
        self.fault: str | None = None
        """Why no API server answers. Until one does, tickets are left to workers that can claim them."""
        self._lock = threading.Lock()
        self._taken: set[str] = set()
        self._open = True
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None
        # A thread, as Celery's loop stands still while the broker is away.
        self._keeper = threading.Thread(target=self._keep_alive, name="slots", daemon=True)

    def start(self) -> None:
        self._keeper.start()

    @property
    def is_fit(self) -> bool:
        return self._channel is not None and not self.fault

    @property
    def has_room(self) -> bool:
        return self._open and self.is_fit and len(self._taken) < self.size

    @property
    def busy(self) -> int:
        return len(self._taken)

    def offer(self, ticket: Ticket) -> bool:
        """False if some other worker should have it."""
        with self._lock:
            if ticket.launch_id in self._taken:
                return True
            if not (self._channel and self.has_room):
                return False
            try:
                self._channel.sendall(wire.line(ticket))
            except OSError:
                return False
            self._taken.add(ticket.launch_id)
            return True

    def close(self) -> None:
        """Take no more. This and `stop_tasks` take no lock, so that a signal's handler may call them."""
        self._open = False

    def stop_tasks(self) -> None:
        self.close()
        if self._process:
            self._process.terminate()

    def drain(self, seconds: float) -> bool:
        """Whether every launch is over within this time."""
        with self._lock:
            self.close()
            self._end_if_closed()
        self._keeper.join(seconds)
        return not self._keeper.is_alive()

    def _end_if_closed(self) -> None:
        if self._channel and not self._open:
            with suppress(OSError):
                self._channel.shutdown(socket.SHUT_WR)

    def _keep_alive(self) -> None:
        backoff, orphans = Backoff(), False
        # Even in a drain a dead worker gets a successor, whose first act is to kill the tasks that it left.
        while self._open or orphans:
            started, code = time.monotonic(), None
            try:
                code = self._live()
                ending = describe_exit(code)
            except OSError as error:
                ending = f"could not be started: {error}"
            with self._lock:
                orphans, self._taken = bool(self._taken), set()
            if self._open:
                log.warning("The process that runs the tasks %s. Starting it again.", ending)
                pause = backoff.pause_after(time.monotonic() - started, code)
                time.sleep(0 if orphans else pause)

    def _live(self) -> int:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._process = process = subprocess.Popen(
                    [*REMOTE_WORKER, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    process_group=0,  # Ctrl-C must reach us alone.
                )
            with self._lock:
                self._channel, self.fault = ours, "it has had no answer yet"
                self._end_if_closed()
            self.on_room()
            self._follow(ours)
            with self._lock:
                self._channel = None
        return process.wait()

    def _follow(self, channel: socket.socket) -> None:
        lines = wire.Lines(Released | Reach)
        with suppress(ConnectionError):
            while chunk := channel.recv(1 << 16):
                with self._lock:
                    had_room = self.has_room
                    for news in lines.feed(chunk):
                        if isinstance(news, Reach):
                            self.fault = news.fault
                        else:
                            self._taken.discard(news.launch_id)
                    has_changed = had_room != self.has_room
                if has_changed:
                    self.on_room()
