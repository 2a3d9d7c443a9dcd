"""Airflow's rows as Downwind's records, and the fate of work that was unfinished."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from downwind.core import wire
from downwind.core.records import Error, Instance, RunRecord
from downwind.core.spec import DEFAULT_POOL
from downwind.core.states import FINISHED, RunState, RunType, TaskState
from downwind.importer import pickles
from downwind.importer.source import Row, json_object

INTERRUPTED = Error("Interrupted", "It was under way in Airflow when it was imported, so its outcome is unknown.")

_RUN_TYPES = {kind.value: kind for kind in RunType} | {"dataset_triggered": RunType.ASSET_TRIGGERED}
_TRIGGERED_BY = {
    RunType.SCHEDULED: "timetable",
    RunType.BACKFILL: "backfill",
    RunType.ASSET_TRIGGERED: "asset",
    RunType.OPERATOR_TRIGGERED: "operator",
}
_WAITING = (TaskState.UP_FOR_RETRY, TaskState.UP_FOR_RESCHEDULE)


def json_text(stored: Any) -> str:
    """What a column of JSON, or Airflow 2's column of bytes, holds. Raises `ValueError` if that cannot be read."""
    if not isinstance(stored, str | bytes):
        return json.dumps(stored)  # SQLite hands back a bare number as one.
    if isinstance(stored, bytes) and pickles.is_pickle(stored):
        return pickles.as_json(stored)
    return stored if isinstance(stored, str) else stored.decode()


def conf_of(row: Row) -> dict[str, Any] | None:
    try:
        conf = json_object(json_text(row["conf"]))
        wire.encode(conf)  # Python's JSON lets through what the store's does not.
    except ValueError:
        return None
    return conf


def is_finished(row: Row) -> bool:
    return row["state"] not in ("queued", "running")


def run(row: Row, version_id: int) -> RunRecord:
    """One that was unfinished is queued, and so is carried over to the DAG's real version when it starts."""
    run_type, date = _RUN_TYPES.get(row["run_type"], RunType.MANUAL), row["logical_date"]
    start, end = row.get("data_interval_start") or date, row.get("data_interval_end") or date
    record = RunRecord(
        dag_id=row["dag_id"],
        run_id=row["run_id"],
        run_type=run_type,
        version_id=version_id,
        logical_date=date,
        data_interval_start=start,
        data_interval_end=end,
        run_after=row.get("run_after") or (end if run_type in (RunType.SCHEDULED, RunType.BACKFILL) else date),
        queued_at=row.get("queued_at"),
        note=row["note"],
        triggered_by=(row.get("triggered_by") or _TRIGGERED_BY.get(run_type, "ui")).lower(),
        triggering_user=row.get("triggering_user_name"),
        clear_number=row.get("clear_number") or 0,
    )
    if is_finished(row):
        end_run(record, row, RunState.SUCCESS if row["state"] == "success" else RunState.FAILED)
    return record


def end_run(record: RunRecord, row: Row, state: RunState) -> None:
    record.state, record.start_date = state, row["start_date"]
    record.end_date = row["end_date"] or row["start_date"] or record.run_after


def instance(row: Row, version_id: int, now: datetime, *, counts_when_scheduled: bool) -> Instance:
    """Since 2.10, Airflow counts a try when it schedules it. Until then it did so only as the try began to run."""
    made = Instance(
        task_id=row["task_id"],
        map_index=row.get("map_index", -1),
        try_number=row["try_number"] or 0,
        max_tries=max(row["max_tries"] or 0, 0),
        version_id=version_id,
        operator=row["operator"] or "",
        pool=row["pool"] or DEFAULT_POOL,
        pool_slots=row["pool_slots"] or 1,
        queue=row["queue"] or "default",
        priority=row["priority_weight"] or 0,
    )
    state = row["state"]
    if state is None or (state == "scheduled" and not row.get("next_method")):
        if state and counts_when_scheduled:
            made.try_number = max(made.try_number - 1, 0)
        return made
    made.start_date, made.end_date = row["start_date"], row["end_date"]
    made.scheduled_at, made.queued_at = row.get("scheduled_dttm"), row["queued_dttm"]
    made.hostname, made.pid = row["hostname"] or None, row["pid"]
    made.rendered_map_index = row.get("rendered_map_index")
    if not counts_when_scheduled and state in ("queued", "scheduled", "deferred", "up_for_reschedule"):
        made.try_number += 1
    if state in FINISHED:
        made.state = TaskState(state)
    elif state in _WAITING:
        made.state, made.due_at, made.queued_at = TaskState(state), now, made.queued_at or now
        made.first_poke_at = made.start_date if made.state is TaskState.UP_FOR_RESCHEDULE else None
    else:
        made.state, made.error = TaskState.FAILED, INTERRUPTED
        made.start_date, made.end_date = made.start_date or now, now
    return made
