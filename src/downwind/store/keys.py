"""Secrets that are made on the first start, and kept in files that only their owner can read."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from downwind.settings import Settings
from downwind.store.files import drafting


def fernet_file(settings: Settings) -> Path:
    """Holds the key to Variables and Connections, unless the user sets one."""
    return settings.state_folder / "fernet.key"


def kept_secret(path: Path, make: Callable[[], str]) -> str:
    if not path.exists():
        with contextlib.suppress(FileExistsError):  # Another process was first, and its secret stands.
            _publish(path, make(), os.link)
    return path.read_text().strip()


def replace_secret(path: Path, text: str) -> None:
    _publish(path, text, os.replace)


def _publish(path: Path, text: str, put_in_place: Callable[[Path, Path], None]) -> None:
    with drafting(path, put_in_place) as draft:
        draft.write_text(text + "\n")
