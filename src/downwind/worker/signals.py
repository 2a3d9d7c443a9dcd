"""Signals as events."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

STOP_NOW = signal.SIGUSR1
"""Ends the grace that SIGTERM gives a worker's tasks. A second SIGTERM is lost if the first is still pending."""


class SignalPipe:
    """Turns signals into bytes on a descriptor, so that none slips in just before a wait."""

    def __init__(self) -> None:
        self.fd, self._write = os.pipe()
        os.set_blocking(self.fd, False)
        os.set_blocking(self._write, False)
        signal.set_wakeup_fd(self._write, warn_on_full_buffer=False)

    def catch(self, number: int) -> None:
        signal.signal(number, lambda *_: None)

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self.fd, 4096)
        return b""

    def close(self) -> None:
        signal.set_wakeup_fd(-1)
        os.close(self.fd)
        os.close(self._write)
