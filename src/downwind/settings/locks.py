"""File locks, by which processes on one home know of each other. The kernel frees one when its holder dies."""

from __future__ import annotations

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import IO, Any


def try_lock(file: IO[Any] | int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as file:
        return not try_lock(file, fcntl.LOCK_SH)
    return False
