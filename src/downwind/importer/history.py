"""Runs, with their task instances, past tries and XComs. Each run arrives whole or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from downwind.core.graph import Graph
from downwind.core.journal import Journal, Key
from downwind.core.reasons import name_of
from downwind.core.records import Instance, RunRecord
from downwind.core.spec import RETURN_KEY
from downwind.core.states import RunState, RunType, TaskState
from downwind.importer import records
from downwind.importer.move import Caveat, Fate, Move
from downwind.importer.source import Row, Source, json_object, marks
from downwind.store import dags, imports, instances, runs
from downwind.store.database import Transaction

_RUNS_AT_ONCE, _INSTANCES_AT_ONCE, _XCOMS_AT_ONCE = 200, 2000, 500
_BRANCH_KEY = "skipmixin_key"
_CHANGING = ("state", "end_date", "clear_number", "note", "instances", "touched")


def bring(move: Move, graph: Graph) -> None:
    for rows in _batches(move.source, graph.spec.dag_id):
        with move.transaction() as tx:
            _Batch(move, tx, graph).bring(rows)
        move.advance(len(rows))


def _batches(source: Source, dag_id: str) -> Iterator[list[Row]]:
    link = _link(source, "task_instance")
    own = f"FROM task_instance t WHERE t.dag_id = r.dag_id AND t.{link} = r.{link}"
    touched = "updated_at" if "updated_at" in source.columns("task_instance") else "end_date"
    note = "(SELECT content FROM dag_run_note WHERE dag_run_id = r.id)" if source.columns("dag_run_note") else "NULL"
    query = (
        f"SELECT r.*, {note} AS note, (SELECT count(*) {own}) AS instances, (SELECT max(t.{touched}) {own}) AS touched "
        f"FROM dag_run r WHERE r.dag_id = ? ORDER BY r.id"
    )
    batch: list[Row] = []
    size = 0
    for row in source.rows(query, dag_id):
        batch.append(row)
        size += row["instances"]
        if len(batch) >= _RUNS_AT_ONCE or size >= _INSTANCES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _link(source: Source, table: str) -> str:
    """The column by which a table names a run. In early releases of Airflow 2 that is its date."""
    return "run_id" if "run_id" in source.columns(table) else "execution_date"


class _Batch:
    """Some runs of one DAG. In keys, a run goes by its id here or, in a dry run, by its id in Airflow."""

    def __init__(self, move: Move, tx: Transaction, graph: Graph) -> None:
        self._move = move
        self._source = move.source
        self._account = move.account
        self._tx = tx
        self._graph = graph
        self._runs: dict[int, RunRecord] = {}
        """By their ids in Airflow."""
        self._journal = Journal()

    def bring(self, rows: list[Row]) -> None:
        for row in rows:
            self._bring_run(row)
        if not self._runs:
            return
        self._read_instances()
        self._read_past_tries()
        self._read_outputs()
        if not self._move.is_dry:
            instances.save(self._tx, self._journal)
            imports.note_instances(self._tx, dict(self._notes()))
            self._tx.post("dag", self._graph.spec.dag_id)
        xcoms = self._xcoms()
        while some := list(islice(xcoms, _XCOMS_AT_ONCE)):
            self._account.count("XComs", "new", times=len(some))
            if not self._move.is_dry:
                imports.add_xcoms(self._tx, some)

    def _bring_run(self, row: Row) -> None:
        name = f"{row['dag_id']} {row['run_id']}"
        if self._move.airflow_is_alive and not records.is_finished(row):
            self._account.warn(Caveat.LEFT, name)
            return
        record = records.run(row, self._graph.version_id)
        receipt = imports.RECEIPT + dags.digest(repr([row.get(column) for column in _CHANGING]))
        rivals = imports.rivals(self._tx, record)
        fate = _fate(rivals, receipt)
        self._account.count("runs", fate, f"the run {name}")
        if fate not in ("new", "updated"):
            return
        self._settle(record, row, name)
        self._runs[row["id"]], record.id = record, row["id"]
        if not self._move.is_dry:
            for rival in rivals:
                runs.remove(self._tx, rival.id)
            runs.add(self._tx, record, receipt)

    def _settle(self, record: RunRecord, row: Row, name: str) -> None:
        """An unfinished run goes on, unless it would do so without its conf, or without the backfill that drove it."""
        conf = records.conf_of(row)
        record.conf = conf or {}
        if conf is None:
            self._account.warn(Caveat.CONF, name)
        if record.state is not RunState.QUEUED:
            return
        if conf is None or record.run_type is RunType.BACKFILL:
            records.end_run(record, row, RunState.FAILED)
        if conf is not None:
            self._account.warn(Caveat.RESUMED if record.state is RunState.QUEUED else Caveat.BACKFILL, name)

    def _of_runs(self, table: str, columns: str = "t.*", more: str = "") -> Iterator[tuple[Key, Row]]:
        """The rows of a table that has some for each task instance."""
        if not self._source.columns(table):
            return
        # Not a join: SQLite would begin with the table, and go through all of the DAG's rows for each batch.
        ids: list[object] = [*self._runs]
        link = _link(self._source, table)
        if "dag_run_id" in self._source.columns(table):
            run, chosen, values = "t.dag_run_id", f"t.dag_run_id IN {marks(ids)}", ids
        else:
            run = f"(SELECT id FROM dag_run r WHERE r.dag_id = t.dag_id AND r.{link} = t.{link})"
            chosen = f"t.dag_id = ? AND t.{link} IN (SELECT {link} FROM dag_run WHERE id IN {marks(ids)})"
            values = [self._graph.spec.dag_id, *ids]
        for row in self._source.rows(f"SELECT {columns}, {run} AS run FROM {table} t WHERE {chosen} {more}", *values):
            yield Key(self._runs[row["run"]].id, row["task_id"], row.get("map_index", -1)), row

    def _instance(self, row: Row) -> Instance:
        is_recent = bool(self._source.columns("task_instance_history"))
        return records.instance(row, self._graph.version_id, self._tx.now, counts_when_scheduled=is_recent)

    def _read_instances(self) -> None:
        for key, row in self._of_runs("task_instance"):
            instance = self._journal.written[key] = self._instance(row)
            if instance.error:
                run = self._runs[row["run"]]
                self._account.warn(Caveat.INTERRUPTED, f"{run.dag_id} {run.run_id} {name_of(instance)}")
        self._account.count("task instances", "new", times=len(self._journal.written))

    def _read_past_tries(self) -> None:
        for key, row in self._of_runs("task_instance_history"):
            ended = row if row["state"] in (TaskState.SUCCESS, TaskState.SKIPPED) else row | {"state": "failed"}
            self._journal.past_tries.append((key, self._instance(ended)))

    def _read_outputs(self) -> None:
        """What the tasks after one need to know of it: how wide a mapping over it is, and which of them it skipped."""
        written = self._journal.written
        for key, row in self._of_runs("task_map"):
            if key in written:
                written[key].length = row["length"]
        if "map_index" in self._source.columns("xcom"):
            mapped = f"AND t.key = '{RETURN_KEY}' AND t.map_index >= 0"
            for key, _ in self._of_runs("xcom", "t.task_id, t.map_index", mapped):
                if key in written:
                    written[key].length = 1
        for key, row in self._of_runs("xcom", more=f"AND t.key = '{_BRANCH_KEY}'"):
            if key in written:
                written[key].skips = _skips(self._graph.downstream[key.task_id], row["value"])

    def _notes(self) -> Iterator[tuple[Key, str]]:
        if "ti_id" in self._source.columns("task_instance_note"):
            note = "(SELECT content FROM task_instance_note WHERE ti_id = t.id)"
            rows = self._of_runs("task_instance", f"t.task_id, t.map_index, {note} AS content", f"AND {note} <> ''")
        else:
            rows = self._of_runs("task_instance_note")
        return ((key, row["content"]) for key, row in rows)

    def _xcoms(self) -> Iterator[Row]:
        for key, row in self._of_runs("xcom"):
            try:
                text = records.json_text(row["value"])
            except ValueError:
                run = self._runs[row["run"]]
                self._account.warn(Caveat.XCOM, f"{run.dag_id} {run.run_id} {key.task_id} {row['key']}")
                continue
            if key in self._journal.written:
                yield key._asdict() | {"key": row["key"], "text": text, "timestamp": row["timestamp"] or self._tx.now}


def _fate(rivals: list[imports.Rival], receipt: str) -> Fate:
    if not rivals:
        return "new"
    if any(rival.receipt == receipt for rival in rivals):
        return "unchanged"
    return "updated" if all(rival.is_as_imported for rival in rivals) else "kept"


def _skips(following: list[str], stored: Any) -> tuple[str, ...]:
    try:
        choice = json_object(records.json_text(stored))
    except ValueError:
        return ()
    if "followed" in choice:
        return tuple(task_id for task_id in following if task_id not in choice["followed"])
    return tuple(choice.get("skipped") or ())
