"""Serving the API on a socket."""

from __future__ import annotations

import socket

import uvicorn

from downwind.api.app import App
from downwind.store.database import Database


def server(database: Database) -> uvicorn.Server:
    config = uvicorn.Config(
        App(database),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(database: Database, listener: socket.socket) -> None:
    """Until SIGTERM or SIGINT."""
    server(database).run([listener])
