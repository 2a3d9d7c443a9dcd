"""The attempts that one worker holds, and the ways in which it ends them early."""

from __future__ import annotations

from downwind.worker.launches import LAST_GRACE, Attempt


class Attempts(dict[str, Attempt]):
    """By launch id. An attempt may leave while it is being ended."""

    def __init__(self, kill_grace: float) -> None:
        super().__init__()
        self._kill_grace = kill_grace

    def stop(self, launch_id: str, reason: str, grace: float | None = None) -> None:
        if (attempt := self.get(launch_id)) and not attempt.is_over:
            attempt.stop(reason, self._kill_grace if grace is None else grace)

    def withdraw_all(self) -> None:
        for attempt in list(self.values()):
            attempt.withdraw()

    def interrupt_all(self) -> None:
        for attempt in list(self.values()):
            attempt.stop("the worker is shutting down", LAST_GRACE)
