"""The ways in which a launch, or a trigger, can end."""

from __future__ import annotations

from datetime import datetime, timedelta

from msgspec import Struct

from downwind.core.assets import AssetUpdate
from downwind.core.records import Deferral, Error, Stored, Watch


class _Outcome(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class Succeeded(_Outcome, frozen=True):
    xcoms: dict[str, Stored] = {}
    """The return value and its multiple outputs, committed with the success."""
    length: int | None = None
    """Given when the launch says `feeds_mapping`. Of a mapped task, any number means that it returned a value."""
    skips: tuple[str, ...] = ()
    asset_updates: tuple[AssetUpdate, ...] = ()


class Skipped(_Outcome, frozen=True):
    reason: str = ""


class Failed(_Outcome, frozen=True):
    error: Error
    retryable: bool = True
    retry_delay: timedelta | None = None
    """From the task's retry policy, in place of its own delay and back-off."""
    verdict: str = ""
    """What that policy said, for the record."""


class Rescheduled(_Outcome, frozen=True):
    at: datetime
    watch: Watch | None = None
    """News that is worth an earlier poke."""


class Deferred(_Outcome, frozen=True):
    deferral: Deferral
    timeout_at: datetime | None = None


class NotBegun(_Outcome, frozen=True):
    """No code of the task ran, so it is sent again without using up a try."""


class Fired(_Outcome, frozen=True):
    """A trigger yielded an event, encoded as an XCom is."""

    event: str


LOST = Failed(Error("WorkerLost", "The worker that ran this task died, and the task with it."))

Outcome = Succeeded | Skipped | Failed | Rescheduled | Deferred | NotBegun
TriggerOutcome = Fired | Failed | Succeeded | Skipped
"""`Succeeded`, `Skipped` and a `Failed` that is not retryable end the task at once. Any other resumes it."""
