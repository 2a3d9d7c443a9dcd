"""The one door from user code to the rest of Downwind. Whoever runs that code connects it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeVar

from downwind.core.asks import Ask
from downwind.core.messages import Progress

T = TypeVar("T")


class Channel(Protocol):
    """Safe to use from any thread, and from a process that the task forked."""

    def ask(self, question: Ask[T]) -> T:
        """Wait for the answer, however long the scheduler is away. Raises `Refused`."""

    async def ask_async(self, question: Ask[T]) -> T:
        """The same without blocking the loop. Thousands may be waiting at once."""

    def mask(self, secrets: Sequence[str]) -> None:
        """Return once these are hidden in all that the process logs or reports from now on."""

    def tell(self, progress: Progress) -> None:
        """Fields that are None keep what was told before."""


class NotConnected(RuntimeError):
    pass


_current: Channel | None = None


def connect(channel: Channel | None) -> Channel | None:
    """Returns the channel that this one replaces."""
    global _current
    previous, _current = _current, channel
    return previous


def is_connected() -> bool:
    """False under a bare `python my_dag.py` or pytest, where only the environment can answer."""
    return _current is not None


def current() -> Channel:
    if _current is None:
        raise NotConnected("This needs a running task. Try it with `dag.test()` or `downwind dags test`.")
    return _current


def ask(question: Ask[T]) -> T:
    return current().ask(question)
