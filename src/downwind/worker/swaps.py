"""Recognises a folder that git-sync or Kubernetes replaces as a whole, deleting the old one under the tasks."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

VOLUME_LINK = "..data"
_WORKTREE = re.compile(r"(rev-)?[0-9a-f]{40,64}")


class Swap(Struct, frozen=True):
    live: str
    """The path that always leads to the newest tree."""
    target: str
    """The tree that it leads to now."""
    subdir: str = ""
    """From there to the DAG files."""

    @property
    def version(self) -> str:
        return os.path.basename(self.target).lstrip(".")


def find_swap(folder: Path) -> Swap | None:
    with suppress(OSError):
        if (link := folder / VOLUME_LINK).is_symlink():
            # Another volume that is mounted inside it would be missing from a copy.
            is_whole = all(entry.name.startswith("..") or entry.is_symlink() for entry in os.scandir(folder))
            return Swap(str(folder), os.path.realpath(link)) if is_whole else None
        real = Path(os.path.realpath(folder))
        for root in (real, *real.parents):
            if _WORKTREE.fullmatch(root.name) and root.name not in folder.parts:
                links = (way for way in (folder, *folder.parents) if os.path.realpath(way) == str(root))
                return Swap(str(next(links, root)), str(root), str(real.relative_to(root)))
    return None
