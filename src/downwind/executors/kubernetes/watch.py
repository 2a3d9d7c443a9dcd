"""Keeps up with our pods in a namespace: lists them, follows their changes, and lists again after any break."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import NamedTuple

from msgspec import Raw, Struct

from downwind.core import wire
from downwind.executors.kubernetes.client import Client, Failure, as_failure
from downwind.executors.kubernetes.status import Metadata, Pod

log = logging.getLogger(__name__)

_WATCH_SECONDS = 60
_PAGE = 500
_LONGEST_PAUSE = 8


class Listing(NamedTuple):
    """Every pod that there is. One that was known before `began`, on the monotonic clock, and is not here has gone."""

    namespace: str | None
    pods: list[Pod]
    began: float
    is_first: bool


class _Page(Struct):
    metadata: Metadata
    items: list[Pod]


class _Event(Struct):
    type: str
    object: Raw


class _Refusal(Struct):
    code: int | None = None
    message: str = ""


def watch(client: Client, namespace: str | None, selector: str, closed: threading.Event) -> Iterator[Listing | Pod]:
    is_first, pause, has_warned = True, 0.0, False
    while not closed.wait(pause):
        try:
            began = time.monotonic()
            pods, version = _list(client, namespace, selector)
            yield Listing(namespace, pods, began, is_first)
            is_first = False
            while not closed.is_set():
                for pod in _changes(client, namespace, selector, version):
                    version, pause, has_warned = pod.metadata.resource_version, 0, False
                    if pod.metadata.uid:  # A bookmark has only the version.
                        yield pod
                closed.wait(0.1)  # Something on the way may end each watch at once.
        except Failure as failure:
            pause = min(2 * pause or 0.25, _LONGEST_PAUSE)
            if failure.status != HTTPStatus.GONE and not has_warned and not closed.is_set():
                has_warned = True
                log.warning("Pods in %s cannot be watched, and we keep trying. %s", namespace or "the cluster", failure)


def _list(client: Client, namespace: str | None, selector: str) -> tuple[list[Pod], str]:
    pods: list[Pod] = []
    query = {"labelSelector": selector, "limit": str(_PAGE)}
    while True:
        with as_failure():
            page: _Page = wire.decode(client.list_pods(namespace, **query), _Page)
        pods += page.items
        if not page.metadata.next_page:
            return pods, page.metadata.resource_version
        query["continue"] = page.metadata.next_page


def _changes(client: Client, namespace: str | None, selector: str, version: str) -> Iterator[Pod]:
    lines = wire.Lines(_Event)
    with as_failure():
        for chunk in client.watch_pods(namespace, _WATCH_SECONDS, labelSelector=selector, resourceVersion=version):
            for event in lines.feed(chunk):
                if event.type == "ERROR":
                    refusal = wire.decode(event.object, _Refusal)
                    raise Failure(refusal.message, refusal.code)
                pod: Pod = wire.decode(event.object, Pod)
                pod.is_deleted = event.type == "DELETED"
                yield pod
