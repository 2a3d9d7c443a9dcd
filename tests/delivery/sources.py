"""What git-sync, the kubelet and a git server do to the DAG files."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import psutil

LOCAL = "airflow.dag_processing.bundles.local.LocalDagBundle"
GIT = "airflow.providers.git.bundles.git.GitDagBundle"
BUNDLES = "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST"


def config_list(**bundles):
    kinds = {name: GIT if "tracking_ref" in kwargs else LOCAL for name, kwargs in bundles.items()}
    return json.dumps([{"name": name, "classpath": kinds[name], "kwargs": bundles[name]} for name in bundles])


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def swap(link, target):
    """Returns the tree that the link led to before."""
    old = link.resolve() if link.is_symlink() else None
    link.with_name("..draft").symlink_to(os.path.relpath(target, link.parent))
    link.with_name("..draft").replace(link)
    return old


class GitSync:
    def __init__(self, root):
        self.root = root
        self.dags = root / "repo/dags"

    def publish(self, files):
        worktree = self.root / ".worktrees" / hashlib.sha1(repr(files).encode()).hexdigest()
        write_tree(worktree / "dags", files)
        if old := swap(self.root / "repo", worktree):
            shutil.rmtree(old)


class ConfigMap:
    def __init__(self, root):
        self.dags = root
        self._updates = count()

    def publish(self, files):
        dated = self.dags / f"..2025_01_02_03_04_05.{next(self._updates):09}"
        write_tree(dated, files)
        old = swap(self.dags / "..data", dated)
        shown = {path.name for path in self.dags.iterdir() if not path.name.startswith("..")}
        for name in files.keys() - shown:
            (self.dags / name).symlink_to(f"..data/{name}")
        for name in shown - files.keys():
            (self.dags / name).unlink()
        if old:
            shutil.rmtree(old)


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "commit.gpgSign=false"]
        done = subprocess.run(["git", *who, *words], cwd=self.folder, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, files, *options):
        write_tree(self.folder, files)
        self.git("add", "--all")
        self.git("commit", "--message=Change", *options)
        return self.git("rev-parse", "HEAD")


class GitServer(ThreadingHTTPServer):
    """Serves the repositories in a folder to one user, and notes the command lines of its clients."""

    def __init__(self, folder, user, token):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.folder = folder
        self.authorization = "Basic " + base64.b64encode(f"{user}:{token}".encode()).decode()
        self.address = f"127.0.0.1:{self.server_port}"
        self.commands = set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        lines = (" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
        self.server.commands.update(line for line in lines if "git" in line)
        if self.headers.get("Authorization") != self.server.authorization:
            self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        env = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    do_POST = do_GET
