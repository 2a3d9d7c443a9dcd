"""Tells the user's own files from installed ones."""

from __future__ import annotations

import os
import site
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from downwind.sdk import loading
from downwind.worker.protocol import Tree
from downwind.worker.tracebacks import OUR_FOLDER

STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")

_FOLDERS = (*site.getsitepackages(), site.getusersitepackages())
_INSTALLED = (OUR_FOLDER, STANDARD_LIBRARY, *(os.path.join(folder, "") for folder in _FOLDERS))


def is_users(path: str) -> bool:
    """A package that is installed in editable mode counts as the user's, since it changes as theirs does."""
    return not path.startswith((*_INSTALLED, "<")) and "/site-packages/" not in path


def file_of(module: str) -> str | None:
    """None unless it is imported, and from a file."""
    return getattr(sys.modules.get(module), "__dict__", {}).get("__file__")


def is_users_module(module: str) -> bool:
    file = file_of(module) or ""
    return os.path.isabs(file) and is_users(file)  # torch makes modules that have only a bare name for a file.


def is_third_party(module: str) -> bool:
    """Whether it is imported, and is neither the user's nor in the standard library."""
    file = file_of(module)
    if not file or is_users(file):
        return False
    return "/site-packages/" in file or not file.startswith(STANDARD_LIBRARY)


def distrust_cached_bytecode() -> None:
    """Python checks a `.pyc` by size and whole seconds, so it would miss a second edit within a second."""
    ordinary = SourceFileLoader.path_stats

    def path_stats(loader: SourceFileLoader, path: str) -> Any:
        if not is_users(path):
            return ordinary(loader, path)
        found = os.stat(path)
        return {"mtime": hash((found.st_mtime_ns, found.st_ctime_ns, found.st_ino)), "size": found.st_size}

    SourceFileLoader.path_stats = path_stats  # type: ignore[method-assign,assignment]


def enter(tree: Tree) -> None:
    """From now on, what would be imported from the DAGs folder is imported from this tree."""
    if not tree.folder:
        return
    loading.use_folder(Path(tree.folder))
    if tree.live and tree.root:  # PYTHONPATH may lead into it too.
        inside = [entry for entry in sys.path if Path(entry).is_relative_to(tree.live)]
        for entry in inside:
            sys.path[sys.path.index(entry)] = str(tree.root / Path(entry).relative_to(tree.live))


def forget_users_folders() -> None:
    """The import system remembers what they held, or that they were missing, when our parent looked."""
    for folder in [folder for folder in sys.path_importer_cache if is_users(os.path.join(folder, ""))]:
        del sys.path_importer_cache[folder]
