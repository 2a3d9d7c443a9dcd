"""The functions of `airflow.utils` that deal with the machine: its name, files, processes and the alarm."""

from __future__ import annotations

import os
import signal
import socket
import threading
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from downwind.sdk.config import conf, settings
from downwind.sdk.exceptions import AirflowTaskTimeout
from downwind.sdk.log import task_log


def get_hostname() -> str:
    return str(conf.getimport("core", "hostname_callable")())


def get_host_ip_address() -> str:
    return socket.gethostbyname(socket.getfqdn())


def mkdirs(path: str, mode: int) -> None:
    os.makedirs(path, mode, exist_ok=True)


def list_py_file_paths(directory: str | Path, safe_mode: bool = True) -> list[str]:
    """The files under it that may hold DAGs."""
    from downwind.sdk.discovery import Scanner, ignore_syntax

    listing = Scanner(Path(directory), safe_mode).scan(ignore_syntax(settings()))
    return [os.path.join(directory, file) for file in sorted(listing.files)]


def correct_maybe_zipped(fileloc: str | Path | None) -> str | Path | None:
    """The zip that holds this file, or else the file."""
    archives = (parent for parent in Path(fileloc or "").parents if parent.suffix == ".zip")
    return next((str(archive) for archive in archives if zipfile.is_zipfile(archive)), fileloc)


@contextmanager
def patch_environ(new_env_variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in new_env_variables if name in os.environ}
    os.environ.update(new_env_variables)
    try:
        yield
    finally:
        for name in new_env_variables.keys() - before.keys():
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def timeout(seconds: float = 1, error_message: str = "Timeout") -> Iterator[None]:
    """There is one alarm, so an outer limit such as `execution_timeout` is carried through and set again after."""
    if threading.current_thread() is not threading.main_thread():
        task_log.warning("timeout(%s) has no effect outside the main thread.", seconds)
        yield
        return
    outer_seconds, _ = signal.getitimer(signal.ITIMER_REAL)
    if not seconds or 0 < outer_seconds <= seconds:
        yield
        return

    def expire(*_: object) -> None:
        raise AirflowTaskTimeout(f"{error_message}, PID: {os.getpid()}")

    outer_deadline = time.monotonic() + outer_seconds
    outer_handler = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler)
        if outer_seconds:
            signal.setitimer(signal.ITIMER_REAL, max(outer_deadline - time.monotonic(), 0.001))
