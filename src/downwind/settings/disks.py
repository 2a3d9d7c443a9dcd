"""What is asked of a disk: whether it has room, of what kind it is, and to keep what was written."""

from __future__ import annotations

import os
import re
from pathlib import Path

LONG_LOG = 1 << 20
"""Bytes after which a log pauses rather than fill a disk that the database may share."""
PAUSE_NOTICE = "The disk is nearly full, so output is dropped until it has room again."

_RESERVE = 256 << 20
_MOUNTS = Path("/proc/mounts")


def is_nearly_full(descriptor: int) -> bool:
    try:
        disk = os.fstatvfs(descriptor)
    except OSError:
        return False
    return disk.f_bavail * disk.f_frsize < min(_RESERVE, disk.f_blocks * disk.f_frsize // 8)


def file_system_of(folder: Path) -> str | None:
    """None off Linux."""
    try:
        mounts = [line.split(b" ")[1:3] for line in _MOUNTS.read_bytes().split(b"\n") if line]
    except FileNotFoundError:
        return None
    kinds = {_unescaped(point): kind.decode() for point, kind in mounts}  # A later mount hides an earlier one.
    return next((kinds[place] for place in (folder, *folder.parents) if place in kinds), None)


def _unescaped(point: bytes) -> Path:
    """The kernel writes a space, a tab, a newline and a backslash in octal."""
    return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), point)))


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
