"""The carrier alone, against a real API server, with the rights that deploy/kubernetes gives the scheduler.

There is no kubelet here: each test says what becomes of its pod, in the words that a kubelet would use.
"""

import base64
import json
import threading
import uuid
from datetime import UTC, datetime

import pytest

from downwind.core import wire
from downwind.core.errors import Unusable
from downwind.core.pods import PodPlan
from downwind.core.records import Instance, RunRecord
from downwind.core.remote import Ticket
from downwind.core.spec import TaskSpec
from downwind.core.states import RunType
from downwind.executors.carriers import Delayed, Gone, Parcel
from downwind.executors.kubernetes import KubernetesCarrier, escort, watch
from downwind.executors.kubernetes.client import Client
from downwind.settings import Settings
from tests.support.kubernetes import Kubernetes, path_of
from tests.support.servers import free_port
from tests.support.waiting import until

TASKS = "downwind-tasks"
MOMENT = "2026-01-01T00:00:00Z"
RUNNING = {"running": {"startedAt": MOMENT}}


@pytest.fixture(scope="module")
def kubernetes():
    with Kubernetes() as started:
        yield started.deploy()


class Leader:
    """Plays the scheduler."""

    def __init__(self, kubernetes, environ, open_launches):
        self.kubernetes, self.told = kubernetes, []
        self.carrier = KubernetesCarrier(Settings(environ), self.told.append, open_launches)

    def send(self, override=None, *, dag_id="dag", task_id="task", map_index=-1, **plan):
        run = RunRecord(dag_id=dag_id, run_id="manual__00:00+00", run_type=RunType.MANUAL, run_after=datetime.now(UTC))
        instance = Instance(task_id=task_id, map_index=map_index, try_number=2)
        task = TaskSpec(task_id=task_id, pod=PodPlan(override=override or {}, **plan))
        parcel = Parcel(Ticket(uuid.uuid4().hex, uuid.uuid4().hex), run, instance, task, "dag.py")
        self.carrier.send(parcel)
        return parcel

    def forget(self, parcel):
        self.carrier.forget(parcel.ticket.launch_id)

    def pods(self, parcel):
        pods = self.kubernetes.api("GET", "/api/v1/pods", labelSelector="kubernetes_executor")["items"]
        return [pod for pod in pods if pod["metadata"]["annotations"]["downwind/launch"] == parcel.ticket.launch_id]

    def pod(self, parcel, attempt=0):
        """Once it has its ticket."""

        def find():
            by_attempt = {pod["metadata"]["annotations"]["downwind/attempt"]: pod for pod in self.pods(parcel)}
            pod = by_attempt.get(str(attempt))
            return pod and self.kubernetes.request("GET", path_of(pod, "secrets")).ok and pod

        return until(find, lambda: f"a pod: {self.told}")

    def report(self, pod, phase, state=None, *others, **status):
        containers = [{"name": "base", "state": state}, *others] if state else []
        body = {"status": {"phase": phase, "containerStatuses": containers, **status}}
        self.kubernetes.api("PATCH", f"{path_of(pod)}/status", body)

    def start(self, parcel):
        self.report(pod := self.pod(parcel), "Running", RUNNING)
        self.hears(Delayed, parcel, "is running")
        return pod

    def heard(self, kind, parcel):
        return [each for each in self.told if isinstance(each, kind) and each.launch_id == parcel.ticket.launch_id]

    def hears(self, kind, parcel, words=""):
        def find():
            return next((each for each in self.heard(kind, parcel) if words in repr(each)), None)

        return until(find, lambda: f"{words!r} in {self.told}")

    def settle(self):
        """The watch keeps the order of events, so all that happened before this pod's end has been acted on."""
        self.report(self.pod(marker := self.send(task_id="marker")), "Failed", ended(1))
        self.hears(Gone, marker)


def ended(code, reason=None, **more):
    reason = reason or ("Error" if code else "Completed")
    return {"terminated": {"exitCode": code, "reason": reason, "startedAt": MOMENT, **more}}


@pytest.fixture
def lead(kubernetes, tmp_path):
    """Each test has a home of its own, and so is an installation of its own."""
    leaders = []

    def lead(*open_parcels, home=tmp_path, timeout=600, **settings):
        environ = kubernetes.executor_settings() | {"DOWNWIND_HOME": str(home)}
        environ |= {f"AIRFLOW__KUBERNETES_EXECUTOR__{key.upper()}": str(value) for key, value in settings.items()}
        environ["AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT"] = str(timeout)
        leaders.append(Leader(kubernetes, environ, [parcel.ticket.launch_id for parcel in open_parcels]))
        return leaders[-1]

    yield lead
    for leader in leaders:
        leader.carrier.close()


