"""What a worker leaves for its successor: the launches that it began, and the results that nobody has taken yet."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from downwind.core import wire
from downwind.core.messages import Ended
from downwind.core.outcomes import LOST
from downwind.worker.logs import LogFile

_SLACK = 1 << 20
"""Bytes by which the file may grow before what is settled is dropped from it."""


class _Line(Struct, tag=True, array_like=True):
    pass


class _Head(_Line):
    worker_id: str
    place: str | None


class _Begun(_Line):
    launch_id: str
    log: str


class _Over(_Line):
    launch_id: str
    ended: Ended


class _Settled(_Line):
    launch_id: str


class Ledger:
    """A successor that finds it whole goes by the same id, and so the scheduler knows that the rest never began.

    It is never synced, as it need only outlast a process. After a reboot the results in it still count, but what it
    lacks proves nothing.
    """

    def __init__(self, path: Path, new_id: str) -> None:
        """Whatever the previous worker started must be dead by now."""
        self._path = path
        self._fd: int | None = None
        self._room = 0
        inherited_id, unsettled = _read(path)
        self.worker_id = inherited_id or new_id
        self.inherited = {launch_id: _end_of(line) for launch_id, line in unsettled.items()}
        """How the previous worker's launches ended, until the scheduler knows."""
        self._lines = {launch_id: wire.line(_Over(launch_id, end)) for launch_id, end in self.inherited.items()}
        if not self._write(b""):
            self.worker_id = new_id

    def begin(self, launch_id: str, log: Path) -> bool:
        """False if the launch must not begin, because a successor would believe that it had not."""
        line = self._lines[launch_id] = wire.line(_Begun(launch_id, str(log)))
        return self._write(line) or not os.path.lexists(self._path)

    def end(self, launch_id: str, ended: Ended) -> None:
        line = self._lines[launch_id] = wire.line(_Over(launch_id, ended))
        self._write(line)

    def settle(self, launch_id: str) -> None:
        self.inherited.pop(launch_id, None)
        self._lines.pop(launch_id, None)
        self._write(wire.line(_Settled(launch_id)))

    def _write(self, line: bytes) -> bool:
        """A ledger that would lack a line, as on a full disk, is removed until it can be written whole."""
        try:
            self._room -= len(line)
            if self._fd is None or self._room < 0:
                self._start_afresh()
            else:
                _write_all(self._fd, line)
        except OSError:
            self._room = -1
            with suppress(OSError):
                self._path.unlink()
            return False
        return True

    def _start_afresh(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None
        draft = self._path.with_suffix(".draft")
        self._fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        text = b"".join([wire.line(_Head(self.worker_id, _place(self._fd))), *self._lines.values()])
        _write_all(self._fd, text)
        draft.replace(self._path)
        self._room = _SLACK + len(text)


def _write_all(fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(fd, data) :]


def _read(path: Path) -> tuple[str | None, dict[str, _Begun | _Over]]:
    """The id of the worker that wrote it, unless something may be missing, and the last word on each open launch."""
    worker_id, unsettled = None, dict[str, _Begun | _Over]()
    try:
        with path.open("rb") as file:
            # A line that was cut short was never acted on.
            for text in file.read().split(b"\n")[:-1]:
                match line := wire.decode(text, _Head | _Begun | _Over | _Settled):
                    case _Head() if line.place and line.place == _place(file.fileno()):
                        worker_id = line.worker_id
                    case _Begun() | _Over():
                        unsettled[line.launch_id] = line
                    case _Settled():
                        unsettled.pop(line.launch_id, None)
    except (OSError, UnicodeError, msgspec.DecodeError):
        return None, unsettled
    return worker_id, unsettled


def _place(fd: int) -> str | None:
    """It differs after a reboot, and for a copy of the file."""
    try:
        boot, file = Path("/proc/sys/kernel/random/boot_id").read_text().strip(), os.fstat(fd)
    except OSError:
        return None
    return f"{boot}:{file.st_dev}:{file.st_ino}"


def _end_of(line: _Begun | _Over) -> Ended:
    if isinstance(line, _Over):
        return line.ended
    log = LogFile(Path(line.log))
    log.note("ERROR", LOST.error.message)
    log.close()
    return Ended(LOST, datetime.now(UTC))
