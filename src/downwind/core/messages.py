"""What the scheduler and a worker say to each other.

A worker opens with `Hello`. All else that it says, but for `Leaving`, is a `Request`, which it holds, and sends again
after each new `Hello`, until the `Reply` arrives. A reply is sent only once what the request changed is durable.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar

from msgspec import Raw, Struct

from downwind.core import wire
from downwind.core.asks import AnyAsk, Ask, answer_type
from downwind.core.assets import TriggerSpec
from downwind.core.errands import Job
from downwind.core.errors import Conflict, Invalid, NotFound, Refused
from downwind.core.names import log_of
from downwind.core.outcomes import Outcome, TriggerOutcome
from downwind.core.records import Error, Instance, RunRecord, Usage
from downwind.core.spec import DagSpec

T = TypeVar("T")

NULL = Raw(b"null")


class _Message(Struct, tag=True, omit_defaults=True):
    pass


# From the scheduler. A `path` is the `Address` of a DAG's latest file, which a run's `pinned_file` outweighs.


class Launch(_Message):
    """Run a task, once. `instance.deferral` is set when it resumes."""

    id: str
    path: str
    run: RunRecord
    instance: Instance
    timeout: timedelta | None = None
    feeds_mapping: bool = False
    run_as_user: str | None = None

    @property
    def log(self) -> PurePosixPath:
        """Under the logs folder."""
        return log_of(self.run, self.instance)


class Stop(_Message):
    """End a launch early. It is reported as `Ended` all the same."""

    launch_id: str
    reason: str


class Errand(_Message):
    """Delivered at least once. One that the worker already has is ignored."""

    id: str
    path: str
    dag_id: str
    job: Job


class StartTrigger(_Message):
    """Run a trigger until it fires or, for an asset's watcher (no run or instance), until it is stopped."""

    id: str
    path: str
    trigger: TriggerSpec
    run: RunRecord | None = None
    instance: Instance | None = None
    watched: tuple[str, str] | None = None
    """The name and URI of a watcher's asset."""


class StopTrigger(_Message):
    id: str
    by_user: bool = False
    """Its task was cleared or ended from outside, so any job that it watches should be cancelled too."""


class Expect(_Message):
    """A run of this DAG will come due then."""

    path: str
    dag_id: str
    at: datetime


class Reparse(_Message):
    """Parse these files again, and those that read any of these."""

    paths: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    connections: tuple[str, ...] = ()


class Pulse(_Message):
    """The scheduler still leads. It follows a hello, each renewal while another stands by, and the first after."""

    token: str | None = None
    """With this the worker speaks for its launches through an API server, should that other take over."""
    timeout: float = 0


_REFUSALS = {kind.__name__: kind for kind in (Refused, NotFound, Conflict, Invalid)}


class Reply(_Message):
    id: int
    value: Raw = NULL
    refusal: tuple[str, str] | None = None

    @classmethod
    def refusing(cls, id: int, error: Refused) -> Reply:
        return cls(id, refusal=(type(error).__name__, str(error)))

    def unwrap(self) -> Raw:
        if self.refusal:
            kind, message = self.refusal
            raise _REFUSALS.get(kind, Refused)(message)
        return self.value

    def answer_to(self, question: Ask[T]) -> T:
        answer: T = wire.decode(self.unwrap(), answer_type(type(question)))
        return answer


# From a worker.


class Hello(_Message):
    worker_id: str
    """A worker takes the id of its predecessor only if it knows every launch that that one began."""
    launches: tuple[str, ...] = ()
    """Every launch that it was given and whose `Ended` has no reply yet."""
    triggers: tuple[str, ...] = ()


class Leaving(_Message):
    """It is finishing what it has, and begins nothing more. This needs no reply, as it follows each new `Hello`."""


class Progress(_Message):
    """Facts for display. A launch that ends soon carries them in its `Ended` instead, which saves a commit."""

    hostname: str | None = None
    pid: int | None = None
    rendered_fields: dict[str, Any] | None = None
    rendered_map_index: str | None = None
    usage: Usage | None = None
    """Given once, in `Ended`."""


class Ended(_Message):
    """Answered with the `Errand` of the callbacks that are now due, which is then this worker's to do, or null."""

    outcome: Outcome
    at: datetime
    progress: Progress | None = None
    waits: bool = False
    """Its process is there to run those callbacks."""


class ErrandDone(_Message):
    id: str
    result: Raw = NULL
    error: Error | None = None
    has_begun: bool = True
    """False if it failed before any of it was done, as when its DAG's file does not load."""


class TriggerEnded(_Message):
    id: str
    outcome: TriggerOutcome
    receipt: str = ""
    """Unique to each event of a watcher, so that one sent twice counts once."""
    watched: tuple[str, str] | None = None
    """As in the order. An event counts even if its watcher has been stopped since."""


class Parsed(_Message):
    """What a file defines now. With an `error`, `dags` holds those that were sound."""

    path: str
    source: str
    dags: tuple[DagSpec, ...] = ()
    error: str | None = None
    seconds: float = 0
    commit: str | None = None


class Listed(_Message):
    """Every DAG file in the folder, sent when the list changes. Any other that was known is gone."""

    paths: tuple[str, ...]
    skipped: dict[str, Literal["ignored", "safe_mode"]] = {}
    unlisted: tuple[str, ...] = ()
    """Bundles whose files cannot be seen just now. What is known of them stands."""
    faults: dict[str, str] = {}
    """By git bundle, why it cannot be fetched."""


class Request(_Message):
    id: int
    body: AnyAsk | Progress | Ended | ErrandDone | TriggerEnded | Parsed | Listed
    launch_id: str | None = None
    """The launch that speaks, if it is one."""


Order = Launch | Stop | Errand | StartTrigger | StopTrigger | Expect | Reparse | Pulse | Reply
Report = Hello | Request
