"""The parts of `requests` that the hook adjusts."""

from __future__ import annotations

import socket
from base64 import b64decode, b64encode
from collections.abc import Collection
from typing import Any

import requests
from requests.adapters import HTTPAdapter


class Session(requests.Session):
    private_headers: Collection[str] = ()
    """A connection's headers often hold its key, so they do not follow a redirect to another host."""

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        if self.should_strip_auth(str(response.request.url), str(prepared_request.url)):  # type: ignore[no-untyped-call]
            for name in self.private_headers:
                prepared_request.headers.pop(name, None)
        super().rebuild_auth(prepared_request, response)  # type: ignore[no-untyped-call]


class KeepAliveAdapter(HTTPAdapter):
    """Keeps a firewall from forgetting a connection while a slow request is answered."""

    def __init__(self, idle: int, count: int, interval: int) -> None:
        tuning = {"TCP_NODELAY": 1, "TCP_KEEPIDLE": idle, "TCP_KEEPCNT": count, "TCP_KEEPINTVL": interval}
        self._socket_options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
            (socket.IPPROTO_TCP, getattr(socket, name), value)
            for name, value in tuning.items()
            if hasattr(socket, name)
        ]
        super().__init__()

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs, socket_options=self._socket_options)


def packed(response: requests.Response) -> dict[str, Any]:
    """A response as plain data, in the shape of the official provider's trigger events."""
    return {
        **{name: getattr(response, name) for name in _PLAIN},
        "headers": dict(response.headers),
        "cookies": response.cookies.get_dict(),
        "content": b64encode(response.content).decode(),
        "history": [packed(earlier) for earlier in response.history],
    }


def unpacked(data: dict[str, Any]) -> requests.Response:
    response = requests.Response()
    vars(response).update({name: data[name] for name in _PLAIN}, _content_consumed=True)
    response._content = b64decode(data["content"])
    response.headers.update(data["headers"])
    response.cookies.update(data["cookies"])
    response.history = [unpacked(earlier) for earlier in data["history"]]
    return response


_PLAIN = ("status_code", "reason", "url", "encoding")
