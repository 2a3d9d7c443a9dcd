"""The few calls that we make to Kubernetes. Each of them blocks.

The official client finds the cluster and signs in. Its models are left out: a pod is sent as its author wrote it, so
that the cluster, which may be newer than the client, is the one to judge it.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from downwind.core.pods import Manifest
from downwind.settings import Settings

_PATIENCE = 30


class Failure(Exception):
    """A call did not succeed. `status` is None if there was no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api: Any = None
        self._connecting = threading.Lock()

    def create(self, kind: str, manifest: Manifest) -> bytes | None:
        """None if there is one of that name already."""
        path = _path(manifest["metadata"]["namespace"], kind)
        return self._call("POST", path, manifest, {"fieldValidation": "Strict"}, unless=HTTPStatus.CONFLICT)

    def delete_pod(self, namespace: str, name: str) -> None:
        options = {"apiVersion": "v1", "kind": "DeleteOptions", **self._settings.pod_delete_options}
        self._call("DELETE", f"{_path(namespace, 'pods')}/{name}", options, {}, unless=HTTPStatus.NOT_FOUND)

    def list_pods(self, namespace: str | None, **query: str) -> bytes:
        return self._call("GET", _path(namespace, "pods"), None, query) or b""

    def watch_pods(self, namespace: str | None, seconds: int, **query: str) -> Iterator[bytes]:
        """Chunks of lines, until the server ends the watch. A dead connection is as quiet, so we time it too."""
        query |= {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
        with (
            as_failure(),
            contextlib.closing(self._open("GET", _path(namespace, "pods"), None, query, seconds)) as reply,
        ):
            yield from reply.stream(amt=None)

    def _call(self, method: str, path: str, body: Any, query: dict[str, str], unless: int = 0) -> bytes | None:
        try:
            with as_failure():
                return bytes(self._open(method, path, body, query).data)
        except Failure as failure:
            if failure.status != unless:
                raise
            return None

    def _open(self, method: str, path: str, body: Any, query: dict[str, str], silence: int = 0) -> Any:
        with self._connecting:
            api = self._api = self._api or _connect(self._settings)
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        request = api.param_serialize(
            method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
        )
        reply = api.call_api(*request, _request_timeout=(_PATIENCE / 3, _PATIENCE + silence)).response
        if reply.status == HTTPStatus.UNAUTHORIZED:
            self._api = None  # The file may have newer credentials by now.
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise Failure(_message(reply), reply.status)
        return reply


def _connect(settings: Settings) -> Any:
    from kubernetes import client, config

    configuration = client.Configuration()
    if settings.kube_in_cluster:
        config.load_incluster_config(configuration)
    else:
        # It would otherwise write refreshed tokens back, to a file that is not ours.
        config.load_kube_config(settings.kube_config_file, settings.kube_context, configuration, persist_config=False)
    configuration.ssl_ca_cert = settings.kube_ca_file or configuration.ssl_ca_cert
    configuration.verify_ssl = configuration.verify_ssl and settings.kube_verify_ssl
    configuration.retries = False  # Our callers try again, and say why meanwhile.
    return client.ApiClient(configuration)


@contextlib.contextmanager
def as_failure() -> Iterator[None]:
    """The client raises its own errors, urllib3's, and whatever a credentials plugin or a broken file leads to."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        raise Failure(f"{type(error).__name__}: {' '.join(str(error).split())}") from error


def _path(namespace: str | None, kind: str) -> str:
    return f"/api/v1/namespaces/{quote(namespace, safe='')}/{kind}" if namespace else f"/api/v1/{kind}"


def _message(reply: Any) -> str:
    try:
        return str(json.loads(reply.data)["message"])
    except (ValueError, LookupError, TypeError):  # From a proxy on the way.
        return f"{reply.status} {reply.reason}"
