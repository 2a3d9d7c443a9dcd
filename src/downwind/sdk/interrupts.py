"""Turning a timeout or a SIGTERM into an exception inside the task."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from downwind.sdk.exceptions import AirflowTaskTerminated, AirflowTaskTimeout


class Terminated(AirflowTaskTerminated):
    """By a signal. Unlike one that the task raises itself, it leaves the task its retries."""


Terminated.__name__ = Terminated.__qualname__ = AirflowTaskTerminated.__name__


class _Handler:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __call__(self, *_: object) -> None:
        self._action()


@cache
def _keep_handlers_from_forks() -> None:
    """A process that the task forks should die of these signals, as that of a script does.

    They are held back until its handlers are gone. Python forgets any that a child catches as it is being born, and
    `multiprocessing.Pool` would wait for that child for ever.
    """
    numbers, forking = (signal.SIGTERM, signal.SIGALRM), threading.local()

    def hold() -> None:
        forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)

    def release() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, forking.mask)

    def reset() -> None:
        for number in numbers:
            if isinstance(signal.getsignal(number), _Handler):
                signal.signal(number, signal.SIG_DFL)
        release()

    os.register_at_fork(before=hold, after_in_parent=release, after_in_child=reset)


@contextmanager
def _handling(number: signal.Signals, action: Callable[[], None]) -> Iterator[bool]:
    """Gives False off the main thread, where Python allows no handler."""
    if threading.current_thread() is not threading.main_thread():
        yield False
        return
    _keep_handlers_from_forks()
    previous = signal.signal(number, _Handler(action))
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
