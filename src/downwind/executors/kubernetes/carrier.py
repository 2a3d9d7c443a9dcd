"""Hands the scheduler's word and the cluster's news to the escort of each launch, on an event loop of its own."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import threading
from collections.abc import Awaitable, Callable, Collection
from importlib import metadata
from typing import Any

from downwind.core.errors import Unusable
from downwind.core.records import Error
from downwind.executors.carriers import Gone, Parcel, Tell
from downwind.executors.kubernetes import manifests
from downwind.executors.kubernetes.client import Client
from downwind.executors.kubernetes.escort import Escort
from downwind.executors.kubernetes.status import Pod
from downwind.executors.kubernetes.watch import Listing, watch
from downwind.settings import Settings

log = logging.getLogger(__name__)
_OLDEST_CLIENT = 37


class KubernetesCarrier:
    def __init__(self, settings: Settings, tell: Tell, open_launches: Collection[str]) -> None:
        self._settings, self._tell, self._client = settings, tell, Client(settings)
        self._escorts: dict[str, Escort] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._closed = threading.Event()
        self._loop = asyncio.new_event_loop()
        for launch_id in open_launches:
            self._post(self._escort, launch_id, Escort.attend)
        threading.Thread(target=self._serve, name="kubernetes", daemon=True).start()
        for namespace in manifests.namespaces(settings):
            threading.Thread(target=self._watch, args=(namespace,), name="kubernetes-watch", daemon=True).start()

    @staticmethod
    def check(settings: Settings) -> None:
        needs = f"KubernetesExecutor needs the package kubernetes, {_OLDEST_CLIENT} or later"
        try:
            found = metadata.version("kubernetes")
        except metadata.PackageNotFoundError:
            raise Unusable(f"{needs}. Install Downwind's extra `kubernetes`.") from None
        if int(found.partition(".")[0]) < _OLDEST_CLIENT:
            remedy = "Install Downwind's extra `kubernetes`, and upgrade the cncf.kubernetes provider if you have it."
            raise Unusable(f"{needs}, and has {found}. {remedy}")

    def send(self, parcel: Parcel) -> None:
        self._post(lambda: self._escort(parcel.ticket.launch_id, Escort.attend).send(parcel))

    def forget(self, launch_id: str) -> None:
        """As in Airflow, whether a pod is kept goes by how the pod ended, and not its task."""
        self._post(lambda: self._escort(launch_id, Escort.tidy).forget())

    def close(self) -> None:
        self._post(self._loop.stop)
        self._closed.set()

    def _post(self, call: Callable[..., object], *arguments: Any) -> None:
        with contextlib.suppress(RuntimeError):  # The loop is closed.
            self._loop.call_soon_threadsafe(call, *arguments)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.get_loop().run_forever()

    def _watch(self, namespace: str | None) -> None:
        for news in watch(self._client, namespace, manifests.selector(self._settings), self._closed):
            if self._closed.is_set():
                return
            self._post(self._listed if isinstance(news, Listing) else self._seen, news)

    def _listed(self, listing: Listing) -> None:
        listed = {pod.metadata.uid for pod in listing.pods}
        for escort in self._escorts.values():
            escort.miss(listing, listed)
        for pod in listing.pods:
            # When we began to lead, we were told of every launch that was not over.
            self._seen(pod, Escort.tidy if listing.is_first else Escort.mind_stray)

    def _seen(self, pod: Pod, if_unknown: Callable[[Escort], Awaitable[None]] = Escort.mind_stray) -> None:
        if pod.launch_id:
            self._escort(pod.launch_id, if_unknown).see(pod)

    def _escort(self, launch_id: str, duty: Callable[[Escort], Awaitable[None]]) -> Escort:
        """`duty` is for a launch that has no escort yet."""
        if launch_id not in self._escorts:
            self._escorts[launch_id] = Escort(launch_id, self._settings, self._client, self._tell)
            self._tasks.add(task := self._loop.create_task(self._serve_out(launch_id, duty)))
            task.add_done_callback(self._tasks.discard)
        return self._escorts[launch_id]

    async def _serve_out(self, launch_id: str, duty: Callable[[Escort], Awaitable[None]]) -> None:
        try:
            await duty(self._escorts[launch_id])
        except Exception as error:
            log.exception("The pod of the launch %s could not be looked after.", launch_id)
            self._tell(Gone(launch_id, Error(type(error).__name__, str(error)), unless_claimed=True))
        finally:
            del self._escorts[launch_id]
