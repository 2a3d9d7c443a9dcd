"""All of deploy/kubernetes at work. Each workload runs as a pod, with its own command, variables, mounts and rights."""

import subprocess

import pytest
from cryptography.fernet import Fernet

from downwind.cli.main import main
from downwind.core import wire
from downwind.core.remote import Ticket
from tests.support.dags import HEAD, noted
from tests.support.engine import DOWNWIND, PASSWORD, Engine
from tests.support.kubelet import Kubelet
from tests.support.kubernetes import API, Kubernetes, path_of
from tests.support.waiting import until

TASKS = "downwind-tasks"
DAGS = f"""{HEAD}
from contextlib import suppress
from kubernetes.client import models as k8s

def pod(spec=None, **container):
    containers = [k8s.V1Container(name="base", **container)]
    return {{"pod_override": k8s.V1Pod(spec=k8s.V1PodSpec(containers=containers, **spec or {{}}))}}

with DAG("plain"):
    @task(executor_config=pod(env=[k8s.V1EnvVar(name="COLOUR", value="teal")]))
    def look():
        everyone = [path for name in ("cmdline", "environ") for path in Path("/proc").glob(f"[0-9]*/{{name}}")]
        seen = ""
        for path in everyone:
            with suppress(FileNotFoundError, ProcessLookupError):
                seen += path.read_text(errors="replace").replace("\\0", " ") + " "
        return {{"colour": os.environ["COLOUR"], "seen": seen, "ticket": Path("/var/run/downwind/ticket").read_text()}}

    look()

with DAG("troubled"):
    BashOperator(task_id="unplaced", bash_command="true", executor_config=pod({{"node_selector": {{"gpu": "yes"}}}}))
    BashOperator(task_id="no_image", bash_command="true", executor_config=pod(image="misspelt"))

    @task(executor_config=pod(resources=k8s.V1ResourceRequirements(limits={{"memory": "300Mi"}})))
    def greedy():
        hoard = b"x" * 400_000_000
        time.sleep(600)

    greedy()

for name in ("drained", "adopted"):
    with DAG(name):
        @task(retries=1, retry_delay=timedelta())
        def stay(ti):
            note(ti.dag_id, ti.try_number)
            wait_for(f"{{ti.dag_id}}.go")

        stay()
"""


class Installation(Engine):
    """Does what Kubernetes' controllers would: makes a pod from each workload's template."""

    def __init__(self, home, kubernetes):
        super().__init__(home)
        self.kubernetes = kubernetes
        image = {name: self.env[name] for name in self.env if name.startswith(("AIRFLOW", "SCRATCH"))}
        image["AIRFLOW__CORE__DAGS_FOLDER"] = str(self.dags)
        rewrites = {API: self.url, "0.0.0.0": "127.0.0.1"}
        self.kubelet = Kubelet(kubernetes, {"downwind": image}, rewrites)

    def run(self, name, kind="deployments"):
        group = "batch" if kind == "jobs" else "apps"
        template = self.kubernetes.api("GET", f"/apis/{group}/v1/namespaces/downwind/{kind}/{name}")["spec"]["template"]
        template["metadata"]["generateName"] = f"{name}-"
        return self.kubernetes.api("POST", "/api/v1/namespaces/downwind/pods", template)

    def wait_for_pod(self, pod, words):
        def status():
            return str(self.kubernetes.api("GET", path_of(pod))["status"])

        until(lambda: words in status(), lambda: f"{words} in {status()}\n{self.output}")

    def why(self, run, task_id):
        return self.request("GET", f"{run.path}/taskInstances/{task_id}/why").text

    def container(self, pod):
        self.wait_for_pod(pod, "Running")
        (container,) = self.kubelet.find(pod["metadata"]["name"]).containers.values()
        return container

    def start(self):
        self.scheduler, self.server = self.run("scheduler"), self.run("api")
        self.process = self.container(self.server).process
        until(self._log_in, lambda: self.output)
        return self

    @property
    def output(self):
        return self.kubelet.output


@pytest.fixture(scope="module")
def engine(tmp_path_factory, postgres):
    with Kubernetes() as kubernetes:
        engine = Installation(tmp_path_factory.mktemp("home"), kubernetes.deploy())
        engine.write("dags.py", DAGS)
        with engine.kubelet:
            migration = engine.run("migrate", "jobs")
            engine.wait_for_pod(migration, "CreateContainerConfigError")  # Nothing runs on a default password.
            keys = {
                "database-url": postgres.new_database(),
                "fernet-key": Fernet.generate_key().decode(),
                "jwt-secret": Fernet.generate_key().decode(),
                "admin-password": PASSWORD,
            }
            literals = (f"--from-literal={key}={value}" for key, value in keys.items())
            kubernetes.kubectl("create", "secret", "generic", "keys", "--namespace=downwind", *literals)
            engine.wait_for_pod(migration, "Succeeded")
            engine.start().wait_for_dag("adopted")
            yield engine
            assert "Traceback" not in engine.output, engine.output


