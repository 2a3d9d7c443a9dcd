"""A Celery worker keeps a file locked, with its process's id in it, and touches it while all is well."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from downwind.core.errors import Conflict, NotFound, Unusable
from downwind.settings import Settings
from downwind.settings.locks import is_locked, try_lock
from downwind.settings.private import make_folder

_SILENT_FOR = 10


def _path(name: str | None) -> Path:
    words = filter(None, (os.uname().nodename, name))  # Machines may share a home.
    return Settings().state_folder / "celery" / quote("+".join(words), safe="+@")


@contextlib.contextmanager
def own(name: str | None) -> Iterator[int]:
    path = _path(name)
    try:
        make_folder(path.parent)
        pulse = os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "a")
    except OSError as error:
        raise Unusable(f"{error.filename} cannot be written: {error.strerror}. Set DOWNWIND_HOME.") from None
    with pulse:
        if not try_lock(pulse):
            raise Conflict("A Celery worker of this name runs here already. Name this one with -H.")
        pulse.truncate(0)
        print(os.getpid(), file=pulse, flush=True)
        os.utime(path, (0, 0))
        try:
            yield pulse.fileno()
        finally:
            path.unlink(missing_ok=True)


def _running_pid(path: Path) -> int | None:
    with contextlib.suppress(FileNotFoundError, ValueError):
        if is_locked(path):
            return int(path.read_text())
    return None


def find(name: str | None) -> int:
    if pid := _running_pid(_path(name)):
        return pid
    which = f"named {name!r}" if name else "without a name"
    raise NotFound(f"No Celery worker {which} runs in {Settings().home} on this machine.")


def is_silent(name: str | None) -> bool:
    return time.time() - _path(name).stat().st_mtime > _SILENT_FOR


def pid_in(file: Path) -> int:
    """A file that a killed worker left may by now name some other process."""
    try:
        pid = int(file.read_text())
    except (OSError, ValueError):
        raise NotFound(f"{file} does not hold the id of a process.") from None
    default = _path(None)
    if pid not in map(_running_pid, [default, *default.parent.glob(f"{default.name}+*")]):
        raise NotFound(f"Process {pid}, which {file} names, is no Celery worker of this home.")
    return pid