def test_a_launch_gets_one_pod_however_often_it_is_sent_and_its_ticket_is_in_a_secret_alone(lead, kubernetes):
    leader = lead()
    parcel = leader.send(dag_id="Überfahrt_" * 9, task_id="group.load", map_index=3)
    pod = leader.pod(parcel)
    for sender in (leader, leader, successor := lead(parcel)):
        sender.carrier.send(parcel)
    successor.settle()
    assert leader.pods(parcel) == [pod]

    metadata, (container,) = pod["metadata"], pod["spec"]["containers"]
    assert metadata["name"].startswith("berfahrt-berfahrt-")
    assert len(metadata["name"]) <= 63
    assert metadata["annotations"]["dag_id"] == "Überfahrt_" * 9
    assert [metadata["labels"][key] for key in ("task_id", "map_index", "try_number")] == ["group.load", "3", "2"]
    assert container["args"] == ["downwind", "launch", "/var/run/downwind/ticket"]
    assert (pod["spec"]["restartPolicy"], pod["spec"]["serviceAccountName"]) == ("Never", "task")
    assert parcel.ticket.token not in json.dumps(pod)
    secret = kubernetes.api("GET", path_of(pod, "secrets"))
    assert wire.decode(base64.b64decode(secret["data"]["ticket"]), Ticket) == parcel.ticket
    assert [owner["uid"] for owner in secret["metadata"]["ownerReferences"]] == [metadata["uid"]]


def test_a_pod_that_no_node_takes_says_why_and_fails_its_try_in_the_end(lead):
    leader = lead(timeout=2)
    parcel = leader.send()
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu."}
    leader.report(leader.pod(parcel), "Pending", conditions=[condition])
    assert "Add a node" in leader.hears(Delayed, parcel, "(Unschedulable: Insufficient cpu)").remedy
    gone = leader.hears(Gone, parcel, "Insufficient cpu")
    assert gone.unless_claimed
    assert "within 2 s ([scheduler] task_queued_timeout)" in gone.error.message
    leader.forget(parcel)
    until(lambda: not leader.pods(parcel))


