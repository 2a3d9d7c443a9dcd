"""Turning a timeout or a SIGTERM into an exception inside the task."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from downwind.sdk.exceptions import AirflowTaskTerminated, AirflowTaskTimeout


class Terminated(AirflowTaskTerminated):
    """By a signal. Unlike one that the task raises itself, it leaves the task its retries."""


Terminated.__name__ = Terminated.__qualname__ = AirflowTaskTerminated.__name__


@contextmanager
def _handling(number: signal.Signals, action: Callable[[], None]) -> Iterator[bool]:
    """Gives False off the main thread, where Python allows no handler."""
    if threading.current_thread() is not threading.main_thread():
        yield False
        return
    owner = os.getpid()

    def handle(*_: Any) -> None:
        if os.getpid() == owner:
            return action()
        # A process that the task forked inherits this handler, and should just die as usual.
        signal.signal(number, signal.SIG_DFL)
        return signal.raise_signal(number)

    previous = signal.signal(number, handle)
    try:
        yield True
    finally:
        signal.signal(number, signal.SIG_DFL if previous is None else previous)


@contextmanager
def stoppable(on_kill: Callable[[], None]) -> Iterator[None]:
    def stop() -> None:
        on_kill()
        raise Terminated("The task received SIGTERM.")

    with _handling(signal.SIGTERM, stop):
        yield


@contextmanager
def time_limit(seconds: float, message: str) -> Iterator[None]:
    def expire() -> None:
        raise AirflowTaskTimeout(message)

    if seconds <= 0:
        expire()
    with _handling(signal.SIGALRM, expire) as handled:
        if not handled:
            yield
            return
        outer = signal.setitimer(signal.ITIMER_REAL, min(seconds, 10**8))  # No system takes much more.
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *outer)
