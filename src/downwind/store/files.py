"""Writing a file so that, whenever the process or the power fails, it is as it was or is whole."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from downwind.settings.disks import sync
from downwind.settings.private import make_folder


@contextmanager
def drafting(path: Path, put_in_place: Callable[[Path, Path], None] = os.replace) -> Iterator[Path]:
    """Yields an empty file that only its owner can read. Unless the block raises, that file becomes `path`."""
    make_folder(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".draft")
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        sync(draft)
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
