"""From a task's `executor_config`, the settings and `pod_mutation_hook` to its pod."""

import ast
import sys
from pathlib import Path
from types import ModuleType

import pytest
from kubernetes.client import models as k8s

from downwind import DAG, task
from downwind.core import pods
from downwind.core.pods import PodPlan
from downwind.operators.bash import BashOperator
from downwind.sdk import config
from downwind.sdk.describe import describe
from downwind.settings import SettingError
from downwind.settings.pods import planned_pod

TEMPLATE = """
metadata: {name: placeholder, namespace: ignored, labels: {team: data, tier: batch}}
spec:
  hostNetwork: true
  nodeSelector: {disk: ssd}
  initContainers: [{name: fetch, image: git, env: [{name: REF, value: main}]}]
  containers:
    - {name: base, image: "etl:1", args: [], env: [{name: A, value: "1"}], resources: {limits: {cpu: 1}}}
  volumes: [{name: dags, emptyDir: {}}]
"""
MARK = {"name": "AIRFLOW_IS_K8S_EXECUTOR_POD", "value": "True"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "pod.yaml").write_text(TEMPLATE)
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", "KubernetesExecutor")
    monkeypatch.setenv("AIRFLOW__KUBERNETES_EXECUTOR__POD_TEMPLATE_FILE", "pod.yaml")
    config.reset()
    yield tmp_path
    monkeypatch.undo()
    config.reset()


def plan(executor_config):
    with DAG("etl") as dag:
        BashOperator(task_id="load", bash_command="true", executor_config=executor_config)
    return describe(dag).tasks[0].pod


def pod(executor_config):
    return planned_pod(config.settings(), plan(executor_config) or PodPlan(), "etl", "load")


def set_hook(monkeypatch, hook):
    local_settings = ModuleType("airflow_local_settings")
    local_settings.pod_mutation_hook = hook
    monkeypatch.setitem(sys.modules, "airflow_local_settings", local_settings)


def test_an_override_adds_to_some_fields_of_the_template_and_replaces_the_rest():
    base = k8s.V1Container(
        name="base",
        env=[k8s.V1EnvVar(name="B", value="2")],
        resources=k8s.V1ResourceRequirements(requests={"memory": "1Gi"}),
    )
    spec = k8s.V1PodSpec(
        containers=[base, k8s.V1Container(name="proxy", image="proxy")],
        init_containers=[k8s.V1Container(name="warm", image="cache"), k8s.V1Container(name="fetch", image="git:2")],
        host_network=False,
        node_selector={"gpu": "yes"},
        volumes=[k8s.V1Volume(name="scratch", empty_dir=k8s.V1EmptyDirVolumeSource())],
    )
    made = pod({"pod_override": k8s.V1Pod(metadata=k8s.V1ObjectMeta(labels={"tier": "gpu"}), spec=spec)})
    ids = {"dag_id": "etl", "task_id": "load", "kubernetes_executor": "True"}
    labels = {"team": "data", "tier": "gpu", **ids}
    assert made["metadata"] == {"namespace": "default", "labels": labels, "annotations": ids}
    assert made["spec"] == {
        "hostNetwork": False,
        "nodeSelector": {"gpu": "yes"},
        "initContainers": [
            {"name": "fetch", "image": "git:2", "env": [{"name": "REF", "value": "main"}]},
            {"name": "warm", "image": "cache"},
        ],
        "containers": [
            {
                "name": "base",
                "image": "etl:1",
                "args": ["downwind", "launch", "/var/run/downwind/ticket"],
                "env": [{"name": "A", "value": "1"}, MARK, {"name": "B", "value": "2"}],
                "resources": {"requests": {"memory": "1Gi"}},
            },
            {"name": "proxy", "image": "proxy"},
        ],
        "volumes": [{"name": "dags", "emptyDir": {}}, {"name": "scratch", "emptyDir": {}}],
    }


def test_the_image_is_the_tasks_then_that_of_the_settings_then_the_templates(home, monkeypatch):
    def image(executor_config):
        return pod(executor_config)["spec"]["containers"][0]["image"]

    (home / "other.yaml").write_text(TEMPLATE.replace("etl:1", "etl:2"))
    assert [image({}), image({"pod_template_file": Path(home, "other.yaml")})] == ["etl:1", "etl:2"]
    monkeypatch.setenv("AIRFLOW__KUBERNETES__WORKER_CONTAINER_REPOSITORY", "etl")
    monkeypatch.setenv("AIRFLOW__KUBERNETES_EXECUTOR__WORKER_CONTAINER_TAG", "3")
    config.reset()
    assert [image({}), image({"KubernetesExecutor": {"image": "etl:4"}})] == ["etl:3", "etl:4"]


def test_with_no_template_a_pod_is_told_where_the_api_server_is(monkeypatch):
    monkeypatch.delenv("AIRFLOW__KUBERNETES_EXECUTOR__POD_TEMPLATE_FILE")
    monkeypatch.setenv("AIRFLOW__API__BASE_URL", "http://api.test")
    address, _ = pod({})["spec"]["containers"][0]["env"]
    assert address == {"name": "AIRFLOW__CORE__EXECUTION_API_SERVER_URL", "value": "http://api.test/execution/"}


