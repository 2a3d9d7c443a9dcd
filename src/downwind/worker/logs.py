"""From an agent's output to a log file, with secrets masked on the way."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from downwind.core.limits import LONGEST_LOG_LINE
from downwind.core.names import log_of, run_log_folder
from downwind.core.records import Instance, RunRecord
from downwind.sdk.config import settings
from downwind.sdk.masking import Masker
from downwind.settings.disks import LONG_LOG, PAUSE_NOTICE, is_nearly_full
from downwind.settings.private import open_log

_OVERLAP = 1 << 14


class MaskedLines:
    """Holds back an unfinished line, because a secret may arrive in two pieces."""

    def __init__(self, masker: Masker, write: Callable[[str], object]) -> None:
        self._masker = masker
        self._write = write
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._held = ""

    def feed(self, chunk: bytes) -> None:
        text = self._held + self._decoder.decode(chunk)
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        self._held = text[end:]
        if end:
            self._write(self._masker.text(text[:end]))
        if len(self._held) > LONGEST_LOG_LINE:
            masked = self._masker.text(self._held)
            self._held = masked[-_OVERLAP:]
            self._write(masked[:-_OVERLAP])

    def flush(self) -> None:
        if self._held:
            self.feed(b"\n")


class Log:
    def write(self, text: str) -> None:
        self.append(text.encode(errors="backslashreplace"))

    def note(self, level: str, message: str) -> None:
        """A line from the supervisor itself."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        Log.write(self, f"[{now}] {{worker}} {level} - {message}\n")

    def append(self, data: bytes) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass


class LogFile(Log):
    """Opened when first needed. A log that cannot be written is reported once, and stops no task."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._fd: int | None = None
        self._has_failed = False
        self._unchecked = 0
        self._is_cut = False

    @classmethod
    def of_try(cls, folder: Path, run: RunRecord, instance: Instance) -> LogFile:
        return cls(folder / log_of(run, instance))

    @classmethod
    def of_run(cls, folder: Path, run: RunRecord) -> LogFile:
        return cls(folder / run_log_folder(run.dag_id, run.run_id) / "callbacks.log")

    def write(self, text: str) -> None:
        """A long log pauses before it fills the disk, which the database may share."""
        self._unchecked += len(text)
        if self._unchecked > LONG_LOG and self._fd is not None:
            was_cut, self._is_cut, self._unchecked = self._is_cut, is_nearly_full(self._fd), 0
            if self._is_cut and not was_cut:
                self.note("WARNING", PAUSE_NOTICE)
        if not self._is_cut:
            super().write(text)

    def append(self, data: bytes) -> None:
        try:
            if self._fd is None:
                self._fd = open_log(settings(), self._path)
            os.write(self._fd, data)
        except OSError as error:
            if not self._has_failed:
                with suppress(OSError):
                    print(f"The log {self._path} cannot be written: {error.strerror}.", file=sys.stderr, flush=True)
            self._has_failed = True

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None
