"""Secrets that are made on the first start, and kept in files that only their owner can read."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path


def kept_secret(path: Path, make: Callable[[], str]) -> str:
    if not path.exists():
        with contextlib.suppress(FileExistsError):  # Another process was first, and its secret stands.
            _publish(path, make(), os.link)
    return path.read_text().strip()


def replace_secret(path: Path, text: str) -> None:
    _publish(path, text, os.replace)


def _publish(path: Path, text: str, put_in_place: Callable[[str, Path], None]) -> None:
    """Whenever the process or the power fails, the file is as it was or is whole."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "w") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(descriptor)
        put_in_place(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
