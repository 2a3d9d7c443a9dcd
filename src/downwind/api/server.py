"""Serving the API on a socket."""

from __future__ import annotations

import ctypes
import socket
import sys
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from downwind.api.app import App
from downwind.store.database import Database

Front = Callable[[App, Database], ASGIApp]
"""Makes an application that stands before the API, as the UI does."""

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_KEEP_IDLE = 620
"""Seconds. A request is lost if it arrives just as we hang up, and load balancers reuse a connection for up to 600."""


def server(database: Database, front: Front | None = None) -> uvicorn.Server:
    api = App(database)
    config = uvicorn.Config(
        front(api, database) if front else api,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_IDLE,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(database: Database, listener: socket.socket, front: Front | None = None) -> None:
    """Until SIGTERM or SIGINT."""
    _return_freed_memory()
    server(database, front).run([listener])


def _return_freed_memory() -> None:
    """glibc would keep, for each thread, the largest block that it ever freed, such as a password hash's 19 MB."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        mallopt(_M_ARENA_MAX, 1)
