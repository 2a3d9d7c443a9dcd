"""Turning a timeout or a SIGTERM into an exception inside the task."""

from __future__ import annotations

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from downwind.sdk.exceptions import AirflowTaskTerminated, AirflowTaskTimeout


class Terminated(AirflowTaskTerminated):
    """By a signal. Unlike one that the task raises itself, it leaves the task its retries."""


Terminated.__name__ = Terminated.__qualname__ = AirflowTaskTerminated.__name__


class _Handler:
    """Python drops an exception that is raised in a `__del__` or around a fork. Ours is then raised again."""

    def __init__(self, number: signal.Signals, action: Callable[[], None]) -> None:
        self._number, self._action, self._owner = number, action, os.getpid()
        self._raised: BaseException | None = None
        self._dropped: list[BaseException] = []
        self.former_hook = sys.unraisablehook

    def __call__(self, *_: object) -> None:
        if os.getpid() != self._owner:  # In a fork, by way of a handler of the task's own.
            signal.signal(self._number, signal.SIG_DFL)
            signal.raise_signal(self._number)
        try:
            if self._dropped:
                raise self._dropped.pop()
            self._action()
        except BaseException as error:
            self._raised = error
            raise

    def on_unraisable(self, event: sys.UnraisableHookArgs) -> None:
        if self._raised and event.exc_value is self._raised:
            self._dropped.append(self._raised)
            _thread.start_new_thread(self._signal_again, (threading.get_ident(),))  # It does not wait for the thread.
        else:
            self.former_hook(event)

    def _signal_again(self, thread: int) -> None:
        time.sleep(0.01)
        if signal.getsignal(number := self._number) is self:
            signal.pthread_kill(thread, number)


@cache
def _keep_handlers_from_forks() -> None:
    """A process that the task forks should die of these signals, as that of a script does.

    They are held back until its handlers are gone. Python forgets any that a child catches as it is being born, and
    `multiprocessing.Pool` would wait for that child for ever.
    """
    numbers, forking = (signal.SIGTERM, signal.SIGALRM), threading.local()

    def hold() -> None:
        forking.held = set(numbers) - signal.pthread_sigmask(signal.SIG_BLOCK, ())
        signal.pthread_sigmask(signal.SIG_BLOCK, numbers)

    def release() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, getattr(forking, "held", ()))  # A signal may cut `hold` short.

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
    handler = _Handler(number, action)
    sys.unraisablehook = handler.on_unraisable
    previous = signal.signal(number, handler)
    try:
        yield True
    finally:
        signal.signal(number, signal.SIG_DFL if previous is None else previous)
        sys.unraisablehook = handler.former_hook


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
