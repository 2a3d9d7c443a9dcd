"""Stands in for a node, its kubelet and Kubernetes' scheduler: it runs each pod's commands on this machine.

A container is a process with PID and mount namespaces of its own, so it is process 1 and can signal nothing outside.
It shares this machine's files and network. An image is only a name for some environment variables.
"""

import base64
import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil
import requests

from tests.support.kubelet_server import KubeletServer
from tests.support.kubernetes import path_of
from tests.support.needs import AS_ROOT, need, works

NODE = "stand-in"
_UNSHARE = ["unshare", "--mount", "--fork", "--kill-child", *([] if AS_ROOT else ["--map-root-user"])]
_UNITS = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubelet:
    def __init__(self, kubernetes, images, rewrites=None, own_pids=True):
        """`rewrites` turn the cluster's addresses and paths into this machine's, in commands and variables.

        Without `own_pids`, a test can find a task's process by the id that it reports, and `exec` is refused.
        """
        self.unshare = [*_UNSHARE, "--pid", "--mount-proc"] if own_pids else _UNSHARE
        need(works(*self.unshare, "true"), "the right to make namespaces with unshare")
        self.kubernetes, self.images, self.rewrites = kubernetes, images, rewrites or {}
        self.labels = {}
        """Of the node. A pod that selects others waits for them."""
        self.folder = Path(tempfile.mkdtemp(prefix="downwind-node-"))
        self.pods = {}
        self.closed = threading.Event()
        self.server = KubeletServer(self)
        self.watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self):
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server.server_port}},
        }
        self.kubernetes.api("POST", "/api/v1/nodes", {"metadata": {"name": NODE}, "status": status})
        self.watcher.start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        for pod in list(self.pods.values()):
            pod.join()
        for pod in self.kubernetes.api("GET", "/api/v1/pods")["items"]:
            self.kubernetes.request("DELETE", path_of(pod), gracePeriodSeconds=0)
        self.kubernetes.request("DELETE", f"/api/v1/nodes/{NODE}")
        self.server.close()
        shutil.rmtree(self.folder)

    def find(self, name):
        return next(pod for pod in reversed(list(self.pods.values())) if pod.manifest["metadata"]["name"] == name)

    @property
    def output(self):
        logs = sorted(self.folder.glob("*/*.log"))
        return "".join(f"--- {path.relative_to(self.folder)}\n{path.read_text()}" for path in logs)

    def _watch(self):
        reply = self.kubernetes.request("GET", "/api/v1/pods", stream=True, watch="true", resourceVersion="0")
        with reply, contextlib.suppress(requests.RequestException):
            for event in map(json.loads, reply.iter_lines(chunk_size=None)):
                if self.closed.is_set():
                    return
                self._hear(event["type"], event["object"])

    def _hear(self, kind, manifest):
        metadata = manifest["metadata"]
        if metadata["uid"] not in self.pods:
            pod = Pod(self, manifest)
            pod.start()
            self.pods[metadata["uid"]] = pod
        if kind == "DELETED" or "deletionTimestamp" in metadata:
            self.pods[metadata["uid"]].stop(metadata.get("deletionGracePeriodSeconds", 0))


