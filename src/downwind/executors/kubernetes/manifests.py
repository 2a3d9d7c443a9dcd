"""The pod of a launch, and the Secret that holds its ticket."""

from __future__ import annotations

import hashlib
import re
from urllib.parse import urlsplit

from downwind.core import pods, wire
from downwind.core.errors import Invalid
from downwind.core.pods import Manifest, PodPlan
from downwind.core.remote import Ticket
from downwind.executors.carriers import Parcel
from downwind.executors.kubernetes.status import ATTEMPT, CONTAINER, LAUNCH, Pod
from downwind.settings import Settings
from downwind.settings.pods import planned_pod

_INSTALLATION = "downwind/installation"
_VOLUME = "downwind-ticket"


def selector(settings: Settings) -> str:
    return f"{_INSTALLATION}={_installation(settings)}"


def namespaces(settings: Settings) -> tuple[str, ...] | tuple[None]:
    """Those that are watched. None stands for all."""
    if not settings.multi_namespace:
        return (settings.pod_namespace,)
    return tuple(dict.fromkeys(settings.pod_namespaces)) or (None,)


def pod(settings: Settings, parcel: Parcel, attempt: int) -> Manifest:
    """Its name follows from the launch and the attempt, so that a second request cannot make a second pod."""
    run, instance, launch_id = parcel.run, parcel.instance, parcel.ticket.launch_id
    plan = parcel.task.pod or PodPlan()
    if plan.fault:
        raise Invalid(plan.fault)
    planned = planned_pod(settings, plan, run.dag_id, instance.task_id)
    _check(settings, planned)
    asked = planned["metadata"].get("name") or f"{run.dag_id}-{instance.task_id}"
    name, first = _name(asked, _digest(launch_id, attempt)), planned["spec"]["containers"][0]
    index = {"map_index": str(instance.map_index)} if instance.map_index >= 0 else {}
    metadata = pods.tags(run_id=run.run_id, try_number=str(instance.try_number), **index)
    metadata["name"] = name
    metadata["labels"][_INSTALLATION] = _installation(settings)
    # An admission webhook may put a container of its own first.
    metadata["annotations"] |= {LAUNCH: launch_id, ATTEMPT: str(attempt), CONTAINER: first["name"]}
    container = {
        "volumeMounts": [{"name": _VOLUME, "mountPath": str(pods.TICKET.parent), "readOnly": True}],
        "terminationMessagePolicy": first.get("terminationMessagePolicy", "FallbackToLogsOnError"),
    }
    volume = {"name": _VOLUME, "secret": {"secretName": name}}
    spec = {"containers": [container], "volumes": [volume], "restartPolicy": "Never"}
    return pods.overlay(planned, {"metadata": metadata, "spec": spec})


def secret(owner: Pod, ticket: Ticket) -> Manifest:
    """Many may read a pod, and log shippers copy its annotations. Kubernetes deletes this along with its owner."""
    reference = {"apiVersion": "v1", "kind": "Pod", "name": owner.metadata.name, "uid": owner.metadata.uid}
    metadata = {"name": owner.metadata.name, "namespace": owner.metadata.namespace, "ownerReferences": [reference]}
    data = {pods.TICKET.name: wire.line(ticket).decode()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "immutable": True, "stringData": data}


def _check(settings: Settings, planned: Manifest) -> None:
    containers = (planned.get("spec") or {}).get("containers")
    if not containers or not containers[0].get("image") or not containers[0].get("name"):
        raise Invalid(
            "The pod has no image to run. Set [kubernetes_executor] pod_template_file, "
            "or worker_container_repository and worker_container_tag."
        )
    namespace, watched = (planned.get("metadata") or {}).get("namespace"), namespaces(settings)
    if not namespace or (namespace not in watched and None not in watched):
        raise Invalid(
            f"The pod is for the namespace {namespace!r}, which the scheduler does not watch. "
            "See [kubernetes_executor] multi_namespace_mode and multi_namespace_mode_namespace_list."
        )


def _name(words: str, suffix: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", words.lower())[: pods.LONGEST_NAME - len(suffix) - 1].strip("-")
    return f"{slug or 'task'}-{suffix}"


def _installation(settings: Settings) -> str:
    """Keeps us off the pods of another Downwind in the same namespace. A new password does not change it."""
    address = urlsplit(settings.database_url or "")
    return _digest(address.netloc.rpartition("@")[2], address.path or settings.home)


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:12]
