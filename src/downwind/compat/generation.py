"""Which generation of Airflow a DAG, or a folder of them, was written for. It reads source and runs none."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.compat import clues
from downwind.compat.clues import Reading
from downwind.core.spec import Generation
from downwind.sdk.config import settings
from downwind.sdk.generation import DECISIVE, Evidence, judge

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG


def of_folder(paths: Iterable[Path]) -> set[Generation]:
    """The generations that some of these DAG files belong to alone."""
    files = [file for path in paths for file in (_members(path) if path.suffix == ".zip" else [path])]
    return {judge(evidence).generation for file in files if (evidence := of_file(file))}


def of_dag(dag: DAG) -> list[Evidence]:
    return of_file(Path(dag.fileloc))


def of_file(dag_file: Path) -> list[Evidence]:
    """What the file shows, and the user's modules that it imports, directly or not."""
    roots = [dag_file.parent, settings().code_folder, settings().home / "config", settings().plugins_folder]
    found: list[Evidence] = []
    files = [dag_file]
    for file in files:
        reading = _read(_source(file))
        found += [
            Evidence(clue.generation, f"{file.name} {clue.what} on line {clue.line}", clue.weight)
            for clue in reading.clues
            # A module may build DAGs for other files. One that it builds for this file records its own arguments.
            if file == dag_file or clue.weight != DECISIVE
        ]
        imported = (module for name in reading.imports for module in _modules(name, file, roots))
        files += [module for module in dict.fromkeys(imported) if module not in files]
    return found


@lru_cache(maxsize=256)
def _read(source: bytes) -> Reading:
    try:
        with warnings.catch_warnings(action="ignore"):  # Executing the file gives them.
            return clues.read(source)
    except (SyntaxError, ValueError, RecursionError):
        return Reading([], [])


def _modules(name: str, importer: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """The user's files that importing this name executes."""
    parts = name.lstrip(".").split(".")
    if level := len(name) - len(name.lstrip(".")):
        roots = importer.parents[level - 1 : level]
    elif parts[0] in ("airflow", "downwind") or parts[0] in sys.stdlib_module_names:
        return
    for root in dict.fromkeys(roots):
        stems = (root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1))
        candidates = (file for stem in stems for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")))
        if files := [file for file in candidates if _source(file)]:
            yield from files
            return


def _source(file: Path) -> bytes:
    """Empty for a file that cannot be read. A path may lead into a zip."""
    try:
        return file.read_bytes()
    except NotADirectoryError:
        return _zipped_source(file)
    except OSError:
        return b""


def _zipped_source(file: Path) -> bytes:
    from zipfile import BadZipFile, ZipFile

    archive = next(parent for parent in file.parents if parent.exists())
    try:
        with ZipFile(archive) as members:
            return members.read(file.relative_to(archive).as_posix())
    except (OSError, KeyError, BadZipFile):
        return b""


def _members(archive: Path) -> list[Path]:
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(archive) as members:
            return [archive / name for name in members.namelist() if name.endswith(".py") and "/" not in name]
    except (OSError, BadZipFile):
        return []
