"""What is said to and by a worker on another machine.

An executor brings it a `Ticket`. With that it claims the launch from an API server, and names a token of its own, which
from then on is the only way to speak for that launch. All that it sends may be sent again, to any API server.
"""

from __future__ import annotations

import sys
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from downwind.core.messages import Ended, ErrandDone, Launch, Progress, Reply, Request
from downwind.core.spec import Generation

REMOTE_WORKER = (sys.executable, "-P", "-m", "downwind.worker.remote")
"""Its command, before the descriptor of the socket that brings it tickets."""

BEATS = 14
"""Heartbeats in one timeout."""
STOP_AT, KILL_AT = 0.7, 0.85
"""The parts of a timeout after which a worker that is cut off stops its task, well before anyone tries that again."""


def digest(token: str) -> str:
    """What is kept of a token."""
    from hashlib import sha256  # It loads OpenSSL, which a local supervisor otherwise does without.

    return sha256(token.encode()).hexdigest()


class Ticket(Struct, frozen=True):
    """The right to claim one launch. It says nothing of the task, so a broker learns nothing from it."""

    launch_id: str
    token: str


class Released(Struct, frozen=True, tag=True):
    """From a worker to whoever gave it a ticket: the launch is over, or was not ours to run, so its slot is free."""

    launch_id: str


class Reach(Struct, frozen=True, tag=True):
    """From a worker to whoever gives it tickets: an API server answers it, or why none does. Sent at each change."""

    fault: str | None


class Grant(Struct):
    """What a claim wins."""

    launch: Launch
    generation: Generation
    """The meaning of a DAG that is valid in both, which the scheduler's home has settled."""
    timeout: float
    """Seconds without a heartbeat after which the launch counts as lost."""


class Claim(Struct):
    ticket: str
    worker_id: Annotated[str, Meta(pattern=r"^[^\x00]*$", max_length=500)]


class Letter(Struct, omit_defaults=True):
    """What a worker has to say of one launch. It posts a list of these."""

    launch_id: str
    token: str
    claim: Claim | None = None
    log: bytes = b""
    may_repeat: bool = False
    """The same piece of log went with a letter that was never answered."""
    requests: list[Request] = []
    is_last: bool = False
    """Its process is gone, and all else was answered."""


class Answer(Struct, omit_defaults=True):
    """To one letter. A request that has no reply yet is to be sent again."""

    is_void: bool = False
    """The token or the ticket is worth nothing, or no longer."""
    grant: Grant | None = None
    replies: list[Reply] = []


class Renewals(Struct, omit_defaults=True):
    """The answer to a heartbeat, which is a mapping from launch ids to their tokens."""

    renewed: list[str] = []
    void: list[str] = []
    stops: dict[str, str] = {}
    """The launches that must end early, and why."""


class Claimed(Struct, tag=True):
    worker_id: str
    at: datetime


Mail = Claimed | Progress | Ended | ErrandDone
"""What an API server leaves for the scheduler."""
