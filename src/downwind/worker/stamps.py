"""What a load depended on, and whether any of it has changed since."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Use = Literal["code", "data", "presence"]
"""A file was executed; a file or folder was read; or its name was looked up."""

Stamp = tuple[int, ...]
"""Empty for something that does not exist."""


def stamp(path: str, use: Use = "code") -> Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ()
    if use == "presence" and stat.S_ISDIR(found.st_mode):
        return (found.st_ino,)
    # The change time tells even of an edit that keeps the size and restores the modification time.
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class Read(Struct, frozen=True, array_like=True):
    path: str
    use: Use
    stamp: Stamp


@lru_cache(maxsize=8192)
def _shared(read: Read) -> Read:
    return read


class Footprint(Struct, frozen=True):
    """All that was seen while a DAG file executed."""

    reads: tuple[Read, ...] = ()
    libraries: tuple[str, ...] = ()
    """The installed modules that may be imported ahead of it, in order."""
    impurity: str | None = None
    """Why two executions might differ. A plain load has none."""
    is_volatile: bool = False
    """It depends on something that cannot be watched, such as the clock or the network."""

    def compacted(self) -> Footprint:
        """Shares its reads with other footprints, as hundreds of files may read the same hundreds of modules."""
        return replace(self, reads=tuple(map(_shared, self.reads)))

    def changes(self, look: Callable[[str, Use], Stamp] = stamp) -> set[Use]:
        return {read.use for read in self.reads if look(read.path, read.use) != read.stamp}
