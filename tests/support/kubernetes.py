"""A throwaway Kubernetes control plane: a real kube-apiserver and etcd, with RBAC. It has no controllers or nodes."""

import contextlib
import json
import os
import secrets
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.needs import need
from tests.support.servers import Server, free_port
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy" / "kubernetes"
API = "http://api.downwind.svc:8080"
"""Where the manifests have Downwind's API server."""
_SEARCHED = f"{ROOT / '.cluster' / 'bin'}{os.pathsep}{os.environ['PATH']}"
PROGRAMS = {name: shutil.which(name, path=_SEARCHED) for name in ("etcd", "kube-apiserver", "kubectl")}


class Kubernetes(Server):
    def __init__(self):
        need(all(PROGRAMS.values()), f"{', '.join(PROGRAMS)}, which `make .cluster` installs")
        self.folder = Path(tempfile.mkdtemp(prefix="downwind-kube-"))
        self.port, self.etcd_port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate, self.key = self.folder / "apiserver.crt", self.folder / "apiserver.key"
        self.token = secrets.token_hex()
        self.processes = {}
        (self.folder / "tokens.csv").write_text(f"{self.token},tester,tester,system:masters\n")
        form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        (self.folder / "accounts.key").write_bytes(ec.generate_private_key(ec.SECP256R1()).private_bytes(*form))
        self.http = requests.Session()
        self.http.trust_env, self.http.verify = False, str(self.certificate)
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    # The processes.

    def start(self):
        clients, peers = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{free_port()}"
        self._spawn(
            "etcd",
            f"--listen-client-urls={clients} --advertise-client-urls={clients} --listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers} --initial-cluster=default={peers} --data-dir=etcd",
        )
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={clients} --bind-address=127.0.0.1 --secure-port={self.port} --cert-dir=.",
            "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24",
            "--authorization-mode=RBAC --token-auth-file=tokens.csv --service-account-issuer=https://kubernetes.test",
            "--service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key",
            # The stand-in for the kubelet speaks WebSocket, and not the SPDY that this would be turned into.
            "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement --enable-priority-and-fairness=false",
        )
        until(self._is_ready, lambda: (self.folder / "kube-apiserver.log").read_text()[-3000:], 120)
        return self

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def close(self):
        for name in list(self.processes):
            self.kill(name)
        shutil.rmtree(self.folder)

    def _spawn(self, name, *flags):
        if name not in self.processes:
            with (self.folder / f"{name}.log").open("a") as log:
                command = [PROGRAMS[name], *" ".join(flags).split()]
                self.processes[name] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    def _is_ready(self):
        for name, process in self.processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()
        with contextlib.suppress(requests.ConnectionError, ssl.SSLError):
            return self.key.exists() and self.request("GET", "/readyz").ok

    # The API, as an administrator.

    def request(self, method, path, body=None, stream=False, **query):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        return self.http.request(method, self.url + path, json=body, params=query, headers=headers, stream=stream)

    def api(self, method, path, body=None, **query):
        reply = self.request(method, path, body, **query)
        assert reply.ok, f"{method} {path}: {reply.text}"
        return reply.json()

    def pods(self, namespace, **labels):
        selector = ",".join(f"{name}={value}" for name, value in labels.items())
        return self.api("GET", f"/api/v1/namespaces/{namespace}/pods", labelSelector=selector)["items"]

    def kubectl(self, *words, token=None):
        config = self.kubeconfig(token or self.token)
        command = [PROGRAMS["kubectl"], f"--kubeconfig={config}", f"--cache-dir={self.folder / 'cache'}", *words]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    def token_of(self, namespace, account):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.api("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"]

    def kubeconfig(self, token, url=None):
        cluster = {"server": url or self.url, "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path = self.folder / f"kubeconfig-{secrets.token_hex(4)}"
        path.write_text(json.dumps(config))
        return path

    # Downwind in it.

    def deploy(self):
        """Apply the project's own manifests. A pod that falls short of a namespace's standard draws a warning."""
        self.kubectl("apply", "--warnings-as-errors", "--kustomize", DEPLOY)
        return self

    def executor_settings(self):
        """For a scheduler outside the cluster, with no more rights than the manifests give it."""
        settings = {
            "in_cluster": "False",
            "config_file": self.kubeconfig(self.token_of("downwind", "scheduler")),
            "namespace": "downwind-tasks",
            "pod_template_file": DEPLOY / "pod-template.yaml",
        }
        return {f"AIRFLOW__KUBERNETES_EXECUTOR__{key.upper()}": str(value) for key, value in settings.items()}


def path_of(item, kind="pods"):
    return f"/api/v1/namespaces/{item['metadata']['namespace']}/{kind}/{item['metadata']['name']}"
