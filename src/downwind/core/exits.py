"""How a process ended, and how soon to start it again."""

from __future__ import annotations

import signal

_SETTLED_AFTER = 5.0
_LONGEST_PAUSE, _LONGEST_PAUSE_AFTER_A_KILL = 10.0, 0.5


def describe_exit(code: int | None) -> str:
    """How a process ended, as the rest of a sentence. A signal is a negative code."""
    if code is None:
        return "could not be started"
    if code >= 0:
        return f"exited with code {code}"
    name = next((member.name for member in signal.Signals if member == -code), "a real-time signal")
    return f"was killed by {name} (signal {-code})"


class Backoff:
    """The pause before a restart grows while a process keeps dying young."""

    def __init__(self) -> None:
        self._next = 0.0

    def pause_after(self, lifetime: float, code: int | None) -> float:
        if lifetime >= _SETTLED_AFTER:
            self._next = 0
            return 0
        longest = _LONGEST_PAUSE_AFTER_A_KILL if code == -signal.SIGKILL else _LONGEST_PAUSE
        pause, self._next = self._next, min(max(2 * self._next, 0.1), longest)
        return pause
