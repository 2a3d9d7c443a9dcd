"""The life of one launch in Kubernetes: make its pod, say why it waits or died, and clear it away."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import time
from http import HTTPStatus

from msgspec.structs import replace

from downwind.core import wire
from downwind.core.errors import Refused
from downwind.core.records import Error
from downwind.executors.carriers import Delayed, Gone, Parcel, Tell
from downwind.executors.kubernetes import manifests
from downwind.executors.kubernetes.client import Client, Failure
from downwind.executors.kubernetes.status import Exited, Fate, Lost, Pod, Running, Stuck, Waiting, fate_of
from downwind.executors.kubernetes.watch import Listing
from downwind.settings import Settings

log = logging.getLogger(__name__)

_LINGER = 30
"""Seconds that a worker which has signed off gets to exit by itself."""
_LONGEST_PAUSE = 15
_NEVER_ACCEPTED = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


class Escort:
    """Acts on how things stand and not on each event, so a missed or repeated event does no harm."""

    def __init__(self, launch_id: str, settings: Settings, client: Client, tell: Tell) -> None:
        self._launch_id, self._settings, self._client, self._tell = launch_id, settings, client, tell
        self._pods: dict[str, Pod] = {}
        self._seen_at: dict[str, float] = {}
        self._changed = asyncio.Event()
        self._is_open = True
        self._parcel: Parcel | None = None
        """Held while, for all we know, no worker has claimed the launch."""
        self._deadline = math.inf
        self._ticketed: str | None = None
        self._delay: Delayed | None = None
        self._gone: Gone | None = None
        self._pause = 0.0

    # What it is told.

    def send(self, parcel: Parcel) -> None:
        if self._deadline == math.inf and self._settings.queued_timeout > 0:
            self._deadline = time.monotonic() + self._settings.queued_timeout
        # The scheduler has not acted on what we said, if we said anything, so all is said and done again.
        self._parcel, self._ticketed, self._delay, self._gone = parcel, None, None, None
        self._changed.set()

    def forget(self) -> None:
        self._is_open = False
        self._changed.set()

    def see(self, pod: Pod) -> None:
        before = self._pods.get(pod.metadata.uid)
        if isinstance(self._fate(pod), Running) and not (before and isinstance(self._fate(before), Running)):
            self._parcel = None
        self._pods[pod.metadata.uid] = pod
        self._seen_at.setdefault(pod.metadata.uid, time.monotonic())
        self._changed.set()

    def miss(self, listing: Listing, listed: set[str]) -> None:
        """Pods may have been deleted while the watch was down."""
        for uid, pod in self._pods.items():
            if uid not in listed and listing.namespace in (None, pod.metadata.namespace):
                pod.is_deleted |= self._seen_at[uid] < listing.began
                self._changed.set()

    # What it does.

    async def attend(self) -> None:
        while self._is_open:
            self._changed.clear()
            pause = await self._advance()
            if time.monotonic() >= self._deadline:
                self._give_up()
            await self._change(min(pause, self._deadline - time.monotonic()))
        await self.tidy()

    async def mind_stray(self) -> None:
        """A pod that we did not make may be our successor's, so it is left alone unless it ends or never starts."""
        deadline = time.monotonic() + (self._settings.queued_timeout or math.inf)
        while any(isinstance(self._fate(pod), Waiting | Stuck) for pod in self._remaining()):
            if time.monotonic() >= deadline:
                break
            await self._change(deadline - time.monotonic())
        if not any(isinstance(self._fate(pod), Running) for pod in self._remaining()):
            await self.tidy()

    async def tidy(self) -> None:
        deadline = time.monotonic() + _LINGER
        while remaining := self._remaining():
            self._changed.clear()
            pause = deadline - time.monotonic()
            for pod in remaining:
                if pause <= 0 or not isinstance(self._fate(pod), Running):
                    try:
                        await asyncio.to_thread(self._client.delete_pod, pod.metadata.namespace, pod.metadata.name)
                    except Failure as failure:
                        log.warning("The pod %s cannot be deleted, and we keep trying. %s", pod, failure)
                        await asyncio.sleep(self._back_off())
                        self._changed.set()
                    else:
                        self._pods[pod.metadata.uid] = replace(pod, is_deleted=True)
            if self._remaining():
                await self._change(pause)

    async def _advance(self) -> float:
        """Returns the seconds after which to look again even if nothing has changed."""
        try:
            await self._act()
        except Refused as refusal:
            self._end(Error("PodRefused", str(refusal)), unless_claimed=True)
        except Failure as failure:
            if failure.status not in _NEVER_ACCEPTED:
                self._wait(*_obstacle(failure))
                return self._back_off()
            self._end(Error("PodRefused", f"Kubernetes refused the pod. {failure}"), unless_claimed=True)
        return math.inf

    async def _act(self) -> None:
        pod = max(self._pods.values(), key=lambda pod: (pod.attempt, not pod.is_deleted), default=None)
        if pod is None:
            return await self._create(0)
        match self._fate(pod):
            case Waiting(reason, remedy):
                await self._hand_ticket(pod)
                self._wait(reason, remedy)
            case Running():
                remedy = f"kubectl logs -n {pod.metadata.namespace} {pod.metadata.name}"
                self._wait(f"The pod {pod} is running, and its worker has not reached the API server.", remedy)
            case Stuck(error):
                self._end(error, unless_claimed=True)
            case Exited(error, code):
                # A worker also exits with 0 on finding that another has the launch.
                self._end(error, unless_claimed=code == 0)
            case Lost(error, reason):
                if pod.attempt >= self._settings.pod_relaunches or reason in self._settings.pod_no_relaunch_reasons:
                    self._end(error, unless_claimed=True)
                else:
                    await self._create(pod.attempt + 1)
        return None

    async def _create(self, attempt: int) -> None:
        if not self._parcel:
            return
        manifest = await asyncio.to_thread(manifests.pod, self._settings, self._parcel, attempt)
        if made := await asyncio.to_thread(self._client.create, "pods", manifest):
            pod: Pod = wire.decode(made, Pod)
            if pod.metadata.uid not in self._pods:  # The watch may have been quicker, and knows better.
                self.see(pod)

    async def _hand_ticket(self, pod: Pod) -> None:
        """The pod comes first, to own the Secret. It cannot start until that is there."""
        if self._parcel and self._ticketed != pod.metadata.uid and not pod.is_going:
            await asyncio.to_thread(self._client.create, "secrets", manifests.secret(pod, self._parcel.ticket))
            self._ticketed = pod.metadata.uid

    def _give_up(self) -> None:
        limit = f"No worker began it within {self._settings.queued_timeout:g} s ([scheduler] task_queued_timeout)."
        error = Error("PodTimeout", f"{limit} {self._delay.reason}" if self._delay else limit)
        self._end(error, unless_claimed=True)
        self._deadline = math.inf

    def _wait(self, reason: str, remedy: str) -> None:
        if (delay := Delayed(self._launch_id, reason, remedy)) != self._delay:
            self._delay = delay
            self._tell(delay)

    def _end(self, error: Error, *, unless_claimed: bool) -> None:
        """We carry on until the launch is forgotten: if it was claimed after all, its pod's end is yet to come."""
        self._parcel = None
        if (gone := Gone(self._launch_id, error, unless_claimed)) != self._gone:
            self._gone = gone
            self._tell(gone)

    def _remaining(self) -> list[Pod]:
        return [pod for pod in self._pods.values() if not pod.is_going and not self._is_kept(pod)]

    def _is_kept(self, pod: Pod) -> bool:
        """One that has not ended is never kept: it would hold its share of the cluster, and might yet start."""
        fate = self._fate(pod)
        if not isinstance(fate, Exited | Lost):
            return False
        has_failed = isinstance(fate, Lost) or fate.code != 0
        return not self._settings.delete_pods or (has_failed and not self._settings.delete_failed_pods)

    def _fate(self, pod: Pod) -> Fate:
        return fate_of(pod, self._settings.pod_fatal_reasons)

    def _back_off(self) -> float:
        self._pause = min(2 * self._pause or 0.5, _LONGEST_PAUSE)
        return self._pause

    async def _change(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), None if seconds == math.inf else seconds)
        self._changed.clear()


def _obstacle(failure: Failure) -> tuple[str, str]:
    if failure.status is None:
        remedy = "Check that it is up, and [kubernetes_executor] in_cluster, config_file and cluster_context."
        return f"Kubernetes cannot be reached. {failure}", remedy
    reason = f"Kubernetes will not make its pod. {failure}"
    if "quota" in str(failure):
        return reason, "Wait for other pods to end, or raise the namespace's quota."
    if "cannot create resource" in str(failure):
        return reason, "Let the scheduler's service account create pods and secrets there."
    return reason, "It is asked again every few seconds."
