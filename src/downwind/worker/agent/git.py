"""Our copy of a git bundle's repository. A token reaches git by its environment, never by a file or a command line."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from downwind.core.errors import Unusable
from downwind.sdk.config import settings
from downwind.sdk.connection import Connection
from downwind.sdk.exceptions import AirflowNotFoundException
from downwind.sdk.masking import mask_secret
from downwind.settings.bundles import GitBundle

_WHOLE_HISTORY = 2**31 - 1
_STALL = 60
"""Seconds of silence after which a server is given up."""
_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$DOWNWIND_GIT_USER" "$DOWNWIND_GIT_TOKEN"; }; f"""
_SSH_OPTIONS = {"ssh_port": "Port", "known_hosts_file": "UserKnownHostsFile", "host_proxy_cmd": "ProxyCommand"}
_REFUSED_EXTRAS = ("private_key_passphrase", "github_app_id", "github_installation_id")


class Repository:
    """The caller must be its only user."""

    def __init__(self, folder: Path, name: str) -> None:
        bundle = settings().dag_bundles[name]
        assert isinstance(bundle, GitBundle)
        self._bundle = bundle
        self._folder = folder
        for stale in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):  # Left by a git that was killed.
            stale.unlink()
        self._git("init", "--quiet", "--bare")

    def find(self, commit: str | None) -> str:
        """Fetch a commit unless we have it or, with None, the one that `tracking_ref` names now."""
        if commit:
            with suppress(Unusable):
                return self._commit(f"refs/kept/{commit}")
        wanted = commit or self._bundle.tracking_ref
        with _remote(self._bundle) as (url, environment):
            try:
                found = self._fetch(wanted, environment)
            except Unusable as error:
                raise Unusable(f"Asking {url} for {wanted} failed: {error}") from None
        self._git("update-ref", f"refs/kept/{found}", found)  # A run may need it after a forced push.
        return found

    def export(self, commit: str, folder: Path) -> None:
        folder.mkdir()
        (self._folder / "index").unlink(missing_ok=True)
        self._git(f"--work-tree={folder}", "read-tree", "--reset", "-u", commit)

    def _fetch(self, wanted: str, environment: dict[str, str]) -> str:
        try:
            self._git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", wanted, **environment)
            return self._commit("FETCH_HEAD")
        except Unusable:
            if not re.fullmatch(r"[0-9a-f]{4,64}", wanted):
                raise
        # No server hands out a commit by a part of its hash, and old ones not even by the whole.
        refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        self._git("fetch", "--quiet", "--prune", f"--depth={_WHOLE_HISTORY}", "origin", *refs, **environment)
        return self._commit(wanted)

    def _commit(self, name: str) -> str:
        try:
            return self._git("rev-parse", "--verify", f"{name}^{{commit}}")
        except Unusable:
            raise Unusable("the repository has no such commit.") from None

    def _git(self, *words: str, **environment: str) -> str:
        command = ["git", f"--git-dir={self._folder}", "-c", "gc.autoDetach=false", *words]
        try:
            done = subprocess.run(command, env=os.environ | environment, capture_output=True, errors="replace")
        except FileNotFoundError:
            raise Unusable("The program git is not installed on this worker.") from None
        if done.returncode:
            raise Unusable(" ".join(done.stderr.split()))
        return done.stdout.strip()


@contextmanager
def _remote(bundle: GitBundle) -> Iterator[tuple[str, dict[str, str]]]:
    """The repository's address without credentials, and the environment in which git knows it as `origin`."""
    connection = _connection(bundle)
    url, extra = bundle.repo_url or connection.host, connection.extra_dejson
    if not url:
        raise Unusable(f"It has no repo_url, and the Connection {connection.conn_id!r} has no host.")
    if refused := [name for name in _REFUSED_EXTRAS if extra.get(name)]:
        remedy = "Use a token as the password, or a deploy key without a passphrase."
        raise Unusable(f"The extra {refused[0]} of the Connection {connection.conn_id!r} is not supported. {remedy}")
    config = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", str(_STALL))]
    environment = {"GIT_TERMINAL_PROMPT": "0"}
    if (parts := urlsplit(url)).scheme in ("http", "https"):
        server = parts.netloc.rpartition("@")[2]
        url = parts._replace(netloc=server).geturl()
        user = connection.login or unquote(parts.username or "")
        token = connection.password or unquote(parts.password or "")
        mask_secret(token or user)  # Some servers take a token in place of the user's name.
        if user or token:
            # The blank entry turns off the machine's own helpers, which would store the token.
            config += [("credential.helper", ""), (f"credential.{parts.scheme}://{server}.helper", _HELPER)]
            environment |= {"DOWNWIND_GIT_USER": user or "user", "DOWNWIND_GIT_TOKEN": token}
    config.append(("remote.origin.url", os.path.expanduser(url)))
    with _ssh(extra) as command:
        if extra or "GIT_SSH_COMMAND" not in os.environ:
            environment["GIT_SSH_COMMAND"] = command
        yield url, environment | _as_variables(config)


def _connection(bundle: GitBundle) -> Connection:
    conn_id = bundle.git_conn_id or "git_default"
    try:
        return Connection.get(conn_id)
    except AirflowNotFoundException:
        if bundle.repo_url:
            return Connection(conn_id=conn_id)
        raise Unusable(f"It has no repo_url, and there is no Connection {conn_id!r}.") from None


@contextmanager
def _ssh(extra: dict[str, Any]) -> Iterator[str]:
    options = {"BatchMode": "yes", "ConnectTimeout": _STALL, "ServerAliveInterval": _STALL // 3}
    options["StrictHostKeyChecking"] = extra.get("strict_host_key_checking") or "accept-new"
    options |= {option: extra[name] for name, option in _SSH_OPTIONS.items() if extra.get(name)}
    words = ["ssh", *(f"-o{option}={value}" for option, value in options.items())]
    if extra.get("ssh_config_file"):
        words += ["-F", extra["ssh_config_file"]]
    with tempfile.NamedTemporaryFile("w") as key:  # ssh reads a key only from a file, and this one is ours alone.
        if extra.get("private_key"):
            print(extra["private_key"].strip(), file=key, flush=True)
        if identity := key.name if extra.get("private_key") else extra.get("key_file"):
            words += ["-oIdentitiesOnly=yes", "-i", identity]
        yield shlex.join(words)


def _as_variables(config: list[tuple[str, str]]) -> dict[str, str]:
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(config))}
    for place, (key, value) in enumerate(config, first):
        variables |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
    return variables
