"""Why a DAG is not there. Files are searched as text, and none is run."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from downwind.core.addresses import DEFAULT_BUNDLE
from downwind.core.reasons import Reason, lasting, suggestion
from downwind.store import dag_files, dags
from downwind.store.dag_files import FileRecord
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

_TITLE = "Dag Available"
_MOST_FILES = 500
_ERRORS = "See `downwind dags list-import-errors`."


def unknown(tx: Transaction, dag_id: str) -> Reason:
    folder, home, files = tx.settings.dags_folder, tx.settings.home, dag_files.every(tx)
    if tx.settings.local_bundles != {DEFAULT_BUNDLE: folder} or len(tx.settings.dag_bundles) > 1:
        text = f"No file in {tx.settings.dag_sources} defines it."
        return lasting(_TITLE, text, _remedy(tx, dag_id, files))
    for file in files:
        path = folder / file.path
        within = path.rglob("*.py") if path.is_dir() else [path]
        if (file.error or file.skipped) and (found := _naming(dag_id, within)):
            return _left_out(file, str(found.relative_to(folder)))
    nearby = (path for pattern in ("*.py", "*/*.py") for path in home.glob(pattern) if _is_astray(path, folder))
    if found := _naming(dag_id, nearby):
        text = f"It seems to be in {found}, and DAGs are read only from {folder}."
        return lasting(_TITLE, text, "Move the file there, or set AIRFLOW__CORE__DAGS_FOLDER.")
    if not folder.is_dir():
        remedy = "Make it, or set DOWNWIND_HOME or AIRFLOW__CORE__DAGS_FOLDER."
        return lasting(_TITLE, f"DAGs are read from {folder}, and there is no such folder.", remedy)
    if found := _naming(dag_id, (folder / file.path for file in files if not file.skipped)):
        text = f"{found.relative_to(folder)} names it and loads, but makes no DAG with that id."
        return lasting(_TITLE, text, "A @dag function must be called, and a DAG used in `with` or kept in a global.")
    return lasting(_TITLE, f"No file in {folder} defines it.", _remedy(tx, dag_id, files))


def _remedy(tx: Transaction, dag_id: str, files: list[FileRecord]) -> str:
    if hint := suggestion(dag_id, [dag.dag_id for dag in dags.every(tx)]).strip():
        return hint
    if any(file.error for file in files):
        return f"It may be made by a file that fails to load. {_ERRORS}"
    return "See `downwind dags list`."


def stale(tx: Transaction, dag: DagRecord) -> Reason:
    """For a DAG that once was there."""
    for file in dag_files.every(tx):
        if (file.error or file.skipped) and Path(dag.path).is_relative_to(file.path):
            return _left_out(file, dag.path)
    change = "no longer defines it" if dag_files.get(tx, dag.path) else "is gone"
    return lasting(_TITLE, f"Its file {dag.path} {change}.", "Put it back, or forget it with `downwind dags delete`.")


def rival(tx: Transaction, dag: DagRecord) -> Reason | None:
    for file in dag_files.every(tx, broken=True):
        if dag.dag_id in file.contested:
            text = f"{file.path} defines the same id, and the one in {dag.path} is in force."
            return lasting(_TITLE, text, "Give one of them another id, or delete one file.")
    return None


def _left_out(file: FileRecord, path: str) -> Reason:
    if file.error:
        last_line = file.error.strip().rpartition("\n")[2].rstrip(".")
        return lasting(_TITLE, f"Its file {path} fails to load ({last_line}).", _ERRORS)
    if file.skipped == "ignored":
        return lasting(_TITLE, f"Its file {path} is left out by an .airflowignore.", "Remove the line that matches it.")
    text = f"Its file {path} is not run, as it lacks the word `airflow` or `downwind`, or the word `dag`."
    return lasting(_TITLE, text, "Add them in a comment, or set AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE=False.")


def _is_astray(path: Path, folder: Path) -> bool:
    return not path.is_relative_to(folder) and not path.name.startswith("test_")


def _naming(dag_id: str, paths: Iterable[Path]) -> Path | None:
    """The first file that seems to define the DAG."""
    name = re.escape(dag_id)
    definition = re.compile(rf"""(?i:dag\w*)\s*[=(]\s*["']{name}["']|@(\w+\.)*dag\b[^@]*?\bdef {name}\(""")
    for path in islice(paths, _MOST_FILES):
        with suppress(OSError):
            if path.stem == dag_id or definition.search(path.read_text("utf-8-sig", "replace")):
                return path
    return None
