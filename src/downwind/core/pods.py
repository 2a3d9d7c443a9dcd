"""A task's pod, put together from layers as Airflow does it. A pod is the plain data of a Kubernetes manifest."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any, Literal

from msgspec import Struct, convert

Manifest = dict[str, Any]

TICKET = PurePosixPath("/var/run/downwind/ticket")
LONGEST_NAME = 63
"""Of a label's value, and of a host's name, which a pod's name becomes."""


class PodPlan(Struct, frozen=True, omit_defaults=True):
    """What a task asks of its pod. It is made in the worker, as `executor_config` holds objects of the user's."""

    template_file: str | None = None
    override: Manifest = {}
    is_whole: bool = False
    """`override` is the whole pod, template included, as `pod_mutation_hook` left it."""
    fault: str | None = None
    """Why there can be no pod. It matters only if the task is sent to Kubernetes."""


class _Container(Struct, rename="camel"):
    name: str | None = None
    env: list[Manifest] | None = None
    env_from: list[Manifest] | None = None
    ports: list[Manifest] | None = None
    volume_mounts: list[Manifest] | None = None
    volume_devices: list[Manifest] | None = None


class _Spec(Struct, rename="camel"):
    containers: list[_Container] | None = None
    init_containers: list[_Container] | None = None
    volumes: list[Manifest] | None = None


class _Metadata(Struct):
    name: str | None = None
    namespace: str | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class _Pod(Struct):
    kind: Literal["Pod"] | None = None
    metadata: _Metadata | None = None
    spec: _Spec | None = None


def check(layer: Manifest) -> None:
    """Raise `ValueError` if a part that we read or combine has the wrong shape. Kubernetes checks the rest."""
    convert(layer, _Pod)


def assemble(template: Manifest, override: Manifest, *, namespace: str, image: str | None, **ids: str) -> Manifest:
    """The settings outweigh the template, and the task outweighs both."""
    env = [{"name": "AIRFLOW_IS_K8S_EXECUTOR_POD", "value": "True"}]
    container = {"name": "base", "image": image, "args": ["downwind", "launch", str(TICKET)], "env": env}
    metadata = {"namespace": namespace, **tags(**ids, kubernetes_executor="True")}
    ours = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}
    # A template's name is only there to make it a valid pod.
    unnamed = {key: value for key, value in (template.get("metadata") or {}).items() if key != "name"}
    return overlay(overlay(template | {"metadata": unnamed}, ours), override)


def tags(**ids: str) -> Manifest:
    """Labels to select by, and annotations with the ids as they are."""
    return {"labels": {name: label(value) for name, value in ids.items()}, "annotations": ids}


def label(text: str) -> str:
    """The same value as Airflow gives, so that selectors which were written for its pods still match."""
    kept = re.sub(r"^[^A-Za-z0-9]+|[^A-Za-z0-9]+\Z|[^A-Za-z0-9_.-]", "", text)
    if kept == text and len(text) <= LONGEST_NAME:
        return text
    from hashlib import md5  # It loads OpenSSL, which the supervisor otherwise does without.

    digest = md5(text.encode(), usedforsecurity=False).hexdigest()[:9]
    return f"{kept[: LONGEST_NAME - len(digest) - 1]}-{digest}".lstrip("-")


def overlay(base: Manifest, top: Manifest) -> Manifest:
    """Most fields of `top` replace those of `base`. The tables below name the ones that are combined."""
    return _pod(base, top)


_Combine = Callable[[Any, Any], Any]


def _fields(combined: Mapping[str, _Combine]) -> Callable[[Manifest, Manifest], Manifest]:
    def combine(base: Manifest, top: Manifest) -> Manifest:
        merged = dict(base)
        for key, value in top.items():
            if value not in (None, "", [], {}):
                merged[key] = combined[key](base[key], value) if key in combined and base.get(key) else value
        return merged

    return combine


def _united(base: Manifest, top: Manifest) -> Manifest:
    return base | top


def _joined(base: list[Any], top: list[Any]) -> list[Any]:
    return base + top


def _by_position(base: list[Manifest], top: list[Manifest]) -> list[Manifest]:
    return [_container(under or {}, over or {}) for under, over in zip_longest(base, top)]


def _by_name(base: list[Manifest], top: list[Manifest]) -> list[Manifest]:
    named = {container.get("name"): container for container in top}
    merged = [_container(container, named.pop(container.get("name"), {})) for container in base]
    return [*merged, *named.values()]


_container = _fields(dict.fromkeys(("env", "envFrom", "ports", "volumeMounts", "volumeDevices"), _joined))
_spec = _fields({"containers": _by_position, "initContainers": _by_name, "volumes": _joined})
_pod = _fields({"metadata": _fields({"labels": _united, "annotations": _united}), "spec": _spec})
