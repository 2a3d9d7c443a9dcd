"""Moving task logs to object storage and back. Doing either twice does no harm."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from downwind.sdk.config import settings
from downwind.sdk.filesystems import get_fs
from downwind.settings.private import make_folder

_AT_ONCE = 8
_BLOCK = 1 << 20
_RESTORED_FOR = 3600


class LogArchive:
    def __init__(self) -> None:
        self._settings = settings()
        address = urlsplit(self._settings.remote_logs)
        self._base = (address.netloc + address.path).rstrip("/")
        self._has_folders = address.scheme == "file"
        self._fs = get_fs(address.scheme, self._settings.remote_log_conn_id)
        self._forget_restored()

    def store(self, logs: Sequence[str]) -> list[str]:
        """Returns why any could not be read. A fault of the storage is raised, so that all are tried again."""
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(filter(None, pool.map(self._store, logs)))

    def restore(self, log: str) -> bool:
        """Returns whether the archive has it."""
        if not self._fs.exists(f"{self._base}/{log}"):
            return False
        target = self._settings.restored_logs / log
        make_folder(target.parent, self._settings.log_folder_mode)
        with tempfile.TemporaryDirectory(dir=self._settings.restored_logs) as scratch:
            draft = self._download(log, scratch)
            draft.chmod(self._settings.log_file_mode)
            draft.touch()
            draft.replace(target)
        return True

    def _store(self, log: str) -> str | None:
        local, remote = self._settings.logs_folder / log, f"{self._base}/{log}"
        try:
            with local.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
        except FileNotFoundError:  # It is stored and deleted already, or the try wrote nothing.
            return None
        except OSError as error:
            return f"{local} is left out of the archive: {error.strerror}."
        if self._fs.exists(remote):
            self._extend(log, local)
        else:
            if self._has_folders:
                self._fs.makedirs(str(PurePosixPath(remote).parent), exist_ok=True)
            self._fs.put_file(str(local), remote)
        (self._settings.restored_logs / log).unlink(missing_ok=True)
        if self._settings.delete_local_logs and local.stat().st_size == size:
            _delete(local, self._settings.logs_folder)
        return None

    def _extend(self, log: str, local: Path) -> None:
        """Nothing in the archive is lost. It may be a part of this log, or that of a deleted run of the same name."""
        with tempfile.TemporaryDirectory() as scratch:
            stored = self._download(log, scratch)
            if _holds(stored, local, at=stored.stat().st_size - local.stat().st_size):
                return
            if _holds(local, stored, at=0):
                stored = local
            else:
                with stored.open("ab") as whole, local.open("rb") as rest:
                    shutil.copyfileobj(rest, whole)
            self._fs.put_file(str(stored), f"{self._base}/{log}")

    def _download(self, log: str, folder: str) -> Path:
        file = Path(folder, "log")
        self._fs.get_file(f"{self._base}/{log}", str(file))
        return file

    def _forget_restored(self) -> None:
        for copy in list(self._settings.restored_logs.rglob("*.log")):
            with suppress(OSError):
                if time.time() - copy.stat().st_mtime > _RESTORED_FOR:
                    _delete(copy, self._settings.restored_logs)


def _holds(whole: Path, part: Path, at: int) -> bool:
    if at < 0:
        return False
    with whole.open("rb") as outer, part.open("rb") as inner:
        outer.seek(at)
        return all(outer.read(len(block)) == block for block in iter(lambda: inner.read(_BLOCK), b""))


def _delete(file: Path, root: Path) -> None:
    """With the folders that this leaves empty, short of the DAG's, in which a new log may be begun at any moment."""
    file.unlink()
    with suppress(OSError):
        for folder in file.relative_to(root).parents[:-2]:
            (root / folder).rmdir()
