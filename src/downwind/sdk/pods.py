"""What a task asks of its pod, as data.

Airflow reads `executor_config` and calls `pod_mutation_hook` in its scheduler. No user code runs in ours, so both are
done here, as the DAG file is parsed.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from downwind.core import pods, wire
from downwind.core.executors import KUBERNETES
from downwind.core.pods import Manifest, PodPlan
from downwind.sdk import policies
from downwind.sdk.config import settings
from downwind.sdk.display import plain
from downwind.sdk.importing import import_string
from downwind.sdk.masking import redact
from downwind.sdk.task_node import AbstractOperator

# The keys of Airflow 2's `{"KubernetesExecutor": {...}}`, and the fields that they fill.
_OLD_METADATA = {key: key for key in ("name", "namespace", "labels", "annotations")}
_OLD_CONTAINER = {
    **{key: key for key in ("image", "args", "ports", "resources")},
    "cmds": "command",
    "image_pull_policy": "imagePullPolicy",
    "volume_mounts": "volumeMounts",
}
_OLD_SPEC = {
    **{key: key for key in ("affinity", "tolerations", "volumes")},
    "dnspolicy": "dnsPolicy",
    "hostnetwork": "hostNetwork",
    "init_containers": "initContainers",
    "node_selectors": "nodeSelector",
    "priority_class_name": "priorityClassName",
    "restart_policy": "restartPolicy",
    "schedulername": "schedulerName",
    "security_context": "securityContext",
    "service_account_name": "serviceAccountName",
}


def hooks() -> list[Callable[..., Any]]:
    """Where no pod is ours to make, the hook is for `KubernetesPodOperator` alone."""
    return policies.hooks("pod_mutation_hook") if KUBERNETES in settings().executors.names else []


def plan_of(task: AbstractOperator, hooks: Sequence[Callable[..., Any]]) -> PodPlan | None:
    """As in Airflow, a mistake fails the task when it is to get a pod, and does no harm on another executor."""
    try:
        plan = _asked(task.executor_config or {})
    except Exception as error:
        return PodPlan(fault=f"The task's executor_config cannot be used. {error}")
    try:
        plan = _mutated(plan, task, hooks) if hooks and _may_get_a_pod(task) else plan
    except Exception as error:
        when = "It is called as the DAG is parsed, so the pod has no name, run_id, try_number or map_index yet."
        return PodPlan(fault=f"pod_mutation_hook could not be applied: {error!r}. {when}")
    return None if plan == PodPlan() else plan


def shown(config: Any) -> str:
    """An `executor_config` as text without secrets, in which a `V1Pod` stands as its manifest."""
    if not config:
        return "{}"
    with suppress(Exception):  # There is no pod, or `plan_of` says what is wrong with it.
        config = {**config, "pod_override": _plain(config["pod_override"])}
    return str(redact(plain(config)))


def _may_get_a_pod(task: AbstractOperator) -> bool:
    executors = settings().executors
    return executors.is_hybrid or executors.choose(task.executor, task.queue) == KUBERNETES


def _asked(config: Mapping[str, Any]) -> PodPlan:
    file, new, old = config.get("pod_template_file"), config.get("pod_override"), config.get("KubernetesExecutor", {})
    if new and old:
        raise ValueError("It has both pod_override and KubernetesExecutor. Keep pod_override.")
    if new and not isinstance(new, dict) and type(new).__name__ != "V1Pod":
        raise TypeError(f"pod_override must be a V1Pod, and is a {type(new).__name__}.")
    return PodPlan(file and os.fspath(file), _plain(new or _modern(dict(old))) if new or old else {})


def _modern(old: dict[str, Any]) -> Manifest:
    """From the form that Airflow 2 kept from Airflow 1."""

    def take(fields: Mapping[str, str]) -> Manifest:
        return {field: value for key, field in fields.items() if (value := old.pop(key, None))}

    disk = take({"ephemeral-storage": "ephemeral-storage"})
    amounts = {
        f"{bound}s": {name: str(amount) for name, amount in given.items()}
        for bound in ("request", "limit")
        if (given := take({f"{bound}_cpu": "cpu", f"{bound}_memory": "memory"}) | disk)
    }
    env = old.pop("envs", None) or []
    container = {
        "env": [{"name": name, "value": value} for name, value in env.items()] if isinstance(env, dict) else env,
        "envFrom": [{"configMapRef": {"name": name}} for name in old.pop("configmaps", None) or ()],
        "resources": amounts,
        **take(_OLD_CONTAINER),
    }
    secrets = [{"name": name} for name in (old.pop("image_pull_secrets", None) or "").split(",") if name]
    pod = {"metadata": take(_OLD_METADATA), "spec": {"containers": [container], "imagePullSecrets": secrets}}
    pod["spec"] |= take(_OLD_SPEC)
    if old:
        raise ValueError(f"KubernetesExecutor takes no {', '.join(map(repr, old))}. Give a V1Pod as pod_override.")
    return pod


def _mutated(plan: PodPlan, task: AbstractOperator, hooks: Sequence[Callable[..., Any]]) -> PodPlan:
    from downwind.settings.pods import planned_pod

    planned = wire.encode(planned_pod(settings(), plan, task.dag_id, task.task_id))
    pod = import_string("kubernetes.client.V1Pod").from_dict(json.loads(planned, object_hook=_amounts_as_text))
    for hook in hooks:
        hook(pod)
    return PodPlan(override=_plain(pod), is_whole=True)


def _amounts_as_text(part: Manifest) -> Manifest:
    """Kubernetes takes `cpu: 1`, and the client's models do not."""
    bounds = (key for key in ("requests", "limits") if isinstance(part.get(key), dict))
    return part | {key: {name: str(amount) for name, amount in part[key].items()} for key in bounds}


def _plain(pod: Any) -> Manifest:
    """The client's objects may stand anywhere in it, and the client is imported only if one does."""
    try:
        data = wire.encode(pod)
    except NotImplementedError:
        data = wire.encode(import_string("kubernetes.client.ApiClient")().sanitize_for_serialization(pod))
    manifest: Manifest = wire.decode(data, Manifest)
    pods.check(manifest)
    return manifest