def test_the_probes_pass(engine):
    (scheduler,), (server,) = engine.scheduler["spec"]["containers"], engine.server["spec"]["containers"]
    container = engine.container(engine.scheduler)
    assert container.exec(scheduler["livenessProbe"]["exec"]["command"], stdout=subprocess.DEVNULL).wait() == 0
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert engine.http.get(engine.url + server[probe]["httpGet"]["path"], headers={"Authorization": None}).ok


def test_a_task_runs_in_a_pod_that_is_then_deleted_and_its_ticket_is_in_no_command_or_variable(engine):
    run = engine.trigger("plain").wait()
    found = run.xcom("look")
    assert found["colour"] == "teal"
    assert "downwind.worker.remote" in found["seen"]
    ticket = wire.decode(found["ticket"], Ticket)
    assert [secret for secret in (ticket.token, PASSWORD, "postgresql://") if secret in found["seen"]] == []
    until(lambda: not engine.kubernetes.pods(TASKS, dag_id="plain"))

    (engine.scratch / "spent").write_text(found["ticket"])
    elsewhere = engine.env | {"AIRFLOW__CORE__DAGS_FOLDER": str(engine.dags)}
    assert subprocess.run([DOWNWIND, "launch", engine.scratch / "spent"], env=elsewhere).returncode == 0
    assert run.xcom("look") == found


def test_why_names_a_pod_that_no_node_takes_a_bad_image_and_a_kill_for_memory(engine):
    run = engine.trigger("troubled")
    for task_id, words in {"unplaced": "node affinity", "no_image": "misspelt", "greedy": "ran out of memory"}.items():
        until(lambda: words in engine.why(run, task_id), lambda: f"{engine.why(run, task_id)}\n{engine.output}")  # noqa: B023
    assert run.states == {"unplaced": "queued", "no_image": "failed", "greedy": "failed"}
    engine.kubelet.labels["gpu"] = "yes"
    assert run.wait().states["unplaced"] == "success"
    until(lambda: len(engine.kubernetes.pods(TASKS, dag_id="troubled")) == 1)
    assert engine.kubernetes.pods(TASKS, dag_id="troubled", task_id="greedy")


def test_a_pod_that_is_drained_from_its_node_fails_its_try_and_the_retry_gets_another(engine):
    run = engine.trigger("drained")
    until(lambda: noted(engine, "drained"), lambda: engine.output)
    (pod,) = engine.kubernetes.pods(TASKS, dag_id="drained")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
    engine.kubernetes.api("POST", f"{path_of(pod)}/eviction", eviction)
    until(lambda: noted(engine, "drained") == ["1", "2"], lambda: engine.output)
    (engine.scratch / "drained.go").touch()
    assert run.wait().state == "success"
    assert "shutting down" in engine.request("GET", f"{run.path}/taskInstances/stay/logs/1").text


def test_a_task_outlives_the_schedulers_pod_and_the_next_one_clears_up(engine):
    run = engine.trigger("adopted")
    until(lambda: noted(engine, "adopted"), lambda: engine.output)
    engine.kubernetes.api("DELETE", path_of(engine.scheduler))
    until(lambda: not engine.kubernetes.request("GET", path_of(engine.scheduler)).ok, lambda: engine.output, 30)
    engine.scheduler = engine.run("scheduler")
    until(lambda: engine.get("/monitor/health")["scheduler"]["status"] == "healthy", lambda: engine.output)
    (engine.scratch / "adopted.go").touch()
    assert (run.wait().state, noted(engine, "adopted")) == ("success", ["1"])
    until(lambda: not engine.kubernetes.pods(TASKS, dag_id="adopted"))


@pytest.mark.parametrize(
    ("text", "words"), [(None, "cannot be read"), ("{}", "is not a ticket"), ("\0", "not a ticket")]
)
def test_launch_refuses_what_is_no_ticket(tmp_path, capsys, text, words):
    if text:
        (tmp_path / "ticket").write_text(text)
    assert main(["launch", str(tmp_path / "ticket")]) == 1
    assert words in capsys.readouterr().err