class Pod(threading.Thread):
    def __init__(self, kubelet, manifest):
        super().__init__(daemon=True)
        self.kubelet, self.kubernetes, self.manifest = kubelet, kubelet.kubernetes, manifest
        self.path, self.spec, self.namespace = path_of(manifest), manifest["spec"], manifest["metadata"]["namespace"]
        self.folder = kubelet.folder / f"{manifest['metadata']['name']}-{manifest['metadata']['uid'][:4]}"
        self.containers = {spec["name"]: Container(self, spec) for spec in self.spec["containers"]}
        self.kill_at = None
        self.reported = None

    def stop(self, grace):
        self.kill_at = min(self.kill_at or float("inf"), time.monotonic() + grace)

    def run(self):
        try:
            if self._until(self._schedule) and self._until(self._mount) and self._until(self._pull):
                self._supervise()
            self._until(lambda: False)
            if self.kill_at:
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": self.manifest["metadata"]["uid"]}}
                self.kubernetes.request("DELETE", self.path, options)
        finally:
            for container in self.containers.values():
                container.kill()

    def _until(self, step):
        while not self.kill_at and not self.kubelet.closed.is_set():
            if step():
                return True
            self.kubelet.closed.wait(0.1)
        return False

    def _schedule(self):
        if not self.spec.get("nodeSelector", {}).items() <= self.kubelet.labels.items():
            message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector."
            condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
            return self._report(conditions=[condition])
        binding = {"metadata": {"name": self.manifest["metadata"]["name"]}, "target": {"name": NODE}}
        return self.kubernetes.request("POST", f"{self.path}/binding", binding).ok

    def _mount(self):
        self._report_containers("Pending")
        self.folder.mkdir(exist_ok=True)
        for volume in self.spec.get("volumes", []):
            if (files := self._files_of(volume)) is None:
                return False
            self.volume(volume["name"]).mkdir(exist_ok=True)
            for name, text in files.items():
                (self.volume(volume["name"]) / name).write_text(text)
        return True

    def volume(self, name):
        (volume,) = (each for each in self.spec["volumes"] if each["name"] == name)
        claim = volume.get("persistentVolumeClaim")
        return self.kubelet.folder / claim["claimName"] if claim else self.folder / name

    def _files_of(self, volume):
        if "secret" in volume:
            return self.read("secrets", volume["secret"]["secretName"])
        if "configMap" in volume:
            return self.read("configmaps", volume["configMap"]["name"])
        if "projected" in volume:
            token = self.kubernetes.token_of(self.namespace, self.spec["serviceAccountName"])
            return {"token": token, "ca.crt": self.kubernetes.certificate.read_text(), "namespace": self.namespace}
        return {}

    def read(self, kind, name):
        reply = self.kubernetes.request("GET", f"/api/v1/namespaces/{self.namespace}/{kind}/{name}")
        if not reply.ok:
            return None
        data = reply.json()["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()} if kind == "secrets" else data

    def _pull(self):
        pulled = [container.pull() for container in self.containers.values()]
        return all(pulled) or self._report_containers("Pending")

    def _supervise(self):
        containers = self.containers.values()
        for container in containers:
            container.start()
        while running := [container for container in containers if container.poll()]:
            self._report_containers("Running")
            if self.kubelet.closed.wait(0.05):
                return
            for container in running if self.kill_at else ():
                container.kill() if time.monotonic() >= self.kill_at else container.terminate()
        failed = any(container.state["terminated"]["exitCode"] for container in containers)
        self._report_containers("Failed" if failed else "Succeeded")

    def _report_containers(self, phase):
        self._report(phase=phase, containerStatuses=[container.status for container in self.containers.values()])

    def _report(self, **status):
        if status != self.reported:
            self.reported = status
            # A merge would leave a container's earlier state beside its new one, but a list is replaced whole.
            self.kubernetes.request("PATCH", f"{self.path}/status", {"status": status})


class Container:
    def __init__(self, pod, spec):
        self.pod, self.spec = pod, spec
        self.log = pod.folder / f"{spec['name']}.log"
        self.state = {"waiting": {"reason": "ContainerCreating"}}
        self.process = self.env = None
        self.was_terminated = self.ran_out_of_memory = False

    @property
    def status(self):
        facts = {"name": self.spec["name"], "image": self.spec["image"], "imageID": "", "restartCount": 0}
        return facts | {"ready": "running" in self.state, "state": self.state}

    def pull(self):
        image = self.pod.kubelet.images.get(self.spec["image"].partition(":")[0])
        if image is None:
            self.state = {"waiting": {"reason": "ErrImagePull", "message": f"{self.spec['image']}: not found"}}
            return False
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "DOWNWIND_HOME": str(self.pod.folder / "home"),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.pod.kubernetes.port),
            **image,
        }
        try:
            for source in self.spec.get("envFrom", []):
                ((kind, reference),) = source.items()
                env |= self.pod.read("secrets" if kind == "secretRef" else "configmaps", reference["name"])
            for variable in self.spec.get("env", []):
                key = variable.get("valueFrom", {}).get("secretKeyRef")
                value = self.pod.read("secrets", key["name"])[key["key"]] if key else variable.get("value", "")
                env[variable["name"]] = value
        except (TypeError, KeyError):
            self.state = {"waiting": {"reason": "CreateContainerConfigError", "message": "a Secret is not found"}}
            return False
        self.env = {name: self.local(value) for name, value in env.items()}
        return True

    def local(self, text):
        """Only what lies under /var/run is really mounted. Any other mount's path is changed where it is written."""
        mounts = {mount["mountPath"]: str(self.pod.volume(mount["name"])) for mount in self._mounts(real=False)}
        for path in sorted(mounts, key=len, reverse=True):
            text = text.replace(path, mounts[path])
        for theirs, ours in self.pod.kubelet.rewrites.items():
            text = text.replace(theirs, ours)
        return text

    def _mounts(self, real):
        return [each for each in self.spec.get("volumeMounts", []) if each["mountPath"].startswith("/var/run/") == real]

    def start(self):
        steps = [["mount", "-n", "-t", "tmpfs", "none", "/var/run"]]
        for mount in self._mounts(real=True):
            source, target = str(self.pod.volume(mount["name"])), mount["mountPath"]
            steps += [["mkdir", "-p", target], ["mount", "-n", "--bind", source, target]]
        steps.append(["exec", *map(self.local, self.spec.get("command", []) + self.spec.get("args", []))])
        with self.log.open("w") as log:
            command = [*self.pod.kubelet.unshare, "sh", "-c", " && ".join(map(shlex.join, steps))]
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(command, env=self.env, cwd=self.pod.folder, **streams)
        self.state = {"running": {"startedAt": now()}}

    def exec(self, words, **streams):
        """What is run here may signal every process that it can see, as Airflow does to end its XCom sidecar."""
        (first,) = psutil.Process(self.process.pid).children()
        assert os.readlink(f"/proc/{first.pid}/ns/pid") != os.readlink("/proc/self/ns/pid")
        user = [] if AS_ROOT else ["--user", "--preserve-credentials"]
        command = ["nsenter", f"--target={first.pid}", "--pid", "--mount", *user, *map(self.local, words)]
        return subprocess.Popen(command, env=self.env, **streams)

    def poll(self):
        """Whether it still runs."""
        if self.process.poll() is None:
            limit = self.spec.get("resources", {}).get("limits", {}).get("memory")
            if limit and self._memory() > int(limit[:-2]) * _UNITS[limit[-2:]]:
                self.ran_out_of_memory = True
                self.kill()
            return True
        if "running" in self.state:
            code = self.process.returncode if self.process.returncode >= 0 else 128 - self.process.returncode
            reason = "OOMKilled" if self.ran_out_of_memory else "Error" if code else "Completed"
            end = {**self.state["running"], "finishedAt": now(), "exitCode": code, "reason": reason}
            if code and self.spec["terminationMessagePolicy"] == "FallbackToLogsOnError":
                end["message"] = self.log.read_text()[-2048:]
            self.state = {"terminated": end}
        return False

    def _memory(self):
        """Of its largest process, which is cheap to find and near enough."""
        with contextlib.suppress(psutil.Error):
            return max((each.memory_info().rss for each in psutil.Process(self.process.pid).children(True)), default=0)
        return 0

    def terminate(self):
        if not self.was_terminated:
            self.was_terminated = True
            with contextlib.suppress(psutil.Error):
                for first in psutil.Process(self.process.pid).children():
                    first.send_signal(signal.SIGTERM)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
