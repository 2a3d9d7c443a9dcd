"""Telling whether a file has changed without reading it."""

from __future__ import annotations

import os
import stat
from typing import Literal

Use = Literal["code", "data", "presence"]
"""A file was executed; a file or folder was read; or it was asked whether one exists."""

Stamp = tuple[int, ...]
"""Empty for something that does not exist."""


def stamp(path: str, use: Use = "code") -> Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ()
    if use == "presence":
        return (stat.S_IFMT(found.st_mode),)
    # The change time tells even of an edit that keeps the size and restores the modification time.
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
