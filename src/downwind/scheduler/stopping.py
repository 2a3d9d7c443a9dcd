"""Hearing that the scheduler should stop, and doing so between turns."""

from __future__ import annotations

import os
import signal
import time

_PATIENCE = 10
"""Seconds until SIGALRM ends a scheduler whose turn waits for the database. As with any kill, nothing is lost."""


class Stopped(BaseException):
    pass


class StopSignal:
    """It raises `Stopped` only where we wait. Raised by the handler, that could keep a lock from being released."""

    def __init__(self) -> None:
        self._has_come = False
        self._bell, ring = os.pipe()
        os.set_blocking(ring, False)
        signal.set_wakeup_fd(ring)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._hear)

    def fileno(self) -> int:
        return self._bell

    def drain(self) -> None:
        os.read(self._bell, 64)
        self._check()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
        self._check()

    def _check(self) -> None:
        if self._has_come:
            raise Stopped

    def _hear(self, *_: object) -> None:
        if not self._has_come:
            self._has_come = True
            signal.alarm(_PATIENCE)
