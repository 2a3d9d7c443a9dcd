"""Starting the API, the scheduler and the worker, whether under `standalone` or each under a command of its own."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import gc
import logging
import os
import socket
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from downwind.cli.family import die_with_parent
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.settings.locks import try_lock

if TYPE_CHECKING:
    from downwind.store.database import Database


log = logging.getLogger(__name__)

_PORT_PATIENCE = 2


def listen(settings: Settings) -> socket.socket:
    try:
        listener = _bind((settings.host, settings.port))
    except (OSError, OverflowError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise Unusable(
            f"Downwind cannot listen on {settings.host}:{settings.port}: {why}. "
            "Choose another port with AIRFLOW__API__PORT, or another address with AIRFLOW__API__HOST."
        ) from None
    # Connections inherit this as they arrive, which may be before the API is up. Without it each reply takes 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bind(address: tuple[str, int]) -> socket.socket:
    """The API of a command that was just killed may hold the port for a moment longer."""
    family, deadline = socket.AF_INET6 if ":" in address[0] else socket.AF_INET, time.monotonic() + _PORT_PATIENCE
    while True:
        try:
            return socket.create_server(address, family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def open_database(settings: Settings, *, to_schedule: bool = False) -> Database:
    """What the scheduler and the API both need is loaded here, so that they share its memory."""
    gc.disable()
    import downwind.scheduler.service  # noqa: F401
    from downwind.executors import fleet
    from downwind.store.database import Database

    if to_schedule:
        fleet.check(settings)
    database = Database(settings)
    if settings.fernet_key:
        _ = database.cipher  # A malformed key should stop us now, and not the first task that needs a secret.
    database.close()
    gc.freeze()
    gc.enable()
    return database


@contextlib.contextmanager
def turn_to_work(settings: Settings) -> Iterator[None]:
    """A home has one worker. Any other stands by for it."""
    with os.fdopen(os.open(settings.worker_lock, os.O_RDONLY | os.O_CREAT, 0o600)) as lock:
        if not try_lock(lock):
            log.info("This home has a worker. Standing by for it.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def become_worker(settings: Settings) -> None:
    os.execve(sys.executable, [sys.executable, "-P", "-m", "downwind.worker"], settings.worker_environment())


def serve_api(listener: socket.socket, database: Database) -> None:
    die_with_parent()  # A graceful exit would keep the port from the next start.
    if not database.settings.oidc_issuer:
        _load_jwt_without_cryptography()
    from downwind.actions.users import ensure_admin
    from downwind.api.server import serve
    from downwind.ui.gate import Gate

    settings, password = database.settings, ensure_admin(database)
    print(
        f"Downwind is at {settings.base_url}",
        f"  Log in as  admin  with {_password_hint(settings, password)}",
        f"  DAGs       {settings.dag_sources}{'  (no such folder yet)' * settings.lacks_dags_folder}",
        f"  Database   {database.backend.name}",
        sep="\n",
        flush=True,
    )
    serve(database, listener, Gate)


def _load_jwt_without_cryptography() -> None:
    """PyJWT loads it wherever it is installed, which costs 9 MB. Only an identity provider's keys need it."""
    if "cryptography" not in sys.modules:
        sys.modules["cryptography"] = None  # type: ignore[assignment]
        try:
            import jwt  # noqa: F401
        finally:
            del sys.modules["cryptography"]


def _password_hint(settings: Settings, generated: str | None) -> str:
    """Output that is no terminal ends up in a log, where a password must not."""
    if generated is None:
        return "DOWNWIND_ADMIN_PASSWORD" if settings.admin_password else "the password that you gave it"
    if sys.stdout.isatty():
        return f"the password  {generated}"
    return f"the password in {settings.state_folder / 'admin.password'}"
