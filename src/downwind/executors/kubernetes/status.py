"""What Kubernetes says of a pod, and what that means for its launch."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct, field

from downwind.core.records import Error

LAUNCH = "downwind/launch"
ATTEMPT = "downwind/attempt"
CONTAINER = "downwind/container"

_ROUTINE = ("ContainerCreating", "PodInitializing")
_OBEYED_SIGTERM = (0, 143)
_THROTTLED = "pull QPS exceeded"


class _Part(Struct, kw_only=True, rename="camel"):
    """Only what we read is declared, which keeps a long list quick to decode and small to hold."""


class Metadata(_Part):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    deletion_timestamp: str | None = None
    annotations: dict[str, str] = {}
    next_page: str = field(name="continue", default="")


class _Cause(_Part):
    reason: str = ""
    message: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.reason, self.message.strip().rstrip("."))))


class _Condition(_Cause):
    type: str = ""
    status: str = ""


class _Exit(_Cause):
    exit_code: int = 0
    started_at: str | None = None


class _State(_Part):
    waiting: _Cause | None = None
    running: _Part | None = None
    terminated: _Exit | None = None


class _Container(_Part):
    name: str
    state: _State = field(default_factory=_State)


class _Status(_Cause):
    phase: str = "Pending"
    conditions: list[_Condition] = []
    container_statuses: list[_Container] = []
    init_container_statuses: list[_Container] = []


class Pod(_Part):
    metadata: Metadata
    status: _Status = field(default_factory=_Status)
    is_deleted: bool = False

    def __str__(self) -> str:
        return f"{self.metadata.namespace}/{self.metadata.name}"

    @property
    def launch_id(self) -> str:
        return self.metadata.annotations.get(LAUNCH, "")

    @property
    def attempt(self) -> int:
        text = self.metadata.annotations.get(ATTEMPT, "")
        return int(text) if text.isdecimal() else 0

    @property
    def is_going(self) -> bool:
        return self.is_deleted or self.metadata.deletion_timestamp is not None

    @property
    def inspection(self) -> str:
        return f"kubectl describe pod -n {self.metadata.namespace} {self.metadata.name}"


class Waiting(NamedTuple):
    reason: str
    remedy: str


class Stuck(NamedTuple):
    """It waits for something that will not come."""

    error: Error


class Running(NamedTuple):
    pass


class Exited(NamedTuple):
    """The worker's container ran, and has ended."""

    error: Error
    code: int


class Lost(NamedTuple):
    """It is over through no fault of its worker, which never began, was told to stop, or is on a lost node."""

    error: Error
    reason: str = ""
    """Why an init container ended, if that is the cause."""


Fate = Waiting | Stuck | Running | Exited | Lost


def fate_of(pod: Pod, fatal_reasons: Collection[str]) -> Fate:
    """The worker's container decides, and not the pod's phase, which a sidecar can keep at Running for ever."""
    status = pod.status
    ours = [each for each in status.container_statuses if each.name == pod.metadata.annotations.get(CONTAINER)]
    state = ours[0].state if ours else _State()
    if state.terminated and state.terminated.started_at:
        return _exit(pod, state.terminated)
    if pod.is_deleted or status.phase in ("Failed", "Succeeded"):
        return _loss(pod)
    if state.running:
        return Running()
    for container in (*status.init_container_statuses, *ours):
        if (cause := container.state.waiting) and cause.reason not in ("", *_ROUTINE):
            problem = f"The container {container.name} of the pod {pod} cannot start ({cause})."
            if cause.reason in fatal_reasons and _THROTTLED not in cause.message:
                return Stuck(Error(cause.reason, problem))
            return Waiting(problem, pod.inspection)
    if unplaced := _condition(pod, "PodScheduled", "False"):
        remedy = "Add a node that fits, or change the pod's requests, node selector or tolerations."
        return Waiting(f"No node can take the pod {pod} ({unplaced}).", remedy)
    return Waiting(f"The pod {pod} is starting.", pod.inspection)


def _exit(pod: Pod, end: _Exit) -> Exited | Lost:
    if end.reason == "OOMKilled":
        error = Error(end.reason, f"The pod {pod} ran out of memory and was killed. Raise its memory limit.")
    elif disruption := _disruption(pod):
        if end.exit_code in _OBEYED_SIGTERM:  # So it has reported its launch, or had not claimed it.
            return Lost(disruption)
        error = disruption
    else:
        said = f" {end.message.strip()}" if end.message else ""
        error = Error("PodExited", f"The pod {pod} exited with {end.exit_code} and gave no result.{said}")
    return Exited(error, end.exit_code)


def _loss(pod: Pod) -> Lost:
    if disruption := _disruption(pod):
        return Lost(disruption)
    for container in pod.status.init_container_statuses:
        if (end := container.state.terminated) and end.exit_code:
            problem = f"The init container {container.name} of the pod {pod} exited with {end.exit_code} ({end})."
            return Lost(Error("PodFailed", problem), end.reason)
    return Lost(Error("PodFailed", f"The pod {pod} ended before its worker began."))


def _disruption(pod: Pod) -> Error | None:
    """An eviction, a preemption, a deadline, a node that turned the pod away, or a deletion."""
    if cause := pod.status if pod.status.reason else _condition(pod, "DisruptionTarget", "True"):
        return Error(cause.reason, f"Kubernetes stopped the pod {pod} ({cause}).")
    return Error("PodDeleted", f"The pod {pod} was deleted.") if pod.is_going else None


def _condition(pod: Pod, kind: str, status: str) -> _Cause | None:
    return next((each for each in pod.status.conditions if (each.type, each.status) == (kind, status)), None)