def test_airflow_2s_old_form():
    old = {
        "request_cpu": 0.5,
        "limit_memory": "1Gi",
        "envs": {"B": "2"},
        "configmaps": ["shared"],
        "image_pull_secrets": "one,two",
        "node_selectors": {"gpu": "yes"},
        "tolerations": [k8s.V1Toleration(key="gpu", toleration_seconds=5)],
        "volume_mounts": [{"name": "dags", "mountPath": "/dags"}],
        "annotations": {"role": "etl"},
    }
    before = dict(old)
    assert plan({"KubernetesExecutor": old}).override == {
        "metadata": {"annotations": {"role": "etl"}},
        "spec": {
            "containers": [
                {
                    "env": [{"name": "B", "value": "2"}],
                    "envFrom": [{"configMapRef": {"name": "shared"}}],
                    "resources": {"requests": {"cpu": "0.5"}, "limits": {"memory": "1Gi"}},
                    "volumeMounts": [{"name": "dags", "mountPath": "/dags"}],
                }
            ],
            "imagePullSecrets": [{"name": "one"}, {"name": "two"}],
            "nodeSelector": {"gpu": "yes"},
            "tolerations": [{"key": "gpu", "tolerationSeconds": 5}],
        },
    }
    assert old == before


def test_a_mapped_task_has_a_plan_and_a_task_that_asks_nothing_of_kubernetes_has_none():
    with DAG("etl") as dag:
        task(lambda n: n, task_id="each", executor_config={"pod_template_file": "big.yaml"}).expand(n=[1])
    assert describe(dag).tasks[0].pod == PodPlan("big.yaml")
    assert plan({}) is plan({"for_another_executor": object()}) is None


@pytest.mark.parametrize(
    ("executor_config", "words"),
    [
        ({"pod_override": k8s.V1Container(name="base")}, "must be a V1Pod, and is a V1Container"),
        ({"pod_override": {"spec": {"containers": "base"}}}, "$.spec.containers"),
        ({"pod_override": k8s.V1Pod(), "KubernetesExecutor": {"image": "x"}}, "both"),
        ({"KubernetesExecutor": {"limit_gpu": 1}}, "takes no 'limit_gpu'"),
    ],
)
def test_a_mistake_is_kept_for_when_the_task_is_to_get_a_pod(executor_config, words):
    assert words in plan(executor_config).fault


@pytest.mark.parametrize("text", ["", "- a", "spec: [", "kind: Job", "metadata: {labels: {tier: 1}}", "a: \0"])
def test_a_bad_template_is_named(home, text):
    (home / "pod.yaml").write_text(text)
    with pytest.raises(SettingError, match=r"pod\.yaml is not a pod's manifest"):
        pod({})


def test_the_mutation_hook_has_the_last_word_on_the_whole_pod(monkeypatch):
    def hook(pod):
        container = pod.spec.containers[0]
        container.image = f"mirror/{container.image}"
        container.env = [each for each in container.env if each.name != "A"]
        pod.spec.tolerations = [k8s.V1Toleration(key=pod.metadata.labels["task_id"])]
        pod.spec.node_selector = None

    set_hook(monkeypatch, hook)
    spec = pod({"KubernetesExecutor": {"image": "etl:5"}})["spec"]
    assert (spec["containers"][0]["image"], spec["containers"][0]["env"]) == ("mirror/etl:5", [MARK])
    assert spec["tolerations"] == [{"key": "load"}]
    assert "nodeSelector" not in spec


def test_a_hook_that_needs_the_run_is_refused_by_name_and_is_not_called_for_another_executor(monkeypatch):
    set_hook(monkeypatch, lambda pod: pod.metadata.labels["run_id"])
    assert "pod_mutation_hook could not be applied: KeyError('run_id')" in plan({}).fault
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", "LocalExecutor,KubernetesExecutor")
    config.reset()
    assert plan({}) is None


@pytest.mark.parametrize(("text", "start"), [("load", "load"), ("a:b+", "ab-"), ("é", ""), ("x" * 64, "x" * 53 + "-")])
def test_any_id_makes_a_valid_label(text, start):
    label = pods.label(text)
    assert label.startswith(start)
    assert len(label) <= 63
    assert (label[0] + label[-1]).isalnum()


def test_an_executor_config_is_shown_without_its_secrets():
    env = [k8s.V1EnvVar(name="DB_PASSWORD", value="hunter2"), k8s.V1EnvVar(name="ZONE", value="eu")]
    override = k8s.V1Pod(spec=k8s.V1PodSpec(containers=[k8s.V1Container(name="base", env=env)]))
    with DAG("shown") as dag:
        for name, given in {"a": None, "b": {"gpus": 2, "token": "abc"}, "c": {"pod_override": override}}.items():
            BashOperator(task_id=name, bash_command="true", executor_config=given)
    nothing, own, with_pod = (ast.literal_eval(one.executor_config) for one in describe(dag).tasks)
    assert (nothing, own) == ({}, {"gpus": 2, "token": "***"})
    [container] = with_pod["pod_override"]["spec"]["containers"]
    assert container["env"] == [{"name": "DB_PASSWORD", "value": "***"}, {"name": "ZONE", "value": "eu"}]
