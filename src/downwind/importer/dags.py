"""DAGs: a stand-in for each that its history can hang on, how far its schedule has come, and whether it is paused."""

from __future__ import annotations

import zlib
from pathlib import PurePosixPath
from typing import Any

from downwind.actions.dags import set_paused
from downwind.core.graph import Graph
from downwind.core.schedules import Interval
from downwind.core.spec import DagSpec, TaskSpec
from downwind.importer.move import Caveat, Fate, Move
from downwind.importer.source import Row, Source, json_object
from downwind.store import dags, imports, labels
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

_SOURCE = "# This version was imported from Airflow's database, which has its tasks and not its code.\n"


def introduce(move: Move, row: Row) -> Graph:
    """Make the DAG known, paused if it is new here, and move its schedule on. Returns the graph for its runs."""
    source, dag_id = move.source, row["dag_id"]
    serialized = _serialized(source, dag_id)
    spec = _stand_in(source, dag_id, serialized)
    last, meaning = _last_scheduled(source, dag_id, serialized)
    with move.transaction() as tx:
        dag = dags.get(tx, dag_id)
        if dag and dag.last_meaning and meaning and dag.last_meaning != meaning:
            move.account.warn(Caveat.SHIFTED, dag_id)
        if move.is_dry:
            return Graph(spec)
        dag = dag or _add(tx, row, spec)
        if last and (dag.last_interval is None or dag.last_interval.start < last.start):
            dags.set_next_plan(tx, dag, None, last_interval=last, last_meaning=meaning)
            tx.post("dag", dag_id)
        return Graph(
            spec, imports.history_version(tx, spec, dags.keep_source(tx, _SOURCE)) if spec.tasks else dag.version_id
        )


def set_flags(move: Move, rows: list[Row], known_before: set[str]) -> None:
    """Comes last, so that no DAG starts before all of its past is here."""
    with move.transaction() as tx:
        for row in rows:
            dag_id, paused = row["dag_id"], bool(row["is_paused"]) or move.all_paused
            dag = dags.get(tx, dag_id)
            fate = _fate(tx, move, dag, row, paused) if dag and dag_id in known_before else "new"
            move.account.count("DAGs", fate, f"whether {dag_id} is paused")
            if fate != "kept" and not move.is_dry:
                set_paused(tx, dag_id, paused)
                imports.remember(tx, "DAG", dag_id)


def _fate(tx: Transaction, move: Move, dag: DagRecord, row: Row, paused: bool) -> Fate:
    if dag.is_paused == paused:
        return "unchanged"
    would_run_twice = move.all_paused and not row["is_paused"]
    return "kept" if imports.is_as_imported(tx, "DAG", dag.dag_id) is False and not would_run_twice else "updated"


def _add(tx: Transaction, row: Row, spec: DagSpec) -> DagRecord:
    """As a DAG whose file is gone, which the first file to define its id takes over."""
    path = row.get("relative_fileloc") or PurePosixPath(row["fileloc"] or "").name
    dag = DagRecord(dag_id=spec.dag_id, path=path, is_paused=True, is_stale=True, is_owned=False, parsed_at=tx.now)
    dags.add(tx, dag)
    dags.change(tx, dag, version_id=dags.record_version(tx, dag, spec, dags.keep_source(tx, _SOURCE)))
    labels.index(tx, spec, is_new=True)
    tx.post("dag", dag.dag_id)
    return dag


def _serialized(source: Source, dag_id: str) -> dict[str, Any]:
    """Airflow's own description of the DAG, as it last parsed it."""
    query = "SELECT * FROM serialized_dag WHERE dag_id = ? ORDER BY last_updated DESC"
    row = (source.columns("serialized_dag") and source.first(query, dag_id)) or {}
    packed = row.get("data_compressed")
    return dict(json_object(zlib.decompress(packed) if packed else row.get("data")).get("dag") or {})


def _stand_in(source: Source, dag_id: str, serialized: dict[str, Any]) -> DagSpec:
    """Every task that the DAG has ever had, with the edges that it had last. No run is ever started on it."""
    query = "SELECT task_id, max(operator) AS operator FROM task_instance WHERE dag_id = ? GROUP BY task_id"
    operators = {row["task_id"]: row["operator"] or "" for row in source.rows(query, dag_id)}
    upstream: dict[str, list[str]] = {task_id: [] for task_id in sorted(operators)}
    for task in (entry.get("__var", entry) for entry in serialized.get("tasks", ())):
        for other in task.get("downstream_task_ids") or task.get("_downstream_task_ids") or ():
            if other in upstream and task["task_id"] in upstream:
                upstream[other].append(task["task_id"])
    return DagSpec(
        dag_id=dag_id,
        tasks=tuple(
            TaskSpec(task_id=name, operator=operators[name], upstream=tuple(sorted(above)))
            for name, above in upstream.items()
        ),
        generation=source.generation,
        generation_reason="imported from Airflow's database",
    )


def _last_scheduled(source: Source, dag_id: str, serialized: dict[str, Any]) -> tuple[Interval | None, str | None]:
    """The run that Airflow counts on from, which may be a backfill's, and what its date stands for."""
    date = source.date_column
    row = source.first(
        f"SELECT * FROM dag_run WHERE dag_id = ? AND run_type IN ('scheduled', 'backfill') AND {date} IS NOT NULL "
        f"ORDER BY {date} DESC",
        dag_id,
    )
    if row is None:
        return None, None
    start, end = row.get("data_interval_start"), row.get("data_interval_end")
    if start is None or end is None:  # Runs have had intervals since Airflow 2.2.
        return Interval(row["logical_date"], row["logical_date"]), "intervals"
    looks_back = "TriggerTimetable" in str(serialized.get("timetable"))
    return Interval(start, end), "ticks" if start == end or looks_back else "intervals"
