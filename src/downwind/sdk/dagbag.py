"""All the DAGs of a folder, loaded into this process. Users' integrity tests are built on it."""

from __future__ import annotations

import os
import time
import traceback
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from downwind.sdk import loading, plugins
from downwind.sdk.config import settings
from downwind.sdk.dag import DAG
from downwind.sdk.describe import describe
from downwind.sdk.discovery import Scanner, ignore_syntax
from downwind.sdk.exceptions import AirflowDagDuplicatedIdException
from downwind.sdk.log import LoggingMixin
from downwind.sdk.refusals import Unsupported


class FileLoadStat(NamedTuple):
    file: str
    duration: timedelta
    dag_num: int
    task_num: int
    dags: str


class DagBag(LoggingMixin):
    """Downwind bundles no example DAGs, so `include_examples` has none to include."""

    def __init__(
        self,
        dag_folder: str | os.PathLike[str] | None = None,
        include_examples: bool | None = None,
        safe_mode: bool | None = None,
        read_dags_from_db: bool = False,
        store_serialized_dags: bool | None = None,
        load_op_links: bool = True,
        collect_dags: bool = True,
        known_pools: set[str] | None = None,
        bundle_path: Path | None = None,
        bundle_name: str | None = None,
    ) -> None:
        if read_dags_from_db or store_serialized_dags:
            raise Unsupported("DagBag(read_dags_from_db=True)", "Leave it out to read the files, or use the REST API.")
        self.dag_folder = dag_folder or settings().dags_folder
        self.bundle_path, self.bundle_name, self.known_pools = bundle_path, bundle_name, known_pools
        self.dags: dict[str, DAG] = {}
        self.import_errors: dict[str, str] = {}
        self.dagbag_stats: list[FileLoadStat] = []
        if collect_dags:
            self.collect_dags(safe_mode=safe_mode)

    @property
    def dag_ids(self) -> list[str]:
        return list(self.dags)

    def size(self) -> int:
        return len(self.dags)

    def get_dag(self, dag_id: str, session: Any = None) -> DAG | None:
        return self.dags.get(dag_id)

    def collect_dags(
        self,
        dag_folder: str | os.PathLike[str] | None = None,
        only_if_updated: bool = True,
        include_examples: bool | None = None,
        safe_mode: bool | None = None,
    ) -> None:
        folder, config = Path(dag_folder or self.dag_folder).absolute(), settings()
        scanner = Scanner(folder, config.safe_mode if safe_mode is None else safe_mode)
        for file in [folder] if folder.is_file() else map(folder.joinpath, scanner.scan(ignore_syntax(config)).files):
            began = time.monotonic()
            dags = self.process_file(file)
            name = str(file).removeprefix(str(config.dags_folder))
            counts = len(dags), sum(dag.task_count for dag in dags)
            took = timedelta(seconds=time.monotonic() - began)
            self.dagbag_stats.append(FileLoadStat(name, took, *counts, str([dag.dag_id for dag in dags])))
        self.dagbag_stats.sort(key=lambda stat: stat.duration, reverse=True)

    def process_file(
        self, filepath: str | os.PathLike[str], only_if_updated: bool = True, safe_mode: bool = True
    ) -> list[DAG]:
        file = Path(filepath).absolute()
        loading.prepare_path(settings(), self.bundle_path)
        plugins.load()
        try:
            loaded = loading.load_file(file)
        except (Exception, SystemExit):
            loaded = loading.LoadedFile(errors=[traceback.format_exc()])
        kept = []
        for dag in loaded.dags.values():
            try:
                self._keep(dag)
                kept.append(dag)
            except Exception as error:
                loaded.errors.append(loading.complaint(dag, error))
        self.import_errors.pop(str(file), None)
        if loaded.errors:
            self.import_errors[str(file)] = "\n".join(loaded.errors)
        return kept

    def bag_dag(self, dag: DAG, root_dag: DAG | None = None) -> None:
        loading.prepare(dag)
        self._keep(dag)

    def _keep(self, dag: DAG) -> None:
        describe(dag)  # What the scheduler would refuse should fail a test too.
        earlier = self.dags.get(dag.dag_id)
        if earlier and earlier.fileloc != dag.fileloc:
            raise AirflowDagDuplicatedIdException(dag.dag_id, dag.fileloc, earlier.fileloc)
        dag.resolve_template_files()
        self.dags[dag.dag_id] = dag

    def dagbag_report(self) -> str:
        lines = [f"{len(self.dags)} DAGs in {self.dag_folder}"]
        lines += [f"{stat.duration.total_seconds():8.3f} s  {stat.file}  {stat.dags}" for stat in self.dagbag_stats]
        return "\n".join(lines)


def check_cycle(dag: DAG) -> None:
    dag.check_cycle()
