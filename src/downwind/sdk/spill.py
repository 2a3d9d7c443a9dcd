"""Keeping large XComs out of the database: in a file under the home, or in object storage."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from downwind.core.limits import check_inline_xcom, check_xcom_size
from downwind.core.records import Stored
from downwind.sdk.config import conf, settings
from downwind.sdk.serde import DATA, envelope, to_text
from downwind.settings.disks import sync
from downwind.settings.private import make_folder

LARGEST_INLINE = 64 * 1024
_OUR_NAME = re.compile(r"[0-9a-f]{32}\.json")
_POINTER = "downwind.StoredObject"
_POINTER_START = to_text(envelope(_POINTER, 1, None)).partition(",")[0]


def store(text: str, *, to_objects: bool = True) -> Stored:
    """Once this returns, the value is as durable as the row that will name it."""
    check_xcom_size(len(text), settings().max_xcom_size)
    root = to_objects and conf.get("common.io", "xcom_objectstorage_path")
    threshold = conf.getint("common.io", "xcom_objectstorage_threshold") if root else -1
    if len(text) <= (LARGEST_INLINE if threshold < 0 else min(threshold, LARGEST_INLINE)):
        return Stored(text)
    name = f"{os.urandom(16).hex()}.json"
    if root:
        return _to_object(root, name, text)
    if settings().spills_xcoms:
        return _to_file(name, text)
    check_inline_xcom(text)
    return Stored(text)


def load(stored: Stored) -> str:
    if stored.file is not None:
        return _from_file(stored.file)
    if stored.text.startswith(_POINTER_START):
        return _from_object(**json.loads(stored.text)[DATA])
    return stored.text


def _to_file(name: str, text: str) -> Stored:
    folder = settings().xcom_folder
    make_folder(folder)
    descriptor = os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        (folder / name).unlink()  # It may be what filled the disk.
        raise
    sync(folder)
    return Stored(file=name)


def _from_file(name: str) -> str:
    try:
        return (settings().xcom_folder / name).read_text("utf-8")
    except FileNotFoundError as error:
        error.add_note(
            "A large XCom was kept in this file. Clear the task that pushed it. If schedulers run on several machines, "
            "set DOWNWIND_SPILL_XCOMS=False."
        )
        raise


def _object(url: str) -> Any:
    from downwind.sdk.object_storage import ObjectStoragePath

    return ObjectStoragePath(url)


def _to_object(root: str, name: str, text: str) -> Stored:
    compression = conf.get("common.io", "xcom_objectstorage_compression") or None
    path = _object(root) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb", compression=compression) as file:
        file.write(text.encode())
    return Stored(to_text(envelope(_POINTER, 1, {"url": str(path), "compression": compression})))


def _from_object(url: str, compression: str | None) -> str:
    path = _object(url)
    if not _OUR_NAME.fullmatch(path.name):  # Another machine may have written the pointer.
        raise ValueError(f"This XCom points to {url}, which Downwind did not write.")
    with path.open("rb", compression=compression) as file:
        return str(file.read(), "utf-8")
