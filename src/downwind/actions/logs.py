"""Finding the log of a try, which may be in the archive alone, and reading it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from downwind.actions import questions
from downwind.core.errands import RestoreLog
from downwind.core.errors import Invalid, Unusable
from downwind.core.journal import Key
from downwind.core.names import log_path
from downwind.core.states import LAUNCHED
from downwind.store import instances, runs
from downwind.store.database import Database

LINE_HEAD = re.compile(r"\[(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|\+00:00))\] \{(.*?)(?::(\d{1,9}))?\} ([A-Z]+) - ")
"""Its time, file, line number and level."""

_BLOCK = 256 * 1024


def find(database: Database, dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int) -> Path:
    """A file on this machine or, if there is no such log, where it would be. Only a worker can reach the archive."""
    settings, name = database.settings, log_path(dag_id, run_id, task_id, map_index, try_number)
    local, restored = settings.logs_folder / name, settings.restored_logs / name
    if not settings.remote_logging or local.is_file():
        return local
    with database.read() as tx:
        run = runs.named(tx, dag_id, run_id)
        latest = run and instances.get(tx, Key(run.id, task_id, map_index))
    if not latest or not 0 < try_number <= latest.try_number - (latest.state in LAUNCHED):
        return local
    what = f"The fetch of the log from {settings.remote_logs}"
    try:
        return restored if restored.is_file() or questions.ask(database, RestoreLog(str(name)), bool, what) else local
    except Invalid as fault:  # The storage's, and not the caller's.
        raise Unusable(str(fault)) from None


def size_of(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def read_blocks(path: Path, start: int, end: int) -> Iterator[bytes]:
    """Each ends where a line does, unless that line is very long."""
    if start < end:
        with path.open("rb") as file:
            file.seek(start)
            while block := file.read(min(_BLOCK, end - file.tell())):
                yield block if block.endswith(b"\n") else block + file.readline(min(4 * _BLOCK, end - file.tell()))
