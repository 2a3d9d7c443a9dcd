"""The supervisor's event loop. asyncio would double its start-up time and want a thread to reap children."""

from __future__ import annotations

import heapq
import selectors
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from time import monotonic

from downwind.worker.signals import SignalPipe

Action = Callable[[], object]

_TICKS = 10


class Timer:
    """Runs its action once after `start`. Starting it again replaces the wait."""

    def __init__(self, loop: Loop, action: Action) -> None:
        self._loop = loop
        self._action = action
        self.due: float | None = None

    def start(self, seconds: float) -> None:
        self.due = monotonic() + seconds
        self._loop.schedule(self.due, self)

    def start_within(self, seconds: float) -> None:
        """Like `start`, but never postpones."""
        if self.due is None or monotonic() + seconds < self.due:
            self.start(seconds)

    def cancel(self) -> None:
        self.due = None

    def fire(self) -> None:
        self.due = None
        self._action()


class Watchdog:
    """A limit on how long an agent may take. It counts in ticks, so that a machine's sleep costs one tick at most."""

    def __init__(self, loop: Loop, action: Action, is_excused: Callable[[], bool] = bool) -> None:
        """A tick at which `is_excused` does not count."""
        self._action = action
        self._is_excused = is_excused
        self._timer = loop.timer(self._tick)
        self._interval, self._left = 0.0, 0

    def start(self, seconds: float) -> None:
        self._interval, self._left = seconds / _TICKS, _TICKS
        self._timer.start(self._interval)

    def cancel(self) -> None:
        self._timer.cancel()

    def _tick(self) -> None:
        self._left -= not self._is_excused()
        if self._left:
            self._timer.start(self._interval)
        else:
            self._action()


class Loop:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._watched: dict[int, selectors.SelectorKey] = {}
        self._timers: list[tuple[float, int, Timer]] = []
        self._tidy_at = 0
        self._order = count()
        self._signal_actions: dict[int, Action] = {}
        self._signals = SignalPipe()
        self._running = True
        self.watch(self._signals.fd, self._on_signals)

    def watch(self, fd: int, readable: Action, writable: Action | None = None) -> None:
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if writable else 0)
        self._watched[fd] = self._selector.register(fd, events, (readable, writable))

    def forget(self, fd: int) -> None:
        self._selector.unregister(fd)
        del self._watched[fd]

    def on_signal(self, number: int, action: Action) -> None:
        self._signal_actions[number] = action
        self._signals.catch(number)

    def timer(self, action: Callable[..., object], *args: object) -> Timer:
        return Timer(self, partial(action, *args))

    def schedule(self, due: float, timer: Timer) -> None:
        if len(self._timers) > self._tidy_at:  # A cancelled timer would keep its owner alive until it was due.
            self._timers = sorted(entry for entry in self._timers if entry[2].due == entry[0])
            self._tidy_at = 2 * len(self._timers) + 64
        heapq.heappush(self._timers, (due, next(self._order), timer))

    def stop(self) -> None:
        self._running = False

    def run(self) -> None:
        while self._running:
            wait = min(self._timers[0][0] - monotonic(), 3600) if self._timers else None
            for key, events in self._selector.select(wait):
                readable, writable = key.data
                if events & selectors.EVENT_WRITE and self._is_current(key):
                    guarded(writable)
                if events & selectors.EVENT_READ and self._is_current(key):
                    guarded(readable)
            now = monotonic()
            while self._timers and self._timers[0][0] <= now:
                due, _, timer = heapq.heappop(self._timers)
                if timer.due == due:
                    guarded(timer.fire)

    def _is_current(self, key: selectors.SelectorKey) -> bool:
        """An earlier action in the same round may have closed the descriptor, and another reused its number."""
        return self._watched.get(key.fd) is key

    def _on_signals(self) -> None:
        for number in self._signals.read():
            self._signal_actions[number]()


def guarded(action: Callable[..., object], *args: object) -> None:
    """A fault in looking after one task must not cost every other its life."""
    try:
        action(*args)
    except Exception:
        with suppress(OSError):
            traceback.print_exc()
