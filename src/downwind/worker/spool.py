"""The part of a log that no server has yet. During an outage or a flood it goes to disk."""

from __future__ import annotations

import os
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from downwind.settings.disks import PAUSE_NOTICE, is_nearly_full

PIECE = 1 << 20
_IN_MEMORY = 4 * PIECE


class Spool:
    """It never raises: a log that cannot be kept must not keep a task from being stopped, or its result from going."""

    def __init__(self) -> None:
        self.piece = b""
        """What is on its way. It stays the same until it is confirmed, so that a server can tell a repeat."""
        self._head = bytearray()
        self._file: IO[bytes] | None = None
        """What follows the head."""
        self._taken = self._size = 0
        self._is_cut = False

    def __len__(self) -> int:
        return len(self.piece) + len(self._head) + self._size - self._taken

    def add(self, text: bytes) -> None:
        if not self._size and len(self._head) < _IN_MEMORY:
            self._head += text
        elif not self._is_cut:
            self._is_cut = not self._spill(text)

    def next_piece(self) -> bytes:
        if not self.piece:
            self.piece = bytes(self._head[:PIECE])
            del self._head[:PIECE]
            if not self._head:
                self._refill()
        return self.piece

    def _spill(self, text: bytes) -> bool:
        with suppress(OSError):
            self._file = self._file or TemporaryFile(buffering=0)  # noqa: SIM115
            descriptor = self._file.fileno()
            if not is_nearly_full(descriptor) and os.pwrite(descriptor, text, self._size) == len(text):
                self._size += len(text)
                return True
        return False

    def _refill(self) -> None:
        if self._file:
            with suppress(OSError):
                self._head += os.pread(self._file.fileno(), min(PIECE, self._size - self._taken), self._taken)
            self._taken += len(self._head)
            if self._head and self._taken < self._size:
                return
            self._file.close()
            self._file, self._taken, self._size = None, 0, 0
        if self._is_cut:
            self._head += f"\n{PAUSE_NOTICE}\n".encode()
            self._is_cut = False