def test_a_bad_image_fails_the_try_at_once_and_a_slow_one_does_not(lead):
    leader = lead()
    pod = leader.pod(parcel := leader.send())
    leader.report(pod, "Pending", {"waiting": {"reason": "ErrImagePull", "message": "pull QPS exceeded"}})
    leader.hears(Delayed, parcel, "QPS")
    assert not leader.heard(Gone, parcel)
    leader.report(pod, "Pending", {"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}})
    assert leader.hears(Gone, parcel, "manifest unknown").error.type == "ErrImagePull"


@pytest.mark.parametrize(
    ("state", "status", "kind", "words", "is_sure"),
    [
        (ended(137, "OOMKilled"), {}, "OOMKilled", "Raise its memory limit", True),
        (ended(137), {"reason": "Evicted", "message": "Low on memory."}, "Evicted", "Low on memory", True),
        (ended(127, message="sh: downwind: not found"), {}, "PodExited", "downwind: not found", True),
        (ended(0), {}, "PodExited", "gave no result", False),
    ],
)
def test_the_end_of_the_workers_container_is_told_though_a_sidecar_runs_on(lead, state, status, kind, words, is_sure):
    leader = lead()
    parcel = leader.send({"spec": {"containers": [{}, {"name": "a-proxy", "image": "proxy"}]}})
    leader.report(leader.start(parcel), "Running", state, {"name": "a-proxy", "state": RUNNING}, **status)
    gone = leader.hears(Gone, parcel, words)
    assert (gone.error.type, gone.unless_claimed) == (kind, not is_sure)


def test_a_pod_that_is_lost_before_it_starts_is_replaced_once(lead, kubernetes):
    leader = lead()
    parcel = leader.send()
    kubernetes.api("DELETE", path_of(leader.pod(parcel)))
    second = leader.pod(parcel, attempt=1)
    assert not leader.heard(Gone, parcel)
    leader.report(second, "Failed", reason="OutOfcpu", message="Node didn't have enough resource: cpu")
    assert leader.hears(Gone, parcel, "enough resource").unless_claimed


@pytest.mark.parametrize("code", [0, 143])
def test_a_pod_that_is_preempted_before_its_worker_claims_the_launch_is_replaced_too(lead, code):
    leader = lead()
    parcel = leader.send()
    condition = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    leader.report(leader.start(parcel), "Failed", ended(code), conditions=[condition])
    leader.carrier.send(parcel)
    leader.pod(parcel, attempt=1)
    assert not leader.heard(Gone, parcel)


def test_a_pod_whose_init_container_fails_is_not_replaced(lead):
    leader = lead()
    parcel = leader.send({"spec": {"initContainers": [{"name": "fetch", "image": "git"}]}})
    leader.report(leader.pod(parcel), "Failed", initContainerStatuses=[{"name": "fetch", "state": ended(128)}])
    leader.hears(Gone, parcel, "The init container fetch")
    assert len(leader.pods(parcel)) == 1


def test_a_running_pod_that_is_deleted_by_force_may_live_on_so_it_is_replaced_only_if_sent_again(lead, kubernetes):
    leader = lead()
    parcel = leader.send()
    kubernetes.api("DELETE", path_of(leader.start(parcel)), gracePeriodSeconds=0)
    leader.settle()
    assert not leader.heard(Gone, parcel)
    assert not leader.pods(parcel)
    leader.carrier.send(parcel)
    leader.pod(parcel, attempt=1)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [({}, [1]), ({"delete_worker_pods_on_failure": True}, []), ({"delete_worker_pods": False}, [0, 1])],
)
def test_pods_are_deleted_as_the_settings_say(lead, settings, kept):
    leader = lead(**settings, delete_option_kwargs='{"grace_period_seconds": 0}')
    parcels, unstarted = [leader.send(), leader.send()], leader.send()
    for code, parcel in enumerate(parcels):
        pod = leader.start(parcel)
        leader.forget(parcel)  # A worker signs off before it exits.
        leader.report(pod, "Failed" if code else "Succeeded", ended(code))
    leader.pod(unstarted)
    leader.forget(unstarted)
    leader.settle()
    until(lambda: not leader.pods(unstarted))
    until(lambda: [code for code, parcel in enumerate(parcels) if leader.pods(parcel)] == kept)


def test_a_pod_that_runs_on_after_its_launch_is_over_is_deleted(lead, monkeypatch):
    monkeypatch.setattr(escort, "_LINGER", 0.1)
    leader = lead(delete_worker_pods=False)
    leader.start(parcel := leader.send())
    leader.forget(parcel)
    until(lambda: not leader.pods(parcel))


def test_a_new_leader_adopts_open_launches_clears_away_the_rest_and_spares_other_installations(
    lead, tmp_path, monkeypatch
):
    monkeypatch.setattr(watch, "_PAGE", 2)
    old, neighbour = lead(), lead(home=tmp_path / "other")
    lives, dies, done, withdrawn, foreign = *(old.send() for _ in range(4)), neighbour.send()
    pods = [old.start(parcel) for parcel in (lives, dies, done)]
    old.pod(withdrawn), neighbour.pod(foreign)
    old.carrier.close()
    old.report(pods[1], "Failed", ended(137, "OOMKilled"))
    old.report(pods[2], "Succeeded", ended(0))

    new = lead(lives, dies)
    new.hears(Gone, dies, "OOMKilled")
    until(lambda: not new.pods(done) and not new.pods(withdrawn))
    assert new.pods(foreign)
    assert not new.heard(Gone, lives)
    new.report(pods[0], "Succeeded", ended(0))
    new.forget(lives)
    until(lambda: not new.pods(lives))
    assert not old.heard(Gone, dies)


def test_a_leader_that_is_deposed_and_does_not_know_it_leaves_its_successors_pods_alone(lead):
    deposed = lead()
    deposed.settle()
    successor = lead()
    waiting, running = successor.send(), successor.send()
    successor.pod(waiting), successor.start(running)
    deposed.settle()
    assert successor.pods(waiting)
    assert successor.pods(running)


def test_what_happens_while_the_watch_is_down_is_found_by_listing_again(lead, kubernetes, monkeypatch):
    real, is_cut, goes_on = Client.watch_pods, threading.Event(), threading.Event()

    def stalls(self, *arguments, **query):
        is_cut.set()
        goes_on.wait()
        return real(self, *arguments, **query)

    monkeypatch.setattr(Client, "watch_pods", stalls)
    leader = lead()
    until(is_cut.is_set)
    killed, vanished = leader.send(), leader.send()
    leader.report(leader.pod(killed), "Failed", ended(137, "OOMKilled"))
    kubernetes.api("DELETE", path_of(leader.pod(vanished)))
    # History is kept in the server's memory, so a restart is the quick way to lose it.
    kubernetes.kill("kube-apiserver")
    late = leader.send()
    leader.hears(Delayed, late, "Kubernetes cannot be reached")
    kubernetes.start()
    goes_on.set()
    leader.hears(Gone, killed, "OOMKilled")
    leader.pod(vanished, attempt=1)
    leader.pod(late)
    leader.settle()


def test_a_full_quota_makes_the_launch_wait_until_there_is_room(lead, kubernetes):
    quotas = f"/api/v1/namespaces/{TASKS}/resourcequotas"
    kubernetes.api("POST", quotas, {"metadata": {"name": "tight"}, "spec": {"hard": {"pods": "0"}}})
    kubernetes.api("PATCH", f"{quotas}/tight/status", {"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}})
    leader = lead()
    parcel = leader.send()
    try:
        assert "raise the namespace's quota" in leader.hears(Delayed, parcel, "exceeded quota: tight").remedy
    finally:
        kubernetes.api("DELETE", f"{quotas}/tight")
    leader.pod(parcel)
    assert not leader.heard(Gone, parcel)


def test_missing_rights_an_absent_cluster_and_a_missing_kubeconfig_say_so_and_end_the_try_in_time(lead, kubernetes):
    unprivileged = kubernetes.kubeconfig(kubernetes.token_of("downwind", "server"))
    absent = kubernetes.kubeconfig("token", f"https://127.0.0.1:{free_port()}")
    cases = {unprivileged: "cannot create resource", absent: "Connection refused", "/no/such/file": "kube-config"}
    leaders = {words: lead(config_file=file, timeout=1.5) for file, words in cases.items()}
    parcels = {words: leader.send() for words, leader in leaders.items()}
    for words, leader in leaders.items():
        leader.hears(Delayed, parcels[words], words)
        assert leader.hears(Gone, parcels[words], words).error.type == "PodTimeout"


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"override": {"spec": {"nodeSelecter": {"a": "b"}}}}, 'unknown field "spec.nodeSelecter"'),
        ({"override": {"spec": {"containers": [{"imagePullPolicy": "Often"}]}}}, "Unsupported value"),
        ({"override": {"metadata": {"namespace": "downwind"}}}, "multi_namespace_mode"),
        ({"template_file": "gone.yaml"}, "gone.yaml cannot be read"),
        ({"fault": "It is no V1Pod."}, "no V1Pod"),
    ],
)
def test_a_pod_that_can_never_be_made_fails_its_try_at_once(lead, plan, words):
    leader = lead()
    assert leader.hears(Gone, leader.send(**plan), words).error.type == "PodRefused"


