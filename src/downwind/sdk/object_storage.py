"""A `pathlib`-like path into any object store, opened with a Connection's credentials."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from pathlib import PurePosixPath
from stat import S_IFDIR, S_IFLNK, S_IFREG
from typing import Any, ClassVar, Self

from upath import UPath
from upath.extensions import ProxyUPath, classmethod_or_method

from downwind.sdk.filesystems import attach
from downwind.sdk.lazy import Lazy

_WITH_CONN_ID = re.compile(r"([\w+.-]+)://([^/@]*)@(.*)", re.DOTALL)


class StatResult(dict[str, Any]):
    """What the filesystem says of a file, also under the names that `os.stat` uses."""

    @property
    def st_size(self) -> int:
        return int(self.get("size") or 0)

    @property
    def st_mode(self) -> int:
        return {"directory": S_IFDIR, "link": S_IFLNK}.get(self.get("type", ""), S_IFREG) | int(self.get("mode", 0))

    @property
    def st_mtime(self) -> float:
        moment = self.get("mtime") or self.get("LastModified") or self.get("last_modified") or 0
        return float(moment.timestamp() if hasattr(moment, "timestamp") else moment)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("st_"):
            raise AttributeError(name)
        return self.get(name.removeprefix("st_"), 0)


class ObjectStoragePath(ProxyUPath):
    """`ObjectStoragePath("s3://aws_default@bucket/key")`, or the same with `conn_id="aws_default"`."""

    __version__: ClassVar[int] = 1
    __slots__ = ("_conn_id",)
    sep = root_marker = "/"

    def __init__(
        self, *args: Any, protocol: str | None = None, conn_id: str | None = None, **storage_options: Any
    ) -> None:
        first, *rest = args or ("",)
        if isinstance(first, ObjectStoragePath):
            conn_id, first = conn_id or first.conn_id, first.__wrapped__
        elif isinstance(first, str) and (named := _WITH_CONN_ID.fullmatch(first)):
            conn_id, first = conn_id or named[2] or None, f"{named[1]}://{named[3]}"
        self._wrap(UPath(first, *rest, protocol=protocol, **storage_options), conn_id)

    def _wrap(self, upath: Any, conn_id: str | None) -> None:
        self.__wrapped__ = upath
        self._conn_id = conn_id
        if upath.protocol:
            upath._fs_cached = Lazy(lambda: self.fs)  # The only way to hand a UPath its filesystem.

    @classmethod_or_method
    def _from_upath(origin: Any, upath: Any, /) -> Any:  # type: ignore[override]
        """Every path derived from this one keeps its Connection."""
        if isinstance(upath, ObjectStoragePath):
            return upath
        is_path = isinstance(origin, ObjectStoragePath)
        path: ObjectStoragePath = object.__new__(type(origin) if is_path else origin)
        path._wrap(upath, origin.conn_id if is_path else None)
        return path

    # What it names.

    @property
    def conn_id(self) -> str | None:
        return self._conn_id

    @property
    def fs(self) -> Any:
        return attach(self.protocol or "file", self.conn_id, storage_options=dict(self.storage_options)).fs

    @property
    def bucket(self) -> str:
        return self.path.partition("/")[0] if self.protocol else ""

    container = bucket

    @property
    def key(self) -> str:
        return self.path.removeprefix(self.bucket).lstrip("/")

    @property
    def namespace(self) -> str:
        return f"{self.protocol}://{self.bucket}" if self.bucket else self.protocol

    def __str__(self) -> str:
        return f"{self.protocol}://{self.conn_id}@{self.path}" if self.protocol and self.conn_id else super().__str__()

    def __eq__(self, other: object) -> bool:
        return self.samestore(other) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(str(self))

    def samestore(self, other: object) -> bool:
        return isinstance(other, ObjectStoragePath) and (self.protocol, self.conn_id) == (other.protocol, other.conn_id)

    def samefile(self, other_path: Any) -> bool:
        return self.samestore(other_path) and self.resolve().path == other_path.resolve().path

    # What is there.

    def open(self, mode: str = "r", **options: Any) -> Any:  # type: ignore[override]
        options.setdefault("block_size", options.pop("buffering", None))
        return self.fs.open(self.path, mode, **options)

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        return StatResult(self.fs.info(self.path), protocol=self.protocol, conn_id=self.conn_id)

    def size(self) -> int:
        return int(self.fs.size(self.path))

    def checksum(self) -> int:
        return int(self.fs.checksum(self.path))

    def ukey(self) -> str:
        return str(self.fs.ukey(self.path))

    def read_block(self, offset: int, length: int | None, delimiter: bytes | None = None) -> bytes:
        return bytes(self.fs.read_block(self.path, offset, length, delimiter))

    def sign(self, expiration: int = 100, **options: Any) -> str:
        return str(self.fs.sign(self.path, expiration=expiration, **options))

    # Copying and moving, within a store or between two.

    def copy(self, dst: Any, recursive: bool = False, **options: Any) -> None:  # type: ignore[override]
        target = ObjectStoragePath(dst)
        if self.samestore(target):
            self.fs.copy(self.path, target.path, recursive=recursive, **options)
        elif self.protocol in ("", "file"):
            target.fs.put(self.path, target.path, recursive=recursive, **options)
        elif target.protocol in ("", "file"):
            self.fs.get(self.path, target.path, recursive=recursive, **options)
        elif self.is_dir():
            for name in self.fs.find(self.path):
                self._stream(name, target / name.removeprefix(self.path).lstrip("/"))
        else:
            self._stream(self.path, target / self.name if str(dst).endswith("/") or target.is_dir() else target)

    def _stream(self, name: str, target: ObjectStoragePath) -> None:
        with self.fs.open(name, "rb") as source, target.open("wb") as sink:
            shutil.copyfileobj(source, sink)

    def move(self, path: Any, recursive: bool = False, **options: Any) -> None:  # type: ignore[override]
        target = ObjectStoragePath(path)
        # In a bucket a folder is no object, and fsspec's own move fails for want of one.
        if self.samestore(target) and (self.protocol in ("", "file") or not self.is_dir()):
            self.fs.move(self.path, target.path, recursive=recursive, **options)
            return
        if self.is_dir() and not recursive:
            raise IsADirectoryError(f"{self} is a folder. Move it with recursive=True.")
        if self._would_land_in_itself(target):
            raise OSError(f"{self} cannot be moved to {target}, as it would land in itself.")
        self.copy(path, recursive, **options)
        self.fs.rm(self.path, recursive=recursive)

    def _would_land_in_itself(self, target: ObjectStoragePath) -> bool:
        here, there = PurePosixPath(self.path), PurePosixPath(target.path)
        overlaps = self.protocol == target.protocol and (there.is_relative_to(here) or there == here.parent)
        return overlaps and (self.samestore(target) or self._sees_writes_of(target))

    def _sees_writes_of(self, other: ObjectStoragePath) -> bool:
        """Two Connections may lead to one store, and only trying tells."""
        probe = f"{self.path.rstrip('/')}.{os.urandom(8).hex()}"
        other.fs.pipe_file(probe, b"")
        try:
            self.fs.invalidate_cache()
            return bool(self.fs.exists(probe))
        finally:
            other.fs.rm_file(probe)

    def _inside(self, folder: Any) -> ObjectStoragePath:
        if not ObjectStoragePath(folder).is_dir():
            raise NotADirectoryError(f"{folder} is not a folder.")
        return ObjectStoragePath(folder) / self.name

    def copy_into(self, target_dir: Any, recursive: bool = False, **options: Any) -> None:  # type: ignore[override]
        self.copy(self._inside(target_dir), recursive, **options)

    def move_into(self, target_dir: Any, recursive: bool = False, **options: Any) -> None:  # type: ignore[override]
        self.move(self._inside(target_dir), recursive, **options)

    def replace(self, target: Any) -> Self:
        return self.rename(target)

    # Through XCom and templates.

    def serialize(self) -> dict[str, Any]:
        return {"path": str(self), "conn_id": self.conn_id, "kwargs": dict(self.storage_options)}

    @classmethod
    def deserialize(cls, data: dict[str, Any], version: int) -> Self:
        return cls(data["path"], conn_id=data.get("conn_id"), **data["kwargs"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self.deserialize, (self.serialize(), self.__version__)

    def with_rendered_path(self, render: Callable[[str], Any]) -> Self:
        conn_id = self.conn_id and str(render(self.conn_id))
        return type(self)(str(render(str(self.__wrapped__))), conn_id=conn_id, **self.storage_options)
