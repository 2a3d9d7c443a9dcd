"""What Downwind's own processes print."""

from __future__ import annotations

import io
import sys
from typing import Any


class _Forgiving(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def never_fail() -> None:
    """Drop what cannot be written. A full disk or a closed terminal must not stop the work that prints."""
    for name, fd in (("stdout", 1), ("stderr", 2)):
        file = io.BufferedWriter(_Forgiving(fd, "w", closefd=False))
        setattr(sys, name, io.TextIOWrapper(file, errors="backslashreplace", line_buffering=True))
