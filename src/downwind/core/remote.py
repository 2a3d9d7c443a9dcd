"""What is said to and by a worker on another machine."""

from __future__ import annotations

from msgspec import Struct


class Ticket(Struct, frozen=True):
    """The right to claim one launch. It says nothing of the task, so a broker learns nothing from it."""

    launch_id: str
    token: str


class Released(Struct, frozen=True):
    """From a worker to whoever gave it a ticket: the launch is over, or was not ours to run, so its slot is free."""

    launch_id: str