@pytest.mark.parametrize("listed", ["", f"{TASKS},downwind"])
def test_a_task_may_choose_its_namespace_in_multi_namespace_mode(lead, kubernetes, listed):
    administrator = kubernetes.kubeconfig(kubernetes.token)
    leader = lead(config_file=administrator, multi_namespace_mode=True, multi_namespace_mode_namespace_list=listed)
    parcel = leader.send({"metadata": {"namespace": "downwind"}, "spec": {"serviceAccountName": "server"}})
    assert leader.start(parcel)["metadata"]["namespace"] == "downwind"
    leader.settle()


def test_the_scheduler_has_no_right_that_it_does_not_use(kubernetes):
    def rights(namespace, account, where):
        user = f"system:serviceaccount:{namespace}:{account}"
        path, review = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", {"spec": {"namespace": where}}
        answer = kubernetes.http.post(kubernetes.url + path, json=review, headers={"Impersonate-User": user}).json()
        rules = [rule for rule in answer["status"]["resourceRules"] if rule["apiGroups"] == [""]]
        return {f"{verb} {kind}" for rule in rules for verb in rule["verbs"] for kind in rule["resources"]}

    used = {"create pods", "list pods", "watch pods", "delete pods", "create secrets"}
    assert rights("downwind", "scheduler", TASKS) == used
    assert rights("downwind", "scheduler", "downwind") == set()
    assert rights("downwind", "server", TASKS) == rights(TASKS, "task", TASKS) == set()


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("sys.path", [])
    with pytest.raises(Unusable, match="extra `kubernetes`"):
        KubernetesCarrier.check(Settings({}))


def test_a_client_that_an_older_provider_installed_is_refused(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda name: "33.1.0")
    with pytest.raises(Unusable, match=r"37 or later, and has 33\.1\.0.*upgrade the cncf\.kubernetes provider"):
        KubernetesCarrier.check(Settings({}))
