"""Executing a DAG file in this process, and collecting the DAGs that it makes."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from downwind.core.names import might_hold_dags
from downwind.sdk import policies
from downwind.sdk.config import settings
from downwind.sdk.dag import DAG
from downwind.sdk.exceptions import AirflowClusterPolicySkipDag, AirflowDagInconsistent
from downwind.sdk.scope import DagContext
from downwind.settings import Settings

# In the environment, as in Airflow, so that a task's own subprocesses see them too.
_CONTEXT_VARIABLES = ("_AIRFLOW_PARSING_CONTEXT_DAG_ID", "_AIRFLOW_PARSING_CONTEXT_TASK_ID")


@dataclass
class LoadedFile:
    dags: dict[str, DAG] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    """Why each unsound DAG was left out."""


class AirflowParsingContext(NamedTuple):
    dag_id: str | None
    task_id: str | None


def get_parsing_context() -> AirflowParsingContext:
    """The task for which the file is being executed. Both ids are None when it is parsed for all of its DAGs."""
    return AirflowParsingContext(*map(os.environ.get, _CONTEXT_VARIABLES))


@contextmanager
def parsing_context(dag_id: str | None = None, task_id: str | None = None) -> Iterator[None]:
    before = [os.environ.get(name) for name in _CONTEXT_VARIABLES]
    _set_context(dag_id, task_id)
    try:
        yield
    finally:
        _set_context(*before)


def _set_context(*ids: str | None) -> None:
    for name, value in zip(_CONTEXT_VARIABLES, ids, strict=True):
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def prepare_path(settings: Settings, bundle: Path | None = None) -> None:
    """They go last, so that a file named like a library does not hide it."""
    for folder in map(str, (bundle or settings.dags_folder, settings.home / "config", settings.plugins_folder)):
        if folder not in sys.path:
            sys.path.append(folder)


def use_folder(folder: Path) -> None:
    """Put a bundle's folder in the place of the DAGs folder."""
    former = str(settings().code_folder)
    settings().code_folder = folder
    sys.path[:] = [str(folder) if entry == former else entry for entry in sys.path]


def get_unique_dag_module_name(file_path: str) -> str:
    """Airflow's name for it, which stored XComs and triggers may hold as part of a class's path."""
    digest = hashlib.sha1(file_path.encode(), usedforsecurity=False).hexdigest()
    return f"unusual_prefix_{digest}_{re.sub(r'[.-]', '_', Path(file_path).stem)}"


def load_file(path: Path) -> LoadedFile:
    """What the file itself raises is let through."""
    loaded = LoadedFile()
    policies.load()
    for dag in _dags_in_zip(path) if path.suffix == ".zip" else _dags_in_script(path):
        try:
            prepare(dag)
            _admit(dag, loaded)
        except AirflowClusterPolicySkipDag:
            continue
        except Exception as error:
            loaded.errors.append(complaint(dag, error))
    return loaded


def prepare(dag: DAG) -> None:
    """Fix a finished DAG's generation and apply the cluster policies. Raises if it is unsound."""
    dag.settle()
    policies.apply(dag)
    dag.validate()


def complaint(dag: DAG, error: Exception) -> str:
    where = "" if repr(dag.dag_id) in str(error) else f" (in the DAG {dag.dag_id!r})"
    return f"{type(error).__name__}: {error}{where}"


def _admit(dag: DAG, loaded: LoadedFile) -> None:
    earlier, loaded.dags[dag.dag_id] = loaded.dags.get(dag.dag_id), dag
    if earlier and _shape(earlier) != _shape(dag):  # Building the very same DAG twice is common, and harmless.
        raise AirflowDagInconsistent(f"Two different DAGs in this file have the id {dag.dag_id!r}. Rename one.")


def _shape(dag: DAG) -> object:
    return dag.timetable.summary, {task.task_id: task.upstream_task_ids for task in dag.tasks}


@contextmanager
def _registering() -> Iterator[list[DAG]]:
    outer, DagContext.registered = DagContext.registered, []
    try:
        yield DagContext.registered
    finally:
        DagContext.registered = outer


def _dags_of(module: ModuleType, registered: list[DAG]) -> list[DAG]:
    named = [value for value in vars(module).values() if issubclass(type(value), DAG)]  # `isinstance` wakes proxies.
    dags = list(dict.fromkeys([*registered, *named]))
    for dag in dags:
        dag.fileloc = module.__file__ or dag.fileloc
    return dags


class _FreshLoader(SourceFileLoader):
    """Cached bytecode misses an edit that is made within a second and keeps the file's size."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _dags_in_script(path: Path) -> list[DAG]:
    name = get_unique_dag_module_name(str(path))
    loader = _FreshLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with _registering() as registered:
        loader.exec_module(module)
    return _dags_of(module, registered)


def _dags_in_zip(path: Path) -> list[DAG]:
    """The modules at the top of the archive are DAG files. Its packages are there for them to import."""
    import zipfile

    with zipfile.ZipFile(path) as archive:
        tops = [name for name in sorted(archive.namelist()) if "/" not in name and name.endswith(".py")]
        names = [name[:-3] for name in tops if not settings().safe_mode or might_hold_dags(archive.read(name))]
    if str(path) not in sys.path:
        sys.path.insert(0, str(path))
    dags = []
    for name in names:
        sys.modules.pop(name, None)
        with _registering() as registered:
            dags += _dags_of(importlib.import_module(name), registered)
    return dags
