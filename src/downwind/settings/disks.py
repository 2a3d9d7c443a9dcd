"""When a long log must pause, lest it fill a disk that the database may share."""

from __future__ import annotations

import os

LONG_LOG = 1 << 20
PAUSE_NOTICE = "The disk is nearly full, so output is dropped until it has room again."

_RESERVE = 256 << 20


def is_nearly_full(descriptor: int) -> bool:
    try:
        disk = os.fstatvfs(descriptor)
    except OSError:
        return False
    return disk.f_bavail * disk.f_frsize < min(_RESERVE, disk.f_blocks * disk.f_frsize // 8)
