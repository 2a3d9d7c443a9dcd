"""The pod that `[kubernetes_executor]` and its template file give a task."""

from __future__ import annotations

from pathlib import Path

import yaml

from downwind.core import pods, wire
from downwind.core.pods import Manifest, PodPlan
from downwind.settings import SettingError, Settings

# Several times quicker, and there unless PyYAML was built from source without libyaml.
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def planned_pod(settings: Settings, plan: PodPlan, dag_id: str, task_id: str) -> Manifest:
    """All of the pod that is known before there is a run. The template is read each time, so edits count at once."""
    if plan.is_whole:
        return plan.override
    file = plan.template_file or settings.pod_template_file
    template = _read(settings.home / Path(file).expanduser()) if file else _bare(settings)
    repository, tag = settings.pod_image_repository, settings.pod_image_tag
    image = f"{repository}:{tag}" if repository and tag else None
    return pods.assemble(
        template, plan.override, namespace=settings.pod_namespace, image=image, dag_id=dag_id, task_id=task_id
    )


def _bare(settings: Settings) -> Manifest:
    """With no template to give a pod its settings, it gets the one that it cannot do without."""
    address = {"name": "AIRFLOW__CORE__EXECUTION_API_SERVER_URL", "value": ",".join(settings.execution_servers)}
    return {"spec": {"containers": [{"env": [address]}]}}


def _read(path: Path) -> Manifest:
    try:
        # Through JSON, as YAML has types that Kubernetes lacks, such as dates.
        template: Manifest = wire.decode(wire.encode(yaml.load(path.read_bytes(), _Loader)), Manifest)
        pods.check(template)
    except OSError as error:
        raise SettingError(f"The pod_template_file {path} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise SettingError(f"The pod_template_file {path} is not a pod's manifest: {error}") from None
    return template
