"""Making folders and files that only their owner can read, whatever the umask."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from downwind.settings.home import Settings

_OTHERS = 0o077


def make_folder(path: Path, mode: int = 0o700) -> None:
    """Unlike `Path.mkdir`, it gives missing parents the mode too. A folder that exists is left as it is."""
    with suppress(FileExistsError):
        try:
            os.mkdir(path, mode)
        except FileNotFoundError:
            make_folder(path.parent, mode)
            os.mkdir(path, mode)
        if mode & _OTHERS:  # It was asked for, so the umask must not take it away.
            os.chmod(path, mode)


def open_log(settings: Settings, path: Path) -> int:
    """A descriptor that appends to a file under the logs folder."""
    make_folder(path.parent, settings.log_folder_mode)
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, settings.log_file_mode)
    if settings.log_file_mode & _OTHERS:
        with suppress(PermissionError):  # Another user of the group made it.
            os.fchmod(descriptor, settings.log_file_mode)
    return descriptor
