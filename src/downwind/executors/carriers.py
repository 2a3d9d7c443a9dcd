"""What an executor that reaches other machines must do: get a ticket to some worker, and tidy up afterwards.

All else is the same for each of them. The worker claims the launch with the ticket, and the API server takes its
heartbeats, questions and result.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from downwind.core.records import Error, Instance, RunRecord
from downwind.core.remote import Ticket
from downwind.core.spec import TaskSpec
from downwind.settings import Settings


class Parcel(NamedTuple):
    """The ticket is all that has to travel. The rest is for choosing a queue, or building a pod."""

    ticket: Ticket
    run: RunRecord
    instance: Instance
    task: TaskSpec
    path: str


class Forget(NamedTuple):
    launch_id: str


Delivery = Parcel | Forget


class Delayed(NamedTuple):
    """Why no worker has claimed a launch yet, for `why`. It stands until the claim, or the next of these."""

    launch_id: str
    reason: str
    remedy: str


class Gone(NamedTuple):
    """No process of this launch lives, or ever will. Unless its result is in already, its try fails with this error."""

    launch_id: str
    error: Error
    unless_claimed: bool = False
    """The carrier cannot be sure, so this is to be ignored if a worker has claimed the launch."""


Tell = Callable[[Delayed | Gone], None]
"""May be called from any thread."""


class Carrier(Protocol):
    """Lives in the leading scheduler, whose loop it must never block."""

    def __init__(self, settings: Settings, tell: Tell, open_launches: Collection[str]) -> None:
        """`open_launches` are those that earlier leaders gave to this executor, and that are not over."""

    @staticmethod
    def check(settings: Settings) -> None:
        """Raise `Unusable` if a package or a setting is missing."""

    def send(self, parcel: Parcel) -> None:
        """Called again, ever more seldom, until the launch is claimed. Only the first claim succeeds."""

    def forget(self, launch_id: str) -> None:
        """Nothing more will come of it: its worker has signed off or is lost, or it was withdrawn unclaimed."""

    def close(self) -> None:
        """We lead no longer. What was sent carries on."""
